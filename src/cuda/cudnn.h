#pragma once

#include <deque>
#include <optional>
#include <span>

#include "cuda/cudnn_descriptor.h"
#include "runtime/device.h"
#include "runtime/library.h"

namespace graphc::cuda::dnn {

/// What a plan is made for: the GPU of a handle, or a card that is only described.
struct Card {
  Handle handle = nullptr;
  const Descriptor* description = nullptr;
};

/// cuDNN's best way to run a convolution that gives the same bits every time and rounds nothing to
/// a narrower type.
class ConvolutionPlan final : public LibraryCall {
public:
  /// Throws MachineError if there is none.
  ConvolutionPlan(const Api& api, const Card& card, const ConvolutionArguments& arguments);

  /// `pointers` are the image, the filter, the features and the workspace.
  void enqueue(Handle handle, std::span<const DeviceArgument> pointers, Stream stream) const;

private:
  Descriptor& make(Kind kind, const char* what);
  const Descriptor& describe_tensor(const ConvolutionArguments& arguments, int position);
  const Descriptor& describe_operation(const ConvolutionArguments& arguments);
  bool try_engines(const Card& card, const Descriptor& graph, Heuristic mode, DType dtype);
  bool keeps_precision(const Descriptor& config, DType dtype) const;

  const Api& api_;
  std::deque<Descriptor> parts_;  ///< All that the plan was made from.
  std::optional<Descriptor> plan_;
};

}  // namespace graphc::cuda::dnn

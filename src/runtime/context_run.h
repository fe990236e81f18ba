#pragma once

#include <string>
#include <vector>

#include "runtime/context.h"

namespace graphc {

/// Throws InputError unless `destination` has this type.
void check_destination(const std::string& what, const TensorRef& destination, DType dtype,
                       const std::vector<int64_t>& dims);
/// Enqueues a copy, unless the elements are there already.
void deliver(DeviceState& device, const Elements& elements, const TensorRef& destination);

/// One run's dealings with the caller's tensors, which may overlap each other and earlier results.
class Context::Run {
public:
  Run(Context& context, std::span<const TensorRef> inputs,
      std::span<const std::optional<TensorRef>> outputs);

  void enqueue(int64_t random_stream);

private:
  /// What a tensor's memory overlaps.
  struct Overlap {
    bool is_input_and_output = false;  ///< Exactly.
    bool is_tangled = false;           ///< In any other way.
  };

  void bind_sizes();
  void find_overlaps();
  SharedElements take_input(size_t index);
  void take_parameters();
  void offer_memory();
  void check_destinations();
  void finish();

  Context& context_;
  const Model& model_;
  const Plan& plan_;
  Interpreter& interpreter_;
  std::span<const TensorRef> inputs_;
  std::span<const std::optional<TensorRef>> outputs_;
  std::vector<Overlap> overlaps_;         ///< For the inputs, and then the outputs.
  std::vector<SharedElements> fed_back_;  ///< Earlier results that are now inputs.
  std::vector<size_t> unchecked_;         ///< Outputs whose shapes are not known yet.
};

}  // namespace graphc

#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/replayer.h"

namespace graphc {

/// Elements under one shape.
struct ShapedElements {
  SharedElements elements;
  std::vector<int64_t> dims;
};

/// Takes a timetable's stages in order. It holds the values of one run's symbols and buffers.
class Interpreter {
public:
  Interpreter(const Model& model, DeviceState& device);

  Sizes& sizes() { return sizes_; }
  void set(BufferId buffer, SharedElements elements) { buffers_[buffer] = std::move(elements); }
  /// Memory in which a stretch may write `buffer`, if the size turns out to be right.
  void offer(BufferId buffer, SharedElements memory);
  ShapedElements view(const View& view) const;

  /// In the run's last stage, nothing can fail after a parameter has been written over.
  void run(const Stage& stage, bool is_last = false);
  /// Lets go of the run's values. After a failure they may be in any buffer.
  void end_run(bool has_failed);

  const Replayer& replayer() const { return replayer_; }
  int64_t host_steps() const { return host_steps_ + replayer_.counters().host_steps; }

private:
  using Values = std::vector<ShapedElements>;

  Values views(const std::vector<View>& views) const;
  /// Gives `buffers` their values, binds `binds` from their extents, and checks their types.
  void define(const std::vector<BufferId>& buffers, const std::vector<Symbol>& binds,
              Values values);
  void drop(const std::vector<BufferId>& buffers);
  bool is_true(const ShapedElements& condition);

  void run_stretch(size_t index, bool is_last);
  SharedElements memory_for(BufferId buffer, uint64_t bytes);
  void run_check(const Step& step);
  void run_read(const Step& step);
  Values run_block(const Stage& stage, size_t index);
  Values run_loop(const Stage& stage);
  void run_on_host(const Step& step);
  std::vector<Tensor> evaluate(const Step& step, const std::vector<const Tensor*>& inputs);

  const Model& model_;
  const Plan& plan_;
  DeviceState& device_;
  Replayer replayer_;
  Sizes sizes_;
  std::vector<SharedElements> buffers_;
  std::vector<SharedElements> offers_;
  std::vector<BufferId> offered_;
  std::map<const std::string*, Evaluator> evaluators_;  ///< By their text in the plan.
  int64_t host_steps_ = 0;

  // Kept for their capacity.
  std::vector<int64_t> key_;
  std::vector<DeviceAddress> addresses_;
};

}  // namespace graphc

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/interpreter.h"

namespace graphc {

/// A dense tensor of the caller's.
struct TensorRef {
  DType dtype = DType::opaque;
  std::span<const int64_t> dims;
  void* data = nullptr;
  bool is_on_device = false;
  std::shared_ptr<const Tensor> tensor;  ///< If set, an input is this and not `data`.
};

struct ContextCounters {
  int64_t runs = 0;
  int64_t instances = 0;  ///< The first run, and each that met sizes which it had to prepare for.
  int64_t launches = 0;
  int64_t graph_launches = 0;
  int64_t host_steps = 0;  ///< Steps that the CPU computed.
  int64_t kernels_loaded = 0;
  uint64_t arena_bytes = 0;
  MemoryCounters memory;
};

/// Runs a model, for one thread at a time. The parameters that runs update are its own.
class Context {
public:
  /// The model must outlive it. With a null stream, a GPU gets a new one.
  explicit Context(const Model& model, void* stream = nullptr);

  /// Enqueues a run. `outputs` is empty, or says for each output where it goes. The caller's memory
  /// is in use until `wait` returns, or until this throws. A run that fails updates nothing.
  void run(std::span<const TensorRef> inputs, std::span<const std::optional<TensorRef>> outputs,
           int64_t random_stream);
  void wait();

  // These are of the latest run, and throw InputError unless it succeeded.
  const ShapedElements& output(size_t index) const;
  /// For one of Model::input_updates.
  const ShapedElements& updated_input(size_t index) const;
  ShapedElements parameter(size_t index);

  /// The address stays valid until the next run, and for that run as an input.
  DeviceAddress lend(const ShapedElements& value);
  /// The same in host memory. The tensor's dims mean nothing.
  const Tensor& lend_on_host(const ShapedElements& value);
  // These two wait. `what` names the destination, whose type must match.
  void copy_out(const ShapedElements& value, const TensorRef& destination, const std::string& what);
  Tensor to_tensor(const ShapedElements& value);

  DeviceState& device() { return device_; }
  void* stream() const { return device_.queue().stream(); }
  ContextCounters counters() const;

private:
  class Run;

  const ShapedElements& result(size_t index) const;
  void commit();
  void forget_run();

  const Model& model_;
  DeviceState device_;  ///< It outlives all the elements below.
  Interpreter interpreter_;
  std::vector<ShapedElements> results_;  ///< The outputs, and then the updated inputs.
  // These three are for each of Model::parameter_updates.
  std::vector<ShapedElements> state_;
  std::vector<ShapedElements> next_state_;  ///< Until its run is known to have succeeded.
  std::vector<SharedElements> spares_;      ///< The memory of the value before.
  std::vector<SharedElements> lent_;
  std::vector<std::shared_ptr<const Tensor>> lent_on_host_;
  int64_t runs_ = 0;
  int64_t instances_ = 0;
};

}  // namespace graphc

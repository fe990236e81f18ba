#include "runtime/context.h"

#include <algorithm>
#include <utility>

#include "runtime/context_run.h"
#include "support/error.h"

namespace graphc {

Context::Context(const Model& model, void* stream)
    : model_(model),
      device_(model, stream),
      interpreter_(model, device_),
      spares_(model.parameter_updates().size()) {
  for (const Model::Update& update : model.parameter_updates()) {
    const HostView& first = model.weights()[update.target];
    state_.push_back({Elements::of(first), first.dims});
    state_.back().elements->is_parameter = true;
  }
}

void Context::run(std::span<const TensorRef> inputs,
                  std::span<const std::optional<TensorRef>> outputs, int64_t random_stream) {
  if (!next_state_.empty()) wait();  // This run must not build on one that fails.
  if (!std::ranges::all_of(inputs, &TensorRef::is_on_device)) device_.finish_host_writes();
  const auto lent_on_host = std::exchange(lent_on_host_, {});  // They may be inputs now.
  const int64_t prepared = interpreter_.replayer().counters().prepared;
  try {
    Run(*this, inputs, outputs).enqueue(random_stream);
  } catch (...) {
    interpreter_.end_run(true);
    forget_run();
    device_.wait();  // An index fault, if there is one, is the cause of what followed it.
    throw;
  }
  interpreter_.end_run(false);
  if (!lent_on_host.empty()) device_.drain();
  if (!device_.may_have_faulted()) commit();
  if (runs_++ == 0 || interpreter_.replayer().counters().prepared > prepared) ++instances_;
}

void Context::wait() {
  try {
    device_.wait();
  } catch (...) {
    forget_run();
    throw;
  }
  commit();
}

void Context::commit() {
  if (next_state_.empty()) return;
  std::swap(state_, next_state_);
  for (const ShapedElements& old : next_state_) old.elements->is_parameter = false;
  for (const ShapedElements& now : state_) now.elements->is_parameter = true;
  for (size_t i = 0; i < spares_.size(); ++i) {
    SharedElements& old = next_state_[i].elements;
    const bool is_free = old.use_count() == 1 && old->pool != nullptr && !old->is_lent;
    if (is_free && model_.plan().reuse_buffers) spares_[i] = std::move(old);
  }
  next_state_.clear();
}

void Context::forget_run() {
  results_.clear();
  next_state_.clear();
}

const ShapedElements& Context::result(size_t index) const {
  if (results_.empty()) throw InputError("there is no result, since no run has just succeeded");
  return results_.at(index);
}

const ShapedElements& Context::output(size_t index) const { return result(index); }

const ShapedElements& Context::updated_input(size_t index) const {
  return result(model_.plan().outputs.size() + index);
}

ShapedElements Context::parameter(size_t index) {
  if (!next_state_.empty()) wait();
  const std::vector<Model::Update>& updates = model_.parameter_updates();
  const auto update = std::ranges::lower_bound(updates, index, {}, &Model::Update::target);
  if (update != updates.end() && update->target == index) return state_[update - updates.begin()];
  const HostView& given = model_.weights()[index];
  ShapedElements value{Elements::of(given), given.dims};
  value.elements->address = model_.fixed(model_.plan().parameters[index].view.buffer).address;
  return value;
}

DeviceAddress Context::lend(const ShapedElements& value) {
  const DeviceAddress address = device_.on_device(*value.elements);
  if (!std::exchange(value.elements->is_lent, true)) lent_.push_back(value.elements);
  return address;
}

const Tensor& Context::lend_on_host(const ShapedElements& value) {
  wait();
  const Tensor& tensor = device_.on_host(*value.elements);
  if (std::ranges::count(lent_on_host_, value.elements->tensor) == 0) {
    lent_on_host_.push_back(value.elements->tensor);
  }
  return tensor;
}

void Context::copy_out(const ShapedElements& value, const TensorRef& destination,
                       const std::string& what) {
  check_destination(what, destination, value.elements->dtype, value.dims);
  deliver(device_, *value.elements, destination);
  wait();
}

Tensor Context::to_tensor(const ShapedElements& value) {
  const Elements& elements = *value.elements;
  Tensor tensor = elements.tensor ? Tensor{elements.dtype, value.dims, elements.tensor->bytes}
                                  : Tensor::zeros(elements.dtype, value.dims);
  if (!elements.tensor) device_.copy_to_host(tensor.bytes.data(), elements);
  wait();
  return tensor;
}

ContextCounters Context::counters() const {
  const Replayer& replayer = interpreter_.replayer();
  return {runs_,
          instances_,
          replayer.counters().launches,
          replayer.counters().graph_launches,
          interpreter_.host_steps(),
          model_.functions_loaded(),
          replayer.arena_bytes(),
          device_.memory()};
}

}  // namespace graphc

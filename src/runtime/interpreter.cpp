#include "runtime/interpreter.h"

#include <algorithm>
#include <utility>

#include "runtime/binding.h"
#include "runtime/host_steps.h"
#include "runtime/kernel_command.h"
#include "runtime/launching.h"
#include "runtime/step_errors.h"

namespace graphc {

Interpreter::Interpreter(const Model& model, DeviceState& device)
    : model_(model),
      plan_(model.plan()),
      device_(device),
      replayer_(model, device),
      buffers_(plan_.buffers.size()),
      offers_(plan_.buffers.size()) {
  for (BufferId buffer = 0; buffer < std::ssize(buffers_); ++buffer) {
    if (!model.is_fixed(buffer)) continue;
    const Model::Fixed& fixed = model.fixed(buffer);
    if (fixed.host != nullptr) {
      buffers_[buffer] = Elements::of(*fixed.host);
    } else {
      buffers_[buffer] = std::make_shared<Elements>();
      buffers_[buffer]->dtype = plan_.buffers[buffer].dtype;
      buffers_[buffer]->count = model.weight_sizes().element_count(plan_.buffers[buffer].shape);
    }
    buffers_[buffer]->address = fixed.address;
  }
}

void Interpreter::offer(BufferId buffer, SharedElements memory) {
  offered_.push_back(buffer);
  offers_[buffer] = std::move(memory);
}

void Interpreter::end_run(bool has_failed) {
  for (const BufferId buffer : offered_) offers_[buffer] = nullptr;
  offered_.clear();
  drop(model_.timetable().root.kept);
  for (BufferId buffer = 0; has_failed && buffer < std::ssize(buffers_); ++buffer) {
    if (!model_.is_fixed(buffer)) buffers_[buffer] = nullptr;
  }
}

ShapedElements Interpreter::view(const View& view) const {
  ensure(buffers_[view.buffer] != nullptr, "a buffer is written before it is read");
  check_view(plan_, view, sizes_);
  return {buffers_[view.buffer], sizes_.evaluate(view.shape)};
}

Interpreter::Values Interpreter::views(const std::vector<View>& views) const {
  Values values;
  values.reserve(views.size());
  for (const View& each : views) values.push_back(view(each));
  return values;
}

void Interpreter::define(const std::vector<BufferId>& buffers, const std::vector<Symbol>& binds,
                         Values values) {
  if (buffers.size() != values.size()) {
    throw InputError("it has {} results, not {}", values.size(), buffers.size());
  }
  std::vector<Symbol> unbound = binds;
  for (size_t i = 0; i < buffers.size() && !unbound.empty(); ++i) {
    const Shape& shape = plan_.buffers[buffers[i]].shape;
    for (size_t axis = 0; axis < std::min(shape.size(), values[i].dims.size()); ++axis) {
      const std::optional<Symbol> symbol = shape[axis].as_symbol();
      if (symbol && std::erase(unbound, *symbol) > 0) sizes_.bind(*symbol, values[i].dims[axis]);
    }
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = plan_.buffers[buffers[i]];
    const std::vector<int64_t> dims = sizes_.evaluate(buffer.shape);
    if (values[i].elements->dtype != buffer.dtype || values[i].dims != dims) {
      throw InputError("a result is {}{}, but the program declares {}{}",
                       dtype_name(values[i].elements->dtype), format_dims(values[i].dims),
                       dtype_name(buffer.dtype), format_dims(dims));
    }
    buffers_[buffers[i]] = std::move(values[i].elements);
  }
}

void Interpreter::drop(const std::vector<BufferId>& buffers) {
  for (const BufferId buffer : buffers) buffers_[buffer] = nullptr;
}

bool Interpreter::is_true(const ShapedElements& condition) {
  if (condition.elements->count != 1 || condition.elements->dtype == DType::opaque) {
    throw InputError("a condition must have one element, but has the shape {}",
                     format_dims(condition.dims));
  }
  return device_.on_host(*condition.elements).real_at(0) != 0;
}

void Interpreter::run(const Stage& stage, bool is_last) {
  if (stage.step == nullptr) {
    run_stretch(stage.stretch, is_last);
    return drop(stage.dead);
  }
  const Step& step = *stage.step;
  switch (step.kind) {
    case Step::Kind::check: run_check(step); break;
    case Step::Kind::read: run_read(step); break;
    case Step::Kind::loop: define(step.outputs, step.binds, run_loop(stage)); break;
    case Step::Kind::branch: {
      const size_t arm = is_true(view(step.inputs[0])) ? 0 : 1;
      define(step.outputs, step.binds, run_block(stage, arm));
      break;
    }
    case Step::Kind::kernel:
    case Step::Kind::gemm:
    case Step::Kind::call:
    case Step::Kind::evaluate: run_on_host(step); break;
  }
  drop(stage.dead);
}

void Interpreter::run_stretch(size_t index, bool is_last) {
  const Stretch& stretch = model_.timetable().stretches[index];
  addresses_.assign(stretch.outers.size(), 0);
  for (size_t i = 0; i < stretch.outers.size(); ++i) {
    const Stretch::Outer& outer = stretch.outers[i];
    if (!outer.is_written) addresses_[i] = device_.on_device(*buffers_[outer.buffer]);
  }

  key_.clear();
  for (const Symbol symbol : stretch.symbols) key_.push_back(sizes_.value_of(symbol));
  const bool cannot_fail = is_last && stretch.faults.empty() && !device_.may_have_faulted();
  for (const int32_t donor : stretch.donors) {
    const SharedElements& held = buffers_[stretch.outers[donor].buffer];
    const bool is_ours = held->pool != nullptr || held->may_be_overwritten;
    key_.push_back(is_ours && held.use_count() == (held->is_parameter && cannot_fail ? 2 : 1));
  }
  Instance& instance = replayer_.instance_for(index, key_, sizes_);

  for (size_t i = 0; i < stretch.outers.size(); ++i) {
    if (!stretch.outers[i].is_written) continue;
    const BufferId buffer = stretch.outers[i].buffer;
    const auto [bytes, source] = instance.outers[i];
    buffers_[buffer] =
        source >= 0 ? buffers_[stretch.outers[source].buffer] : memory_for(buffer, bytes);
    buffers_[buffer]->forget_host_copy();
    addresses_[i] = buffers_[buffer]->address;
  }
  replayer_.enqueue(stretch, instance, sizes_, addresses_);
}

SharedElements Interpreter::memory_for(BufferId buffer, uint64_t bytes) {
  const DType dtype = plan_.buffers[buffer].dtype;
  SharedElements offer = std::move(offers_[buffer]);
  if (!offer || offer->dtype != dtype || offer->bytes() != bytes) {
    return device_.allocate(dtype, sizes_.element_count(plan_.buffers[buffer].shape));
  }
  if (offer->pool != nullptr) device_.queue().recycle(offer->address, bytes);
  return offer;
}

void Interpreter::run_check(const Step& step) {
  for (const Constraint& constraint : step.constraints) {
    if (sizes_.satisfy(constraint)) continue;
    Bindings bindings = sizes_.bindings();
    check_constraint(plan_, constraint, bindings);
    throw InternalError("two evaluations of {} disagree", to_string(constraint));
  }
}

void Interpreter::run_read(const Step& step) {
  const ShapedElements input = view(step.inputs[0]);
  if (input.elements->count != std::ssize(step.binds) || input.elements->dtype == DType::opaque) {
    throw InputError("{} sizes cannot be read from a tensor of {}", step.binds.size(),
                     format_dims(input.dims));
  }
  const Tensor& tensor = device_.on_host(*input.elements);
  for (size_t i = 0; i < step.binds.size(); ++i) {
    sizes_.bind(step.binds[i], tensor.integer_at(static_cast<int64_t>(i)));
  }
}

Interpreter::Values Interpreter::run_block(const Stage& stage, size_t index) {
  for (const Stage& inner : stage.blocks[index].stages) run(inner);
  Values yields = views(stage.step->blocks[index].yields);
  drop(stage.blocks[index].kept);
  return yields;
}

Interpreter::Values Interpreter::run_loop(const Stage& stage) {
  const StepBlock& body = stage.step->blocks[0];
  Values values = views(stage.step->inputs);
  drop(stage.dead_on_entry);
  while (true) {
    const bool goes_on = is_true(values[0]);
    values.erase(values.begin());
    if (!goes_on) return values;
    define(body.arguments, body.binds, std::move(values));
    values = run_block(stage, 0);
  }
}

void Interpreter::run_on_host(const Step& step) {
  const Values operands = naming_step(plan_, step, [&] { return views(step.inputs); });
  std::vector<const Tensor*> inputs;
  for (const ShapedElements& operand : operands) {
    inputs.push_back(&device_.on_host(*operand.elements));
  }
  naming_step(plan_, step, [&] {
    const bool is_text = step.kind == Step::Kind::kernel || step.kind == Step::Kind::evaluate;
    Values results;
    for (Tensor& result :
         is_text ? evaluate(step, inputs) : run_host_step(model_, step, sizes_, inputs)) {
      std::vector<int64_t> dims = result.dims;
      results.push_back(
          {Elements::of(std::make_shared<Tensor>(std::move(result))), std::move(dims)});
    }
    define(step.outputs, step.binds, std::move(results));
  });
  ++host_steps_;
  for (const IndexFault& fault : step.faults) {
    if (buffers_[step.outputs[fault.output]]->tensor->integer_at(0) == 0) continue;
    throw_index_fault(plan_, step, fault, sizes_.evaluate(fault.size));
  }
}

std::vector<Tensor> Interpreter::evaluate(const Step& step,
                                          const std::vector<const Tensor*>& inputs) {
  const GroupKey* key = step.kind == Step::Kind::kernel ? &plan_.groups[step.group].key : nullptr;
  const std::string& text = key != nullptr ? key->text : step.text;
  Evaluator& evaluator = evaluators_[&text];
  if (!evaluator) evaluator = model_.host().make_evaluator(text);
  if (key == nullptr) return evaluator(sizes_.bindings(), inputs);

  std::vector<Tensor> outputs =
      evaluator(bind_key_symbols(key->symbols, step, sizes_.bindings()), inputs);
  for (size_t i = 0; i < std::min(outputs.size(), step.outputs.size()); ++i) {
    const Shape& shape = plan_.buffers[step.outputs[i]].shape;
    if (outputs[i].element_count() == sizes_.element_count(shape)) {
      outputs[i].dims = sizes_.evaluate(shape);
    }
  }
  return outputs;
}

}  // namespace graphc

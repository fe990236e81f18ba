#include "runtime/executor_run.h"

#include <algorithm>
#include <utility>

#include "program/limits.h"
#include "runtime/binding.h"
#include "runtime/host/gemm.h"
#include "runtime/host/host_ops.h"
#include "runtime/reference/evaluate.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

GemmArguments evaluate_gemm(const Gemm& gemm, const Bindings& symbols) {
  const auto matrix = [&](const Gemm::Matrix& layout) {
    return GemmArguments::Matrix{layout.transposed, symbols.evaluate(layout.offset),
                                 symbols.evaluate(layout.leading),
                                 symbols.evaluate(layout.batch_stride)};
  };
  return {gemm.dtype,
          symbols.evaluate(gemm.m),
          symbols.evaluate(gemm.n),
          symbols.evaluate(gemm.k),
          symbols.evaluate(gemm.batch_count),
          matrix(gemm.a),
          matrix(gemm.b),
          matrix(gemm.c)};
}

bool mentions_any(const Dim& dim, const std::vector<Symbol>& symbols) {
  std::vector<Symbol> used;
  collect_symbols(dim, used);
  return std::find_first_of(used.begin(), used.end(), symbols.begin(), symbols.end()) != used.end();
}

std::string name_of(const Plan& plan, const Step& step) {
  if (step.ops.empty()) return printable(step.name.empty() ? "a step" : step.name);
  const PlanOp& op = plan.ops.at(step.ops.back());
  return printable(op.layer_path.empty() ? op.name : op.name + " in " + op.layer_path);
}

}  // namespace

Executor::Run::Run(Executor& executor, int64_t random_stream)
    : executor_(executor), plan_(executor.plan_), buffers_(plan_.buffers.size()) {
  InputBinder binder(plan_);
  const auto bind_all = [&](const char* role, const std::vector<NamedView>& names,
                            const Values& values) {
    for (size_t i = 0; i < names.size(); ++i) {
      binder.bind(role, names[i], {values[i].storage->dtype(), values[i].dims});
      buffers_[names[i].view.buffer] = values[i];
    }
  };
  bind_all("input", plan_.inputs, executor.inputs_);
  bind_all("parameter", plan_.parameters, executor.parameters_);
  symbols_ = binder.symbols();

  for (size_t i = 0; i < plan_.constants.size(); ++i) {
    buffers_.at(plan_.constants[i].buffer) = executor.constants_[i];
  }
  if (plan_.generator != no_buffer) {
    Tensor generator = Tensor::zeros(DType::i64, {});
    generator.set_integer(0, random_stream);
    buffers_.at(plan_.generator) = StoredTensor::of(std::move(generator));
  }
}

StoredTensor Executor::Run::view(const View& view) const {
  StoredTensor value{buffers_.at(view.buffer).storage, symbols_.evaluate(view.shape)};
  ensure(value.storage != nullptr, "a buffer is written before it is read");
  if (Tensor{.dims = value.dims}.element_count() != value.storage->element_count()) {
    throw InputError("a tensor of {} cannot be reshaped to {}",
                     format_dims(buffers_[view.buffer].dims), format_dims(value.dims));
  }
  return value;
}

Executor::Run::Values Executor::Run::views(const std::vector<View>& views) const {
  Values values;
  values.reserve(views.size());
  for (const View& each : views) values.push_back(view(each));
  return values;
}

void Executor::Run::define(const std::vector<BufferId>& buffers, const std::vector<Symbol>& binds,
                           Values values) {
  ensure(buffers.size() == values.size(), "a step gives each of its results");
  std::vector<Symbol> unbound = binds;
  for (size_t i = 0; i < buffers.size() && !unbound.empty(); ++i) {
    const Shape& shape = plan_.buffers.at(buffers[i]).shape;
    for (size_t axis = 0; axis < std::min(shape.size(), values[i].dims.size()); ++axis) {
      const std::optional<Symbol> symbol = shape[axis].as_symbol();
      if (symbol && std::erase(unbound, *symbol) > 0) symbols_.bind(*symbol, values[i].dims[axis]);
    }
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = plan_.buffers.at(buffers[i]);
    const std::vector<int64_t> dims = symbols_.evaluate(buffer.shape);
    if (values[i].storage->dtype() != buffer.dtype || values[i].dims != dims) {
      throw InputError("a result is {}{}, but the program declares {}{}",
                       dtype_name(values[i].storage->dtype()), format_dims(values[i].dims),
                       dtype_name(buffer.dtype), format_dims(dims));
    }
    buffers_[buffers[i]] = std::move(values[i]);
  }
}

bool Executor::Run::is_true(const StoredTensor& condition) const {
  if (condition.storage->element_count() != 1) {
    throw InputError("a condition must have one element, but has the shape {}",
                     format_dims(condition.dims));
  }
  return condition.storage->on_host().real_at(0) != 0;
}

void Executor::Run::run_steps(const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::check) {
      for (const Constraint& each : step.constraints) check_constraint(plan_, each, symbols_);
      continue;
    }
    try {
      if (step.kind == Step::Kind::read) {
        run_read(step);
      } else {
        define(step.outputs, step.binds, run_step(step));
      }
    } catch (const InputError& error) {
      if (!step.blocks.empty()) throw;
      throw InputError("{}: {}", name_of(plan_, step), error.what());
    }
    const auto dead = executor_.liveness_.find(&step);
    if (dead == executor_.liveness_.end()) continue;
    for (const BufferId buffer : dead->second) buffers_[buffer] = {};
  }
}

Executor::Run::Values Executor::Run::run_block(const StepBlock& block) {
  run_steps(block.steps);
  Values yields = views(block.yields);
  for (const BufferId argument : block.arguments) buffers_[argument] = {};
  for (const Step& step : block.steps) {
    for (const BufferId output : step.outputs) buffers_[output] = {};
  }
  return yields;
}

Executor::Run::Values Executor::Run::run_step(const Step& step) {
  switch (step.kind) {
    case Step::Kind::kernel: return run_kernel(step);
    case Step::Kind::gemm: return run_gemm(step);
    case Step::Kind::call: return step.blocks.empty() ? run_call(step) : run_block(step.blocks[0]);
    case Step::Kind::evaluate: return run_function(step.function, symbols_, step);
    case Step::Kind::branch:
      return run_block(step.blocks.at(is_true(view(step.inputs.at(0))) ? 0 : 1));
    default: return run_loop(step);
  }
}

Executor::Run::Values Executor::Run::run_kernel(const Step& step) {
  const Key& key = plan_.groups.at(step.group).key;
  const Bindings key_symbols = bind_key_symbols(executor_.key_symbols_[step.group], step, symbols_);
  if (!executor_.launcher_) {
    Values outputs = run_function(key.function, key_symbols, step);
    for (size_t i = 0; i < std::min(outputs.size(), step.outputs.size()); ++i) {
      outputs[i].dims = symbols_.evaluate(plan_.buffers.at(step.outputs[i]).shape);
    }
    return outputs;
  }

  BufferPool& pool = *executor_.pool_;
  std::vector<DeviceAddress> pointers;
  for (const StoredTensor& input : views(step.inputs)) {
    pointers.push_back(input.storage->on_device(pool));
  }
  Values outputs;
  for (const BufferId output : step.outputs) {
    const Buffer& buffer = plan_.buffers.at(output);
    const std::vector<int64_t> dims = symbols_.evaluate(buffer.shape);
    outputs.push_back({std::make_shared<Storage>(buffer.dtype, dims, pool), dims});
    pointers.push_back(outputs.back().storage->on_device(pool));
  }

  Launcher& launcher = *executor_.launcher_;
  const Variant& variant = choose_variant(launcher.kernel_of(step.group).variants, key_symbols);
  try {
    if (launcher.launch(step.group, variant, key_symbols, pointers)) ++executor_.counters_.launches;
  } catch (const InternalError& fault) {
    throw InternalError(
        "the kernel {} (for {}) failed: {}\n`graphc verify` on the same program, with --shape for "
        "each input, writes a reproducer",
        key.digest.hex(), name_of(plan_, step), fault.what());
  }
  return outputs;
}

Executor::Run::Values Executor::Run::run_function(const Function& function, const Bindings& symbols,
                                                  const Step& step) {
  std::vector<const Tensor*> inputs;
  for (const StoredTensor& input : views(step.inputs)) inputs.push_back(&input.storage->on_host());
  Values outputs;
  for (Tensor& output : evaluate_function(function, symbols, inputs)) {
    outputs.push_back(StoredTensor::of(std::move(output)));
  }
  ++executor_.counters_.host_steps;
  return outputs;
}

Executor::Run::Values Executor::Run::run_gemm(const Step& step) {
  const Values operands = views(step.inputs);
  const Buffer& buffer = plan_.buffers.at(step.outputs.at(0));
  const std::vector<int64_t> dims = symbols_.evaluate(buffer.shape);
  check_shape_limits(dims);
  Tensor product = Tensor::zeros(buffer.dtype, dims);
  // With an empty operand the product is empty or zero, and cuBLAS would refuse its strides.
  if (operands.at(0).storage->element_count() > 0 && operands.at(1).storage->element_count() > 0 &&
      !product.bytes.empty()) {
    host_gemm(evaluate_gemm(step.gemm, symbols_), operands[0].storage->on_host().bytes,
              operands[1].storage->on_host().bytes, product.bytes);
  }
  ++executor_.counters_.host_steps;
  return {StoredTensor::of(std::move(product))};
}

Executor::Run::Values Executor::Run::run_call(const Step& step) {
  HostCall call{.attributes = step.attributes, .threads = executor_.host_threads_};
  for (const StoredTensor& input : views(step.inputs)) call.inputs.push_back(input.to_tensor());
  for (const BufferId output : step.outputs) {
    const Buffer& buffer = plan_.buffers.at(output);
    ExpectedResult& expected = call.results.emplace_back();
    expected.dtype = buffer.dtype;
    for (const Dim& dim : buffer.shape) {
      expected.dims.push_back(mentions_any(dim, step.binds) ? ExpectedResult::unknown
                                                            : symbols_.evaluate(dim));
    }
  }
  Values results;
  for (Tensor& result : run_on_host(step.name, call)) {
    results.push_back(StoredTensor::of(std::move(result)));
  }
  ++executor_.counters_.host_steps;
  return results;
}

Executor::Run::Values Executor::Run::run_loop(const Step& step) {
  const StepBlock& body = step.blocks.at(0);
  Values values = views(step.inputs);
  while (true) {
    const bool goes_on = is_true(values.at(0));
    values.erase(values.begin());
    if (!goes_on) return values;
    define(body.arguments, body.binds, std::move(values));
    values = run_block(body);
  }
}

void Executor::Run::run_read(const Step& step) {
  const StoredTensor input = view(step.inputs.at(0));
  const Tensor& tensor = input.storage->on_host();
  ensure(tensor.element_count() == static_cast<int64_t>(step.binds.size()),
         "a read binds a symbol for each element");
  for (size_t i = 0; i < step.binds.size(); ++i) {
    symbols_.bind(step.binds[i], tensor.integer_at(static_cast<int64_t>(i)));
  }
}

}  // namespace graphc

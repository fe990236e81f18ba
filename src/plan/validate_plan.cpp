#include "plan/validate_plan.h"

#include <algorithm>
#include <set>

#include "plan/statistics.h"
#include "support/error.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw InputError("{}", otherwise);
}

template <typename Elements>
bool indexes(int32_t index, const Elements& elements) {
  return index >= 0 && static_cast<size_t>(index) < elements.size();
}

/// Calls `check` on each element, and says in an error which one it was.
template <typename Elements, typename Check>
void check_each(const char* name, const Elements& elements, const Check& check) {
  for (size_t index = 0; index < elements.size(); ++index) {
    try {
      check(elements[index]);
    } catch (const InputError& error) {
      throw InputError("{}[{}]: {}", name, index, error.what());
    }
  }
}

void check_shape(const Shape& shape) {
  for (const Dim& dim : shape) {
    require(!dim.is_constant() || dim.constant() >= 0, "a dim is negative");
  }
}

void check_same_size(const Shape& a, const Shape& b) {
  require(!is_static(a) || !is_static(b) || element_count(a) == element_count(b),
          "a shape does not fit its buffer");
}

class PlanValidator {
public:
  explicit PlanValidator(const Plan& plan)
      : plan_(plan), states_(plan.buffers.size()), launches_(plan.groups.size()) {}

  void check() {
    check_each("architectures", plan_.architectures, [](const std::string& name) {
      require(is_architecture_name(name), "it is not an architecture");
    });
    check_each("buffers", plan_.buffers, [](const Buffer& buffer) { check_shape(buffer.shape); });
    check_each("inputs", plan_.inputs, [&](const NamedView& input) { provide(input.view); });
    check_each("parameters", plan_.parameters,
               [&](const NamedView& named) { provide(named.view); });
    check_each("constants", plan_.constants, [&](const PlanConstant& held) { provide(held); });
    if (plan_.generator != no_buffer) write(plan_.generator);
    check_steps(plan_.steps);
    check_each("outputs", plan_.outputs, [&](const NamedView& output) { read(output.view); });
    check_each("updates", plan_.updates, [&](const NamedView& update) { read(update.view); });
    check_setup_steps();
    check_each("groups", plan_.groups, [&](const PlanGroup& group) {
      require(group.kernels.size() == plan_.architectures.size(),
              "it needs one kernel for each architecture");
      require(launches_[&group - plan_.groups.data()] > 0, "no step launches it");
    });
  }

private:
  enum class State : uint8_t { unwritten, readable, out_of_scope };

  void write(BufferId buffer) {
    require(indexes(buffer, states_), "a buffer does not exist");
    require(states_[buffer] == State::unwritten, "a buffer is written twice");
    states_[buffer] = State::readable;
    written_.push_back(buffer);
  }

  void read(const View& view) const {
    require(indexes(view.buffer, states_), "a buffer does not exist");
    require(states_[view.buffer] == State::readable, "a buffer is read where it has no value");
    check_shape(view.shape);
    check_same_size(view.shape, plan_.buffers[view.buffer].shape);
  }

  void provide(const View& view) {
    write(view.buffer);
    read(view);
  }

  void provide(const PlanConstant& constant) {
    const Tensor& tensor = constant.tensor;
    check_shape_limits(tensor.dims);
    provide(View{constant.buffer, to_shape(tensor.dims)});
    const Buffer& buffer = plan_.buffers[constant.buffer];
    const auto size = static_cast<size_t>(tensor.element_count()) * dtype_size(tensor.dtype);
    require(tensor.dtype == buffer.dtype && is_static(buffer.shape) && tensor.bytes.size() == size,
            "its data does not fit its buffer");
  }

  void check_steps(const std::vector<Step>& steps) {
    check_each("steps", steps, [&](const Step& step) { check_step(step); });
  }

  void check_block(const StepBlock& block) {
    const size_t outer_count = written_.size();
    for (const BufferId argument : block.arguments) write(argument);
    check_steps(block.steps);
    for (const View& yield : block.yields) read(yield);
    for (; written_.size() > outer_count; written_.pop_back()) {
      states_[written_.back()] = State::out_of_scope;
    }
  }

  void check_step(const Step& step) {
    // Only a call has optional operands and results.
    const bool is_call = step.kind == Step::Kind::call;
    for (const View& input : step.inputs) {
      if (!is_call || input.buffer != no_buffer) read(input);
    }
    check_each("blocks", step.blocks, [&](const StepBlock& block) { check_block(block); });
    for (const BufferId output : step.outputs) {
      if (!is_call || output != no_buffer) write(output);
    }
    for (const int32_t op : step.ops) require(indexes(op, plan_.ops), "an op does not exist");
    require(has_operands_of_its_kind(step), "it lacks the operands that its kind needs");
    if (step.kind == Step::Kind::kernel) check_launch(step);
    const bool is_kernel = step.kind == Step::Kind::kernel;
    require(is_kernel || !step.is_setup, "only a kernel can be a setup step");
    require(is_kernel || step.kind == Step::Kind::evaluate || step.faults.empty(),
            "only a kernel or an evaluated step can have faults");
    require(
        step.kind != Step::Kind::kernel || (!step.outputs.empty() && has_only_known_types(step)),
        "a kernel has no output, or an operand of a type that it cannot compute with");
    for (const IndexFault& fault : step.faults) check_fault(step, fault);
  }

  bool has_only_known_types(const Step& step) const {
    const auto is_opaque = [&](BufferId buffer) { return dtype_of(buffer) == DType::opaque; };
    return std::ranges::none_of(step.inputs, is_opaque, &View::buffer) &&
           std::ranges::none_of(step.outputs, is_opaque);
  }

  void check_fault(const Step& step, const IndexFault& fault) {
    require(indexes(fault.output, step.outputs), "a fault's output does not exist");
    require(fault.op == -1 || indexes(fault.op, plan_.ops), "an op does not exist");
    const BufferId flag = step.outputs[fault.output];
    require(dtype_of(flag) == DType::i32 && element_count(plan_.buffers[flag].shape) == Dim(1),
            "a fault's output is not one int32");
    require(states_[flag] == State::readable, "two faults have one output");
    states_[flag] = State::out_of_scope;
  }

  void check_setup_steps() const {
    std::set<std::string_view> updated;
    for (const NamedView& update : plan_.updates) updated.insert(update.name);
    std::vector<bool> is_fixed(plan_.buffers.size());
    for (const PlanConstant& constant : plan_.constants) is_fixed[constant.buffer] = true;
    for (const NamedView& named : plan_.parameters) {
      is_fixed[named.view.buffer] = !updated.contains(named.name);
    }
    check_each("steps", plan_.steps, [&](const Step& step) {
      for (const StepBlock& block : step.blocks) {
        for_each_step(block.steps, [](const Step& inner) {
          require(!inner.is_setup, "a setup step is inside a block");
        });
      }
      if (!step.is_setup) return;
      for (const View& input : step.inputs) {
        require(is_fixed[input.buffer], "a setup step reads what changes between runs");
      }
      for (const BufferId output : step.outputs) is_fixed[output] = true;
    });
  }

  bool has_operands_of_its_kind(const Step& step) const {
    const size_t inputs = step.inputs.size();
    const size_t outputs = step.outputs.size();
    switch (step.kind) {
      case Step::Kind::gemm:
        return inputs == 2 && outputs == 1 && step.blocks.empty() &&
               dtype_of(step.inputs[0].buffer) == step.gemm.dtype &&
               dtype_of(step.inputs[1].buffer) == step.gemm.dtype &&
               dtype_of(step.outputs[0]) == step.gemm.dtype;
      case Step::Kind::branch:
        return inputs == 1 && step.blocks.size() == 2 &&
               std::all_of(step.blocks.begin(), step.blocks.end(), [&](const StepBlock& arm) {
                 return arm.arguments.empty() && arm.yields.size() == outputs;
               });
      case Step::Kind::loop:
        return inputs == outputs + 1 && step.blocks.size() == 1 &&
               step.blocks[0].arguments.size() == outputs && step.blocks[0].yields.size() == inputs;
      case Step::Kind::read: return inputs == 1 && outputs == 0 && step.blocks.empty();
      case Step::Kind::check: return inputs == 0 && outputs == 0 && step.blocks.empty();
      case Step::Kind::kernel:
      case Step::Kind::evaluate:
      case Step::Kind::call: return step.blocks.empty();
    }
    return false;
  }

  void check_launch(const Step& step) {
    require(indexes(step.group, plan_.groups), "its group does not exist");
    const GroupKey& key = plan_.groups[step.group].key;
    require(step.symbols.size() == key.symbols.size(), "its symbols are not its group's");
    ++launches_[step.group];
    for (const CompiledKernel& kernel : plan_.groups[step.group].kernels) {
      for (const Variant& variant : kernel.variants) {
        require(variant.in_place.empty(), "an ordinary variant writes in place");
      }
      for (const Variant& variant : kernel.in_place_variants) check_in_place(step, variant);
    }
  }

  void check_in_place(const Step& step, const Variant& variant) const {
    require(!variant.in_place.empty(), "an in-place variant names no input");
    for (const InPlace& pair : variant.in_place) {
      require(indexes(pair.input, step.inputs) && indexes(pair.output, step.outputs) &&
                  dtype_of(step.inputs[pair.input].buffer) == dtype_of(step.outputs[pair.output]),
              "an in-place variant does not fit its operands");
      require(std::ranges::count(variant.in_place, pair.input, &InPlace::input) == 1 &&
                  std::ranges::count(variant.in_place, pair.output, &InPlace::output) == 1 &&
                  std::ranges::count(step.faults, pair.output, &IndexFault::output) == 0,
              "an in-place variant uses an operand twice");
    }
  }

  DType dtype_of(BufferId buffer) const { return plan_.buffers[buffer].dtype; }

  const Plan& plan_;
  std::vector<State> states_;
  std::vector<BufferId> written_;  ///< The readable buffers, oldest first.
  std::vector<int> launches_;
};

}  // namespace

bool is_architecture_name(std::string_view name) {
  if (!name.starts_with("sm_")) return false;
  name.remove_prefix(3);
  if (name.ends_with('a') || name.ends_with('f')) name.remove_suffix(1);
  return name.size() >= 2 && name.size() <= 4 &&
         name.find_first_not_of("0123456789") == std::string_view::npos;
}

void validate_plan(const Plan& plan) { PlanValidator(plan).check(); }

}  // namespace graphc

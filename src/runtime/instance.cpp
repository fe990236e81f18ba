#include "runtime/instance.h"

#include <algorithm>

#include "runtime/kernel_command.h"
#include "runtime/step_errors.h"

namespace graphc {
namespace {

using Kind = Stretch::Operand::Kind;

class InstanceBuilder {
public:
  InstanceBuilder(const Model& model, const Stretch& stretch, const Sizes& sizes, Queue& queue,
                  Instance& instance)
      : model_(model),
        plan_(model.plan()),
        stretch_(stretch),
        sizes_(sizes),
        queue_(queue),
        instance_(instance) {}

  void build() {
    reset();
    for (const Stretch::Task& task : stretch_.tasks) {
      naming_step(plan_, *task.step, [&] { add_task(task); });
    }
    instance_.actions.resize(action_count_);
    for (const int32_t site : stretch_.faults) {
      instance_.fault_sizes.push_back(sizes_.evaluate(model_.timetable().faults[site].fault->size));
    }
    instance_.arena_bytes = place_in_arena(instance_.slots);
    uint64_t touched = 0;
    for (const ArenaSlot& slot : instance_.slots) {
      if (slot.bytes > 0 && slot.offset < touched) ++instance_.reuses;
      touched = std::max(touched, slot.offset + slot.bytes);
    }
  }

private:
  void reset() {
    instance_.outers.assign(stretch_.outers.size(), {});
    instance_.slots.resize(stretch_.temporaries.size());
    instance_.slot_of.resize(stretch_.temporaries.size());
    instance_.fault_sizes.clear();
    instance_.recordings.clear();
    instance_.workspace_bytes = 0;
    instance_.launches = instance_.host_steps = instance_.reuses = 0;
    instance_.has_run = false;
    instance_.can_record = true;
  }

  void add_task(const Stretch::Task& task) {
    const Step& step = *task.step;
    check_input_views(plan_, step, sizes_);
    bool is_empty = true;
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const uint64_t bytes = bytes_of(plan_.buffers[step.outputs[i]], sizes_);
      is_empty = is_empty && bytes == 0;
      const auto [kind, index] = task.output(i);
      if (kind == Kind::outer) instance_.outers[index].bytes = bytes;
      if (kind != Kind::temporary) continue;
      const Stretch::Temporary& temporary = stretch_.temporaries[index];
      instance_.slots[index] = {bytes, temporary.first, temporary.last};
      instance_.slot_of[index] = index;
    }
    if (step.kind == Step::Kind::kernel) return add_kernel(task);
    if (is_empty || add_library_calls(task)) return;
    next_action(task).is_on_host = true;
    instance_.can_record = false;
    ++instance_.host_steps;
  }

  Instance::Action& next_action(const Stretch::Task& task) {
    if (action_count_ == instance_.actions.size()) instance_.actions.emplace_back();
    Instance::Action& action = instance_.actions[action_count_++];
    action.task = static_cast<int32_t>(&task - stretch_.tasks.data());
    action.is_on_host = false;
    return action;
  }

  void add_kernel(const Stretch::Task& task) {
    const Step& step = *task.step;
    bind_key_sizes(plan_, step, sizes_, key_sizes_);
    const auto in_place = std::ranges::find_if(task.in_place, [&](const Variant* variant) {
      return can_write_in_place(task, *variant) && suits(*variant, key_sizes_);
    });
    const Variant& variant =
        in_place != task.in_place.end()
            ? **in_place
            : choose_variant(model_.kernel_of(step.group).variants, key_sizes_);
    for (const InPlace& pair : variant.in_place) take_over(task, pair);
    if (fill_kernel_command(model_, step, variant, key_sizes_, next_action(task).command)) {
      ++instance_.launches;
    } else {
      --action_count_;
    }
  }

  bool can_write_in_place(const Stretch::Task& task, const Variant& variant) const {
    return std::ranges::all_of(variant.in_place, [&](const InPlace& pair) {
      const Step& step = *task.step;
      if (bytes_of(plan_.buffers[step.inputs[pair.input].buffer], sizes_) !=
          bytes_of(plan_.buffers[step.outputs[pair.output]], sizes_)) {
        return false;
      }
      const auto [kind, index] = task.operands[pair.input];
      if (kind == Kind::temporary || stretch_.outers[index].is_written) return true;
      const auto donor = std::ranges::lower_bound(stretch_.donors, index) - stretch_.donors.begin();
      return instance_.key[stretch_.symbols.size() + donor] != 0;
    });
  }

  void take_over(const Stretch::Task& task, const InPlace& pair) {
    const auto [kind, output] = task.output(pair.output);
    const int32_t input = task.operands[pair.input].index;
    if (kind == Kind::outer) {
      instance_.outers[output].source = input;
      return;
    }
    const int32_t slot = instance_.slot_of[input];
    instance_.slot_of[output] = slot;
    instance_.slots[slot].last = instance_.slots[output].last;
    instance_.slots[output].bytes = 0;
  }

  /// Adds nothing unless a library takes all of the step.
  bool add_library_calls(const Stretch::Task& task) {
    const Step& step = *task.step;
    const size_t before = action_count_;
    try {
      if (step.kind == Step::Kind::gemm) {
        const std::optional<GemmArguments> gemm = gemm_arguments(model_, step, sizes_);
        if (!gemm || !model_.has_library_for(step)) return false;
        add_library_call(task, queue_.prepare(*gemm), {0, 1, 2});
        return true;
      }
      for (const StepConvolution& part : convolutions_of(step)) {
        if (!model_.has_library_for(step)) break;
        add_library_call(task, queue_.prepare(part.arguments),
                         {part.image, part.filter, part.features});
      }
    } catch (const MachineError& error) {
      action_count_ = before;
      model_.tell_once("a refusal", fmt::format("{} runs on the CPU, which is slow: {}",
                                                name_of(plan_, step), error.what()));
    }
    return action_count_ > before;
  }

  std::vector<StepConvolution> convolutions_of(const Step& step) const {
    std::vector<ExpectedResult> types;
    for (const View& input : step.inputs) {
      types.push_back({plan_.buffers[input.buffer].dtype, sizes_.evaluate(input.shape)});
    }
    for (const BufferId output : step.outputs) {
      types.push_back({plan_.buffers[output].dtype, sizes_.evaluate(plan_.buffers[output].shape)});
    }
    return model_.host().convolutions_of(step.name, step.attributes, types);
  }

  void add_library_call(const Stretch::Task& task, std::shared_ptr<const LibraryCall> call,
                        const std::array<int, 3>& operands) {
    instance_.workspace_bytes = std::max(instance_.workspace_bytes, call->workspace_bytes);
    Instance::Action& action = next_action(task);
    action.operands = operands;
    action.command.library = std::move(call);
    action.command.launch.arguments.assign(operands.size() + 1, DeviceArgument::pointer(0));
  }

  const Model& model_;
  const Plan& plan_;
  const Stretch& stretch_;
  const Sizes& sizes_;
  Queue& queue_;
  Instance& instance_;
  Sizes key_sizes_;
  size_t action_count_ = 0;
};

}  // namespace

void prepare_instance(const Model& model, const Stretch& stretch, const Sizes& sizes, Queue& queue,
                      Instance& instance) {
  InstanceBuilder(model, stretch, sizes, queue, instance).build();
}

}  // namespace graphc

#include "runtime/replayer.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/checked_arena.h"
#include "runtime/host_steps.h"
#include "runtime/kernel_command.h"
#include "runtime/step_errors.h"

namespace graphc {
namespace {

using Kind = Stretch::Operand::Kind;

constexpr size_t most_instances = 32;  ///< Of each stretch.
/// Training swaps two sets of parameters. A graph for each spares it changing every command.
constexpr size_t most_recordings = 2;
constexpr size_t few_commands = 8;

}  // namespace

/// One instance at one set of addresses: the outers', the arena's and the workspace's.
class Replayer::Pass {
public:
  Pass(Replayer& replayer, const Stretch& stretch, Instance& instance, const Sizes& sizes,
       const std::vector<DeviceAddress>& addresses)
      : model_(replayer.model_),
        device_(replayer.device_),
        stretch_(stretch),
        instance_(instance),
        sizes_(sizes),
        addresses_(addresses) {}

  void enqueue_each() {
    if (device_.queue().checks_accesses()) checked_.emplace(device_.pool(), instance_.slots);
    for (Instance::Action& action : instance_.actions) {
      if (checked_) checked_->advance_to(action.task);
      const Stretch::Task& task = stretch_.tasks[action.task];
      if (action.is_on_host) {
        compute_on_host(task);
        continue;
      }
      try {
        device_.queue().enqueue(command_of(action));
      } catch (const InternalError& fault) {
        if (task.step->kind != Step::Kind::kernel) throw;
        throw InternalError(
            "the kernel {} (for {}) failed: {}\n`graphc verify` on the same program, with --shape "
            "for each input, writes a reproducer",
            model_.plan().groups[task.step->group].key.digest.hex(),
            name_of(model_.plan(), *task.step), fault.what());
      }
    }
  }

  /// A graph that holds these addresses, or null if the commands must go one by one.
  CommandGraph* graph() {
    std::vector<Instance::Recording>& recordings = instance_.recordings;
    for (const Instance::Recording& recording : recordings) {
      if (recording.addresses == addresses_) return recording.graph.get();
    }
    try {
      if (recordings.empty()) return record();
      std::vector<size_t> stale;
      Instance::Recording* nearest = nullptr;
      for (Instance::Recording& recording : recordings) {
        std::vector<size_t> actions = stale_actions(recording.addresses);
        if (nearest != nullptr && actions.size() >= stale.size()) continue;
        nearest = &recording;
        stale = std::move(actions);
      }
      const bool is_far = stale.size() > std::max(few_commands, instance_.actions.size() / 4);
      if (is_far && recordings.size() < most_recordings) return record();
      for (const size_t i : stale) nearest->graph->update(i, command_of(instance_.actions[i]));
      nearest->addresses = addresses_;
      return nearest->graph.get();
    } catch (const Error& error) {
      // If the fault is not the graph's, it shows again when the commands are enqueued.
      recordings.clear();
      instance_.can_record = false;
      model_.tell_once("graphs",
                       fmt::format("some work runs without a CUDA graph: {}", error.what()));
      return nullptr;
    }
  }

private:
  size_t arena_position() const { return stretch_.outers.size(); }

  DeviceAddress address_of(const Stretch::Operand& operand) const {
    switch (operand.kind) {
      case Kind::fixed: return model_.fixed(operand.index).address;
      case Kind::outer: return addresses_[operand.index];
      case Kind::flag: return device_.flag_address(operand.index);
      case Kind::temporary: break;
    }
    const int32_t slot = instance_.slot_of[operand.index];
    return checked_ ? checked_->address_of(slot)
                    : addresses_[arena_position()] + instance_.slots[slot].offset;
  }

  const Command& command_of(Instance::Action& action) const {
    const std::vector<Stretch::Operand>& operands = stretch_.tasks[action.task].operands;
    auto argument = action.command.launch.arguments.begin();
    if (action.command.library) {
      for (const int index : action.operands) (argument++)->bits = address_of(operands[index]);
      argument->bits = addresses_.back();
    } else {
      for (const Stretch::Operand& operand : operands) (argument++)->bits = address_of(operand);
    }
    return action.command;
  }

  std::vector<size_t> stale_actions(const std::vector<DeviceAddress>& old) const {
    const auto has_moved = [&](const Stretch::Operand& operand) {
      if (operand.kind != Kind::outer && operand.kind != Kind::temporary) return false;
      const size_t position = operand.kind == Kind::outer ? operand.index : arena_position();
      return old[position] != addresses_[position];
    };
    std::vector<size_t> stale;
    for (size_t i = 0; i < instance_.actions.size(); ++i) {
      const Instance::Action& action = instance_.actions[i];
      if ((action.command.library && old.back() != addresses_.back()) ||
          std::ranges::any_of(stretch_.tasks[action.task].operands, has_moved)) {
        stale.push_back(i);
      }
    }
    return stale;
  }

  CommandGraph* record() {
    std::unique_ptr<CommandGraph> graph = device_.queue().make_graph();
    instance_.can_record = graph != nullptr;
    if (!graph) return nullptr;
    for (Instance::Action& action : instance_.actions) graph->append(command_of(action));
    graph->finish();
    instance_.recordings.push_back({std::move(graph), addresses_});
    return instance_.recordings.back().graph.get();
  }

  void compute_on_host(const Stretch::Task& task) {
    const Plan& plan = model_.plan();
    const Step& step = *task.step;
    std::vector<SharedElements> held;
    std::vector<const Tensor*> inputs;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const BufferId buffer = step.inputs[i].buffer;
      const HostView* fixed = model_.is_fixed(buffer) ? model_.fixed(buffer).host : nullptr;
      if (fixed != nullptr && fixed->tensor != nullptr) {
        held.push_back(Elements::of(*fixed));
      } else {
        Elements& elements = *held.emplace_back(std::make_shared<Elements>());
        elements.dtype = plan.buffers[buffer].dtype;
        elements.count = sizes_.element_count(plan.buffers[buffer].shape);
        elements.address = address_of(task.operands[i]);
      }
      inputs.push_back(&device_.on_host(*held.back()));
    }
    std::vector<Tensor> results =
        naming_step(plan, step, [&] { return run_host_step(model_, step, sizes_, inputs); });
    for (size_t i = 0; i < results.size(); ++i) {
      device_.upload(address_of(task.output(i)), std::make_shared<Tensor>(std::move(results[i])));
    }
  }

  const Model& model_;
  DeviceState& device_;
  const Stretch& stretch_;
  Instance& instance_;
  const Sizes& sizes_;
  const std::vector<DeviceAddress>& addresses_;
  std::optional<CheckedArena> checked_;
};

Replayer::Replayer(const Model& model, DeviceState& device)
    : model_(model), device_(device), instances_(model.timetable().stretches.size()) {}

Replayer::~Replayer() {
  if (!device_.has_device()) return;
  device_.pool().release(arena_);
  device_.pool().release(workspace_);
}

Instance& Replayer::instance_for(size_t stretch, const std::vector<int64_t>& key,
                                 const Sizes& sizes) {
  std::list<Instance>& known = instances_[stretch];
  auto found = std::ranges::find(known, key, &Instance::key);
  if (found == known.end()) {
    if (known.size() < most_instances) known.emplace_back();
    found = std::prev(known.end());
    try {
      found->key = key;
      prepare_instance(model_, model_.timetable().stretches[stretch], sizes, device_.queue(),
                       *found);
    } catch (...) {
      known.pop_back();
      throw;
    }
    ++counters_.prepared;
  }
  known.splice(known.begin(), known, found);
  return known.front();
}

void Replayer::enqueue(const Stretch& stretch, Instance& instance, const Sizes& sizes,
                       std::vector<DeviceAddress>& addresses) {
  if (instance.actions.empty()) return;
  if (!device_.queue().checks_accesses()) {
    device_.pool().grow(arena_, instance.arena_bytes);
    device_.pool().grow(workspace_, instance.workspace_bytes);
    device_.pool().counters().reuses += instance.reuses;
  }
  addresses.push_back(arena_.address);
  addresses.push_back(workspace_.address);

  Pass pass(*this, stretch, instance, sizes, addresses);
  // Sizes that come only once, as when a cache grows, are not worth a graph.
  const bool repeats = std::exchange(instance.has_run, true);
  CommandGraph* graph = repeats && instance.can_record ? pass.graph() : nullptr;
  const auto watch_flags = [&] {
    for (size_t i = 0; i < stretch.faults.size(); ++i) {
      device_.watch_flag(stretch.faults[i], instance.fault_sizes[i]);
    }
  };
  // Before, for a step on the host that fails, and after, since such a step looks at the flags.
  watch_flags();
  if (graph != nullptr) {
    graph->launch();
    ++counters_.graph_launches;
  } else {
    try {
      pass.enqueue_each();
    } catch (...) {
      watch_flags();
      throw;
    }
    watch_flags();
  }
  counters_.launches += instance.launches;
  counters_.host_steps += instance.host_steps;
}

}  // namespace graphc

#include "frontend/legacy/variables.h"

namespace graphc::legacy {

VariableIndex::VariableIndex(const std::vector<LegacyBlock>& blocks) : blocks_(blocks) {
  for (const LegacyBlock& block : blocks) {
    auto& declared = declared_.emplace_back();
    for (const Variable& variable : block.variables) declared.emplace(variable.name, &variable);
    for (const LegacyOp& op : block.ops) note_uses(op);
  }
}

void VariableIndex::note_uses(const LegacyOp& op) {
  for (const Slot& slot : op.inputs) {
    const bool only_lists = op.type == "while" || (op.sub_block && slot.name == "Input");
    if (!only_lists) read_.insert(slot.variables.begin(), slot.variables.end());
    if (op.type == "select_input" && slot.name == "X" && slot.variables.size() == 2) {
      false_sides_.emplace(slot.variables[1], slot.variables[0]);
    }
  }
  for (const Slot& slot : op.outputs) written_.insert(slot.variables.begin(), slot.variables.end());
}

const Variable* VariableIndex::find(int block, std::string_view name) const {
  for (; block >= 0; block = blocks_[block].parent) {
    const auto found = declared_[block].find(name);
    if (found != declared_[block].end()) return found->second;
  }
  return nullptr;
}

std::vector<std::string_view> VariableIndex::changed_by(const LegacyOp& owner) const {
  const int block = *owner.sub_block;
  std::unordered_set<std::string_view> exported;
  if (const Slot* slot = find_slot(owner.outputs, "Out")) {
    exported.insert(slot->variables.begin(), slot->variables.end());
  }

  std::vector<std::string_view> changed;
  std::unordered_set<std::string_view> seen = {""};
  const auto note = [&](std::string_view name) {
    const auto own = declared_[block].find(name);
    const bool is_local =
        own != declared_[block].end() && !own->second->is_weight && !exported.contains(name);
    if (!is_local && seen.insert(name).second) changed.push_back(name);
  };
  for (const LegacyOp& op : blocks_[block].ops) {
    if (op.sub_block) {
      for (const std::string_view name : changed_by(op)) note(name);
    } else if (!is_self_assignment(op)) {
      for (const Slot& slot : op.outputs) {
        for (const std::string& name : slot.variables) note(name);
      }
    }
  }
  return changed;
}

std::string_view VariableIndex::false_side_of(std::string_view name) const {
  const auto found = false_sides_.find(name);
  return found == false_sides_.end() ? std::string_view() : found->second;
}

bool is_self_assignment(const LegacyOp& op) {
  return op.type == "assign" && op.inputs.size() == 1 && op.outputs.size() == 1 &&
         op.inputs[0].variables == op.outputs[0].variables;
}

ValueId Bindings::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? no_value : found->second;
}

void Bindings::set(std::string_view name, ValueId value) {
  history_.push_back({name, was_set(name) ? std::optional(find(name)) : std::nullopt});
  values_[name] = value;
}

void Bindings::roll_back(size_t checkpoint) {
  for (; history_.size() > checkpoint; history_.pop_back()) {
    const Change& change = history_.back();
    if (change.earlier) {
      values_[change.name] = *change.earlier;
    } else {
      values_.erase(change.name);
    }
  }
}

}  // namespace graphc::legacy

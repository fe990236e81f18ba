#include "ops/lowering/program_facts.h"

#include <algorithm>

#include "ops/lowering/list_families.h"

namespace graphc {
namespace {

constexpr int32_t no_source = -1;

class FactFinder {
public:
  FactFinder(const Program& program, const OpTable& table)
      : table_(table),
        producer_(program.types.size(), no_source),
        op_counts_(program.source_ops.size()),
        has_library_op_(program.source_ops.size()) {
    facts_.is_used.resize(program.types.size());
    facts_.is_internal.resize(program.types.size());
    facts_.is_control_flow.resize(program.source_ops.size());
    facts_.wraps_library_op.resize(program.source_ops.size());
    visit(program.body);
    facts_.is_operand = facts_.is_used;
    facts_.list_families = find_list_families(program);
    for (const NamedValue& output : program.outputs) use(output.value, no_source);
    for (const NamedValue& update : program.updates) use(update.value, no_source);
    for (auto op = unpackings_.rbegin(); op != unpackings_.rend(); ++op) {
      if (facts_.uses_a_result(**op)) use_operands(**op);
    }
  }

  ProgramFacts take_facts() { return std::move(facts_); }

private:
  void use(ValueId value, int32_t source) {
    if (value == no_value) return;
    const bool stays_inside = source != no_source && producer_[value] == source;
    facts_.is_internal[value] =
        stays_inside && (facts_.is_internal[value] || !facts_.is_used[value]);
    facts_.is_used[value] = true;
  }

  void use_operands(const Op& op) {
    for (const ValueId value : op.operands) use(value, op.source);
  }

  void visit(const OpBlock& block) {
    for (const Op& op : block.ops) visit(op);
    for (const ValueId value : block.yields) use(value, no_source);
  }

  void visit(const Op& op) {
    // Paddle unpacks every tuple that an op gives, wanted or not.
    if (op.name == "builtin.split") {
      unpackings_.push_back(&op);
    } else {
      use_operands(op);
    }
    for (const ValueId value : op.results) {
      if (value != no_value) producer_[value] = op.source;
    }
    for (const OpBlock& block : op.blocks) visit(block);

    if (op.name == "if" || op.name == "while" || op.name == "pylayer") {
      facts_.is_control_flow[op.source] = true;
    }
    if (const auto forward = forward_name(op.name); !forward.empty()) {
      facts_.differentiated.emplace(forward);
    }
    const OpRow* row = table_.find(op.name);
    if (row != nullptr && row->op_class == OpClass::library) has_library_op_[op.source] = true;
    facts_.wraps_library_op[op.source] = ++op_counts_[op.source] > 1 && has_library_op_[op.source];
  }

  const OpTable& table_;
  ProgramFacts facts_;
  std::vector<int32_t> producer_;
  std::vector<const Op*> unpackings_;
  std::vector<int> op_counts_;
  std::vector<bool> has_library_op_;
};

void collect_free_values(const Op& op, std::set<ValueId>& defined, std::set<ValueId>& free) {
  const auto use = [&](const std::vector<ValueId>& values) {
    for (const ValueId value : values) {
      if (!defined.contains(value)) free.insert(value);
    }
  };
  for (const OpBlock& block : op.blocks) {
    defined.insert(block.arguments.begin(), block.arguments.end());
    for (const Op& inner : block.ops) {
      use(inner.operands);
      collect_free_values(inner, defined, free);
      defined.insert(inner.results.begin(), inner.results.end());
    }
    use(block.yields);
  }
}

}  // namespace

std::set<ValueId> free_values(const Op& op) {
  std::set<ValueId> defined;
  std::set<ValueId> free;
  collect_free_values(op, defined, free);
  return free;
}

bool ProgramFacts::uses_a_result(const Op& op) const {
  return std::any_of(op.results.begin(), op.results.end(),
                     [&](ValueId result) { return result != no_value && is_used[result]; });
}

ProgramFacts find_facts(const Program& program, const OpTable& table) {
  return FactFinder(program, table).take_facts();
}

std::string_view without_in_place_mark(std::string_view name) {
  return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

std::string_view forward_name(std::string_view name) {
  constexpr std::string_view suffix = "_grad";
  name = without_in_place_mark(name);
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : "";
}

}  // namespace graphc

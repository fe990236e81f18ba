#include "ops/lowering/list_families.h"

#include <set>
#include <utility>
#include <vector>

namespace graphc {
namespace {

class FamilyFinder {
public:
  explicit FamilyFinder(const Program& program) {
    for (ValueId value = 0; value < std::ssize(program.types); ++value) {
      if (program.types[value].kind == ValueType::Kind::list) parents_[value] = value;
    }
    if (!parents_.empty()) visit(program.body);
    for (const auto* values :
         {&program.inputs, &program.parameters, &program.outputs, &program.updates}) {
      for (const NamedValue& named : *values) {
        if (parents_.contains(named.value)) escaping_.insert(root_of(named.value));
      }
    }
  }

  std::map<ValueId, ValueId> families() {
    std::map<ValueId, ValueId> found;
    for (const auto& entry : parents_) {
      const ValueId root = root_of(entry.first);
      if (!escaping_.contains(root)) found[entry.first] = root;
    }
    return found;
  }

private:
  ValueId root_of(ValueId value) {
    ValueId root = value;
    while (parents_[root] != root) root = parents_[root];
    while (value != root) value = std::exchange(parents_[value], root);
    return root;
  }

  void unite(ValueId a, ValueId b) {
    if (!parents_.contains(a) || !parents_.contains(b)) return;
    const ValueId kept = root_of(a);
    parents_[root_of(b)] = kept;
  }

  /// Pairs them from the end, since a loop's operands and yields start with its condition.
  void unite_each(const std::vector<ValueId>& a, const std::vector<ValueId>& b) {
    for (size_t i = 1; i <= a.size() && i <= b.size(); ++i) unite(a[a.size() - i], b[b.size() - i]);
  }

  void visit(const OpBlock& block) {
    for (const Op& op : block.ops) {
      if (op.blocks.empty() && !op.operands.empty()) {
        for (const ValueId result : op.results) unite(op.operands[0], result);
      }
      if (op.name == "while") unite_each(op.operands, op.results);
      for (const OpBlock& nested : op.blocks) {
        unite_each(op.operands, nested.arguments);
        unite_each(nested.yields, op.results);
        visit(nested);
      }
    }
  }

  std::map<ValueId, ValueId> parents_;
  std::set<ValueId> escaping_;
};

}  // namespace

std::map<ValueId, ValueId> find_list_families(const Program& program) {
  return FamilyFinder(program).families();
}

}  // namespace graphc

#include "frontend/implicit_outputs.h"

#include <algorithm>

namespace graphc {
namespace {

void mark(const std::vector<ValueId>& values, std::vector<bool>& used) {
  for (const ValueId value : values) {
    if (value != no_value) used[value] = true;
  }
}

void mark_uses(const OpBlock& block, std::vector<bool>& used) {
  mark(block.yields, used);
  for (const Op& op : block.ops) {
    // The backward pass starts from ones in the shape of the loss, and does not read its value.
    const bool reads_only_shape = op.name == "full_like" && !op.operands.empty();
    mark({op.operands.begin() + (reads_only_shape ? 1 : 0), op.operands.end()}, used);
    for (const OpBlock& nested : op.blocks) mark_uses(nested, used);
  }
}

bool has_no_by_products(const Op& op) {
  return op.name.ends_with("_grad") || op.name == "builtin.split" || !op.blocks.empty();
}

}  // namespace

std::vector<ValueId> implicit_outputs(const Program& program) {
  std::vector<bool> used(program.types.size(), false);
  mark_uses(program.body, used);
  for (const NamedValue& update : program.updates) used[update.value] = true;

  std::vector<ValueId> outputs;
  const auto is_used = [&](ValueId value) { return value != no_value && used[value]; };
  for (const Op& op : program.body.ops) {
    if (op.operands.empty() || op.name.ends_with('_')) continue;
    if (!has_no_by_products(op) && std::any_of(op.results.begin(), op.results.end(), is_used)) {
      continue;
    }
    for (const ValueId result : op.results) {
      if (result == no_value || used[result]) continue;
      if (program.types[result].kind == ValueType::Kind::tensor) outputs.push_back(result);
      if (!has_no_by_products(op)) break;
    }
  }
  return outputs;
}

}  // namespace graphc

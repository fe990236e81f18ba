#include <algorithm>
#include <unordered_set>

#include "frontend/legacy/block_translator.h"
#include "support/error.h"

namespace graphc::legacy {
namespace {

using Names = std::vector<std::string_view>;

/// Stands in for a variable that holds nothing yet, on a path where nothing reads it.
ValueId placeholder(OpWriter writer, const ValueType& type) {
  if (type.kind != ValueType::Kind::tensor) return writer.emit("create_array", {}, {}, type);
  Ints dims = type.dims;
  std::replace(dims.begin(), dims.end(), int64_t{-1}, int64_t{0});
  return writer.full(dims, 0.0, type.dtype);
}

bool holds_one_element(const ValueType& type) {
  return type.kind == ValueType::Kind::tensor && (type.dims.empty() || type.dims == Ints{1});
}

/// Legacy variables mix the shapes [] and [1] freely, but an SSA value has one rank.
ValueId with_rank_of(OpWriter writer, ValueId value, ValueId model) {
  if (writer.rank(value) == writer.rank(model) || !holds_one_element(writer.type(value)) ||
      !holds_one_element(writer.type(model))) {
    return value;
  }
  return writer.reshape(value, writer.dims(model));
}

bool uses(const OpBlock& block, ValueId value) {
  const auto lists = [&](const std::vector<ValueId>& values) {
    return std::find(values.begin(), values.end(), value) != values.end();
  };
  return lists(block.yields) || std::any_of(block.ops.begin(), block.ops.end(), [&](const Op& op) {
           return lists(op.operands) ||
                  std::any_of(op.blocks.begin(), op.blocks.end(),
                              [&](const OpBlock& nested) { return uses(nested, value); });
         });
}

std::string_view only_variable(const std::vector<Slot>& slots, std::string_view name) {
  const Slot* slot = find_slot(slots, name);
  return slot != nullptr && slot->variables.size() == 1 ? slot->variables[0] : std::string_view();
}

/// Paddle spells if-else as a block, a negation of its condition, and a block on that negation.
bool has_else_arm(std::span<const LegacyOp> ops) {
  return ops.size() >= 3 && ops[1].type == "logical_not" && ops[2].type == ops[0].type &&
         ops[2].sub_block && ops[2].attributes.flag("is_scalar_condition") &&
         only_variable(ops[1].inputs, "X") == only_variable(ops[0].inputs, "Cond") &&
         only_variable(ops[1].outputs, "Out") == only_variable(ops[2].inputs, "Cond") &&
         only_variable(ops[1].outputs, "Out") != only_variable(ops[0].inputs, "Cond");
}

}  // namespace

bool BlockTranslator::matters_later(std::string_view name, Scope scope) const {
  return variables_.find(scope.index, name) != nullptr &&
         (variables_.is_read(name) || builder_.has_parameter(std::string(name)));
}

size_t BlockTranslator::translate_conditional(std::span<const LegacyOp> ops, Scope scope) {
  const ValueId condition = read_slot(ops[0], "Cond", scope);
  const Names changed = variables_.changed_by(ops[0]);
  const bool keeps_condition =
      std::count(changed.begin(), changed.end(), only_variable(ops[0].inputs, "Cond")) == 0;
  const LegacyOp* otherwise = has_else_arm(ops) && keeps_condition ? &ops[2] : nullptr;
  if (otherwise != nullptr) translate_by_rule(ops[1], scope);

  const std::vector<BranchResult> results = branch_results(ops[0], otherwise, scope);
  Names if_true;
  Names if_false;
  for (const BranchResult& result : results) {
    if_true.push_back(result.if_true);
    if_false.push_back(result.if_false);
  }
  const int32_t source = add_source(ops[0], "if");
  Op branch{"if", {condition}};
  branch.blocks.push_back(translate_arm(&ops[0], if_true, source, scope));
  branch.blocks.push_back(translate_arm(otherwise, if_false, source, scope));
  for (size_t i = 0; i < results.size(); ++i) {
    ValueId& second = branch.blocks[1].yields[i];
    second =
        with_rank_of({builder_, branch.blocks[1].ops, source}, second, branch.blocks[0].yields[i]);
    branch.results.push_back(builder_.add_value(declared_type(if_true[i], scope)));
    write(if_true[i], branch.results[i]);
    write(if_false[i], branch.results[i]);
  }
  OpWriter(builder_, scope.out.ops, source).append(std::move(branch));
  return otherwise != nullptr ? 3 : 1;
}

/// The two sides of a `select_input` are one result. Each is valid only after its own arm, so both
/// can hold that result afterwards, and the selection then has nothing to choose.
std::vector<BlockTranslator::BranchResult> BlockTranslator::branch_results(const LegacyOp& if_true,
                                                                           const LegacyOp* if_false,
                                                                           Scope scope) const {
  const Names first = variables_.changed_by(if_true);
  const Names second = if_false != nullptr ? variables_.changed_by(*if_false) : Names();
  const std::unordered_set<std::string_view> in_first(first.begin(), first.end());
  std::unordered_set<std::string_view> unplaced(second.begin(), second.end());

  std::vector<BranchResult> results;
  for (const std::string_view name : first) {
    const bool in_both = unplaced.erase(name) > 0;
    if (!matters_later(name, scope)) continue;
    const std::string_view other = variables_.false_side_of(name);
    const bool pairs = !in_both && unplaced.contains(other) && !in_first.contains(other) &&
                       !bindings_.was_set(name) && !bindings_.was_set(other) &&
                       declared_type(name, scope).dtype == declared_type(other, scope).dtype;
    if (pairs) unplaced.erase(other);
    results.push_back({name, pairs ? other : name});
  }
  for (const std::string_view name : second) {
    if (unplaced.contains(name) && matters_later(name, scope)) results.push_back({name, name});
  }
  return results;
}

OpBlock BlockTranslator::translate_arm(const LegacyOp* owner, const Names& yielded, int32_t source,
                                       Scope scope) {
  const size_t checkpoint = bindings_.checkpoint();
  OpBlock arm;
  if (owner != nullptr) translate_block({*owner->sub_block, arm});
  for (const std::string_view name : yielded) {
    const ValueId value = bindings_.find(name);
    arm.yields.push_back(
        value != no_value ? value
                          : placeholder({builder_, arm.ops, source}, declared_type(name, scope)));
  }
  bindings_.roll_back(checkpoint);
  return arm;
}

/// Gives the choice that the mask numbers, through a chain of `if`s.
void BlockTranslator::translate_select(const LegacyOp& op, Scope scope) {
  const Slot* choices = find_slot(op.inputs, "X");
  const std::string_view result = only_variable(op.outputs, "Out");
  if (choices == nullptr || result.empty()) throw InputError("it needs choices and one output");
  const ValueId mask = read_slot(op, "Mask", scope);
  const int32_t source = add_source(op, "if");
  OpWriter writer(builder_, scope.out.ops, source);

  std::vector<ValueId> values;
  for (const std::string& name : choices->variables) values.push_back(read(name, scope));
  const auto is_unlike_first = [&](ValueId value) {
    return value == no_value || writer.dtype(value) != writer.dtype(values[0]);
  };
  if (std::any_of(values.begin(), values.end(), is_unlike_first)) {
    return leave_out(op, "its choices differ in dtype", source, scope);
  }

  ValueId chosen = values[0];
  for (size_t index = 1; index < values.size(); ++index) {
    if (values[index] == values[0] && chosen == values[0]) continue;
    const ValueId number = writer.full({}, static_cast<double>(index), writer.dtype(mask));
    Op branch{"if",
              {writer.emit("equal", {mask, number}, {}, hint(DType::boolean, writer.dims(mask)))}};
    branch.blocks = {{{}, {}, {with_rank_of(writer, values[index], chosen)}}, {{}, {}, {chosen}}};
    chosen = writer.new_value(declared_type(result, scope));
    branch.results = {chosen};
    writer.append(std::move(branch));
  }
  write(result, writer.emit("assign", {chosen}));
}

void BlockTranslator::translate_while(const LegacyOp& op, Scope scope) {
  const int32_t source = add_source(op, "while");
  const OpWriter outside(builder_, scope.out.ops, source);
  Names carried = variables_.changed_by(op);
  const std::string_view condition = only_variable(op.inputs, "Condition");
  std::erase_if(carried, [&](std::string_view name) {
    // An enclosing loop may test the same variable, which does not count as reading it.
    return !matters_later(name, scope) && !(name == condition && scope.index != 0);
  });

  Op loop{"while", {read_slot(op, "Condition", scope)}};
  OpBlock& body = loop.blocks.emplace_back();
  const size_t checkpoint = bindings_.checkpoint();
  for (const std::string_view name : carried) {
    const ValueId start = bindings_.find(name);
    loop.operands.push_back(start);
    ValueType type = start != no_value ? outside.type(start) : declared_type(name, scope);
    type.exact = false;
    body.arguments.push_back(builder_.add_value(std::move(type)));
    bindings_.set(name, body.arguments.back());
  }
  translate_block({*op.sub_block, body});
  body.yields.push_back(read_slot(op, "Condition", scope));
  for (size_t i = 0; i < carried.size(); ++i) {
    body.yields.push_back(
        with_rank_of({builder_, body.ops, source}, bindings_.find(carried[i]), body.arguments[i]));
  }
  bindings_.roll_back(checkpoint);

  for (size_t i = 0; i < carried.size(); ++i) {
    ValueType next = outside.type(body.yields[i + 1]);
    next.exact = false;
    ValueId& start = loop.operands[i + 1];
    // A variable that the loop defines starts as nothing, or as a dummy of any type.
    const bool is_dummy =
        start != no_value &&
        (outside.dtype(start) != next.dtype || outside.rank(start) != std::ssize(next.dims)) &&
        !uses(body, body.arguments[i]);
    if (start == no_value || is_dummy) start = placeholder(outside, next);
    if (is_dummy) body.arguments[i] = builder_.add_value(next);
    loop.results.push_back(builder_.add_value(std::move(next)));
    write(carried[i], loop.results[i]);
  }
  OpWriter(outside).append(std::move(loop));
}

}  // namespace graphc::legacy

// The ops on lists, which are Paddle's tensor arrays.

#include <algorithm>

#include "ops/lowering/declared_types.h"
#include "ops/lowering/lowerer.h"
#include "ops/movement/axes.h"

namespace graphc {
namespace {

using namespace movement;

ValueId entry_of(const std::vector<ValueId>& values, size_t index) {
  if (index >= values.size() || values[index] == no_value) {
    throw InputError("an operand or a result is missing");
  }
  return values[index];
}

/// A bound of a slice, as Python takes it.
Dim clamped_bound(const Dim& bound, const Dim& length) {
  const Dim limited = bound.is_constant() ? min(max(bound, -INT32_MAX), INT32_MAX) : bound;
  return min(max(limited + is_negative(limited) * length, 0), length);
}

}  // namespace

bool Lowerer::is_list(ValueId value) const {
  return value != no_value && program_.types[value].kind == ValueType::Kind::list;
}

ListFacts& Lowerer::facts_of_list(ValueId list) {
  const auto family = facts_.list_families.find(list);
  if (family == facts_.list_families.end()) unsupported("a list is an input or an output");
  return lists_[family->second];
}

void Lowerer::note_element(ValueId list, Value element) {
  if (element.dtype() == DType::opaque) unsupported("a list holds a type that graphc lacks");
  // Only the inputs' symbols mean the same in every block and in every attempt at a loop.
  ResultType type = ResultType::of(element.dtype(), element.shape());
  for (std::optional<Dim>& dim : type.dims) {
    std::vector<Symbol> symbols;
    collect_symbols(dim.value_or(0), symbols);
    const auto is_later = [&](Symbol symbol) { return symbol.id >= input_symbol_count_; };
    if (std::ranges::any_of(symbols, is_later)) dim.reset();
  }
  facts_of_list(list).learn(type);
}

Dim Lowerer::list_index(const Op& op, size_t operand, std::string_view attribute) {
  Shape numbers = to_shape(op.attributes.integers(attribute));
  if (operand < op.operands.size()) {
    numbers = builder_.contents(values_.tensor_of(op.operands[operand]));
  }
  require_count(numbers.size(), 1, "index");
  return numbers.front();
}

bool Lowerer::lower_list_op(const Op& op) {
  const auto holds_list = [&](const std::vector<ValueId>& values) {
    return std::ranges::any_of(values, [&](ValueId value) { return is_list(value); });
  };
  if (!op.blocks.empty() || (!holds_list(op.operands) && !holds_list(op.results))) return false;
  const std::string_view name = without_in_place_mark(op.name);
  if (name == "create_array") {
    const ValueId created = entry_of(op.results, 0);
    const DType declared = program_.types[created].dtype;
    const DType dtype = facts_of_list(created).dtype.value_or(declared);
    values_.define(created,
                   TensorList::empty(builder_, dtype == DType::opaque ? DType::f32 : dtype));
    return true;
  }
  if (op.operands.empty() || !is_list(op.operands[0])) unsupported("it does not take a list");

  const ValueId source = op.operands[0];
  if (name == "array_write") note_element(source, values_.tensor_of(entry_of(op.operands, 1)));
  const TensorList list(values_.tensors_of(source), facts_of_list(source));
  const Dim length = list.length();
  const auto declared_rank = [&](size_t result) {
    return static_cast<int>(program_.types[entry_of(op.results, result)].dims.size());
  };
  const auto give = [&](size_t result, const Tensors& tensors) {
    if (result < op.results.size()) values_.define(op.results[result], tensors);
  };
  const auto overwrite = [&](const TensorList& changed) {
    const Environment::Cells cells = values_.cells_of(source);
    for (size_t i = 0; i < cells.size(); ++i) values_.write(cells[i], changed.parts()[i]);
    values_.alias(entry_of(op.results, 0), cells);
  };
  const bool gives_list = !op.results.empty() && is_list(op.results[0]);

  if (name == "array_length") {
    give(0, {reshape(size_value(builder_, length), Shape(std::min(declared_rank(0), 1), 1))});
  } else if (name == "array_write") {
    const Dim index = list_index(op, 2, "i");
    builder_.require_at_least(index, 0);
    builder_.require_at_least(length, index);
    overwrite(list.spliced(index, min(index + 1, length), {values_.tensor_of(op.operands[1])}));
  } else if (name == "array_read" || name == "slice_array_dense" ||
             (name == "slice" && !gives_list)) {
    const Dim index = checked_position(builder_, list_index(op, 1, "starts"), length);
    give(0, {list.read(index, declared_rank(0))});
  } else if (name == "array_pop") {
    const Dim index = checked_position(builder_, list_index(op, 1, "index"), length);
    give(1, {list.read(index, declared_rank(1))});
    overwrite(list.spliced(index, index + 1, {}));
  } else if (name == "slice_array" || name == "slice") {
    const Dim first = clamped_bound(list_index(op, 1, "starts"), length);
    const Dim end = clamped_bound(list_index(op, 2, "ends"), length);
    give(0, list.between(first, max(first, end)).parts());
  } else if ((name == "assign_array" || name == "assign") && gives_list) {
    give(0, list.parts());
  } else if (name == "array_to_tensor") {
    const int64_t axis = op.attributes.integer("axis", 0);
    const bool stacks = op.attributes.flag("use_stack");
    const Value whole =
        stacks ? list.stacked(axis, declared_rank(0)) : list.concatenated(axis, declared_rank(0));
    give(0, {whole});
    give(1, {cast(list.extents(normalize_axis(axis, whole.rank())), DType::i32)});
  } else {
    unsupported("graphc does not know this op on lists");
  }
  return true;
}

}  // namespace graphc

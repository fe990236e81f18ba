#include "check/reference/error_bound.h"

#include <algorithm>
#include <cfloat>
#include <utility>

#include "check/reference/indexing.h"
#include "check/reference/primitives.h"
#include "check/reference/product.h"

namespace graphc::reference {
namespace {

/// Radii move with their values. An element whose index is in doubt could be anything.
Array bound_movement(const SizedNode& sized, const std::vector<Bounded>& operands) {
  const bool is_gather = sized.node->prim == Prim::gather;
  std::vector<Array> moved;
  for (const Bounded& operand : operands) {
    moved.push_back(is_gather && !moved.empty() ? operand.value : operand.radius);
  }
  Array radius = move_elements(sized, moved);
  for (size_t k = 1; is_gather && k < operands.size(); ++k) {
    Cursor doubt(operands[k].radius);
    for (int64_t i = 0, count = radius.count(); i < count; ++i) {
      if (doubt.next().real != 0) radius.cells[i].real = unbounded;
    }
  }
  return radius;
}

bool is_all_zero(const Array& radius) {
  Cursor cursor(radius);
  for (int64_t left = radius.count(); left > 0; --left) {
    if (cursor.next().real != 0) return false;
  }
  return true;
}

}  // namespace

Bounded Bounded::exactly(Array value) {
  Array radius = Array::filled(DType::f64, value.dims, real_cell(0));
  return {std::move(value), std::move(radius), true};
}

double unit_roundoff(DType dtype) {
  switch (dtype) {
    case DType::f16: return 0x1p-11;
    case DType::bf16: return 0x1p-8;
    case DType::f32: return 0x1p-24;
    default: return 0x1p-53;
  }
}

double smallest_normal(DType dtype) {
  return dtype == DType::f64 ? DBL_MIN : dtype == DType::f16 ? 0x1p-14 : FLT_MIN;
}

Bounded evaluate_bounded(const SizedNode& sized, const std::vector<Bounded>& operands,
                         const Accuracy& accuracy) {
  const Node& node = *sized.node;
  if (node.prim == Prim::copy) return operands[0];
  if (is_product(node.prim)) return multiply(sized, operands[0], operands[1], true);
  if (is_indexing(node.prim)) return bound_indexing(sized, operands);
  std::vector<Array> values;
  values.reserve(operands.size());
  for (const Bounded& operand : operands) values.push_back(operand.value);
  Array value = evaluate_node(sized, values);

  const Family family = family_of(node.prim);
  const bool operands_are_exact = std::all_of(
      operands.begin(), operands.end(), [](const Bounded& operand) { return operand.is_exact; });
  const bool may_round = is_float(node.dtype) || (!values.empty() && is_float(values[0].dtype));
  if (family == Family::generator ||
      (operands_are_exact && (family == Family::movement || !may_round))) {
    return Bounded::exactly(std::move(value));
  }
  if (family == Family::movement) return {std::move(value), bound_movement(sized, operands)};

  Array radius = family == Family::elementwise ? bound_elementwise(node, operands, value, accuracy)
                                               : bound_reduction_or_scan(node, operands[0], value);
  if (is_all_zero(radius)) return Bounded::exactly(std::move(value));
  return {std::move(value), std::move(radius)};
}

}  // namespace graphc::reference

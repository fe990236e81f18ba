#include "check/reference/indexing.h"

#include <algorithm>
#include <cmath>

namespace graphc::reference {
namespace {

Doubted searched(const SizedNode& sized, int64_t length, int64_t position,
                 const OperandReader& read) {
  const int64_t row_start = position / sized.shape[1] * length;
  auto [wanted, doubt] = read(1, position);
  int64_t below = 0;
  for (int64_t span = length; span > 0; span /= 2) {
    const auto [found, radius] = read(0, row_start + below + span / 2);
    if (found.integer < wanted.integer) below += span - span / 2;
    doubt += radius;
  }
  return {integer_cell(below), doubt > 0 ? unbounded : 0};
}

/// The order is fixed, so only what is inherited is in doubt.
double radius_of_combined(const ScalarOp& op, const Doubted& a, const Doubted& b, Cell value) {
  const double inherited = a.second + b.second;
  if (op.prim == Prim::max || op.prim == Prim::min) {
    const bool is_zero = is_float(op.result) && value.real == 0;
    return std::max({a.second, b.second, is_zero ? either_sign : 0});
  }
  if (inherited == 0) return 0;
  if (!is_float(op.result)) return unbounded;
  const double spread = op.prim == Prim::add ? inherited
                                             : (std::fabs(a.first.real) + a.second) * b.second +
                                                   std::fabs(b.first.real) * a.second;
  const double radius = spread + 4 * unit_roundoff(op.result) * (std::fabs(value.real) + spread) +
                        smallest_normal(op.result);
  return std::isfinite(radius) ? radius : unbounded;
}

Doubted scattered(const SizedNode& sized, int64_t length, int64_t position,
                  const OperandReader& read) {
  const Node& node = *sized.node;
  const int64_t layers = sized.shape[1];
  const int64_t width = sized.shape[2];
  const int64_t layer = position / width;
  const Doubted first = layer % layers == 0 ? Doubted{integer_cell(0), 0} : read(2, layer - 1);
  const Doubted end = read(2, layer);
  Doubted total = read(0, position);
  for (int64_t step = std::max<int64_t>(first.first.integer, 0);
       step < std::min(end.first.integer, length); ++step) {
    const Doubted item = read(1, (layer / layers * length + step) * width + position % width);
    if (node.prim == Prim::scatter_last) {
      total = item;
      continue;
    }
    const ScalarOp op{combiner_of(node.prim), node.dtype, node.dtype};
    const Cell value = compute(op, {total.first, item.first, Cell{}});
    total = {value, radius_of_combined(op, total, item, value)};
  }
  if (first.second > 0 || end.second > 0) total.second = unbounded;
  return total;
}

Doubted faulted(int64_t length, const OperandReader& read) {
  Doubted flag{integer_cell(0), 0};
  for (int64_t i = 0; i < length; ++i) {
    const auto [index, radius] = read(0, i);
    if (index.integer < 0 || index.integer >= read(1, i).first.integer) {
      flag.first = integer_cell(1);
      if (radius == 0) return {flag.first, 0};
    }
    if (radius > 0) flag.second = 1;
  }
  return flag;
}

Bounded sorted(const SizedNode& sized, const Bounded& operand) {
  const Array keys = operand.value.dense_copy();
  const int64_t length = keys.dims[1];
  const int64_t count = sized.shape[1];
  Array result = Array::allocate(DType::i64, sized.shape);
  for (int64_t row = 0; count > 0 && row < sized.shape[0]; ++row) {
    Cell* const first = &keys.cells[row * length];
    std::sort(first, first + length, [](Cell a, Cell b) { return a.integer < b.integer; });
    std::copy_n(first, count, &result.cells[row * count]);
  }
  if (operand.is_exact) return Bounded::exactly(std::move(result));
  Array radius = Array::allocate(DType::f64, sized.shape);
  Cursor doubts(operand.radius);
  for (int64_t row = 0; count > 0 && row < sized.shape[0]; ++row) {
    double widest = 0;
    for (int64_t i = 0; i < length; ++i) widest = std::max(widest, doubts.next().real);
    std::fill_n(&radius.cells[row * count], count, real_cell(widest));
  }
  return {std::move(result), std::move(radius)};
}

/// Leaves the radius out unless it is wanted.
Bounded compute_all(const SizedNode& sized, std::vector<Bounded> operands, bool wants_radius) {
  const Node& node = *sized.node;
  if (node.prim == Prim::sort) return sorted(sized, operands[0]);
  const auto make_dense = [](Array& array) {
    if (!array.is_dense()) array = array.dense_copy();
  };
  for (Bounded& operand : operands) {
    make_dense(operand.value);
    if (!operand.is_exact) make_dense(operand.radius);
  }
  const OperandReader read = [&](size_t k, int64_t position) -> Doubted {
    const auto& [value, radius, is_exact] = operands[k];
    return {value.cells[value.offset + position],
            is_exact ? 0 : radius.cells[radius.offset + position].real};
  };
  const int64_t length = indexed_length(node.prim, operands[0].value.dims, operands[1].value.dims);
  Bounded result{Array::allocate(node.dtype, sized.shape), {}, true};
  if (wants_radius) result.radius = Array::allocate(DType::f64, sized.shape);
  for (int64_t i = 0, count = result.value.count(); i < count; ++i) {
    const auto [value, radius] = indexed_element(sized, length, i, read);
    result.value.cells[i] = value;
    if (wants_radius) result.radius.cells[i].real = radius;
    result.is_exact = result.is_exact && radius == 0;
  }
  return result;
}

}  // namespace

int64_t indexed_length(Prim prim, const std::vector<int64_t>& first,
                       const std::vector<int64_t>& second) {
  if (prim == Prim::fault) return product_of(first);
  return prim == Prim::search ? first[1] : second[1];
}

Doubted indexed_element(const SizedNode& sized, int64_t length, int64_t position,
                        const OperandReader& read) {
  const Prim prim = sized.node->prim;
  if (prim == Prim::fault) return faulted(length, read);
  return (prim == Prim::search ? searched : scattered)(sized, length, position, read);
}

Array evaluate_indexing(const SizedNode& sized, const std::vector<Array>& operands) {
  std::vector<Bounded> exact;
  exact.reserve(operands.size());
  for (const Array& operand : operands) exact.push_back({operand, {}, true});
  return compute_all(sized, std::move(exact), false).value;
}

Bounded bound_indexing(const SizedNode& sized, const std::vector<Bounded>& operands) {
  return compute_all(sized, operands, true);
}

}  // namespace graphc::reference

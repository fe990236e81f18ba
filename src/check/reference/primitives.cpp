#include "check/reference/primitives.h"

#include <limits>

#include "check/reference/indexing.h"
#include "check/reference/product.h"
#include "check/reference/scalar.h"
#include "support/error.h"

namespace graphc::reference {
namespace {

using Dims = std::vector<int64_t>;

Array generate(const SizedNode& sized) {
  const Node& node = *sized.node;
  if (node.prim != Prim::iota) return Array::filled(node.dtype, sized.shape, uniform_value(sized));
  const int64_t axis = node.ints[0];
  Array iota = Array::allocate(node.dtype, {sized.shape[axis]});
  for (int64_t i = 0; i < sized.shape[axis]; ++i) iota.cells[i].integer = i;
  iota.dims = sized.shape;
  iota.strides.assign(sized.shape.size(), 0);
  iota.strides[axis] = 1;
  return iota;
}

/// An axis along which no operand varies is computed once and broadcast.
Array map_elements(const SizedNode& sized, std::vector<Array> operands) {
  Dims varying(sized.shape.size(), 1);
  for (const Array& operand : operands) {
    for (size_t axis = 0; axis < varying.size(); ++axis) {
      if (operand.strides[axis] != 0 || sized.shape[axis] == 0) varying[axis] = sized.shape[axis];
    }
  }
  std::vector<Cursor> cursors;
  for (Array& operand : operands) {
    operand.dims = varying;
    cursors.emplace_back(operand);
  }

  const ScalarOp op{sized.node->prim, operands.back().dtype, sized.node->dtype};
  Array result = Array::allocate(op.result, varying);
  Operands cells{};
  for (int64_t i = 0, count = result.count(); i < count; ++i) {
    for (size_t k = 0; k < cursors.size(); ++k) cells[k] = cursors[k].next();
    result.cells[i] = compute(op, cells);
  }

  for (size_t axis = 0; axis < varying.size(); ++axis) {
    if (varying[axis] != sized.shape[axis]) result.strides[axis] = 0;
  }
  result.dims = sized.shape;
  return result;
}

int64_t highest_integer(DType dtype) {
  if (dtype == DType::boolean) return 1;
  if (dtype == DType::u8) return UINT8_MAX;
  return INT64_MAX >> (64 - 8 * dtype_size(dtype));
}

/// Repeats a binary primitive. Floats stay in double until a result is taken, and their sums in
/// long double, so that float64 too is summed more precisely than a kernel does it.
class Accumulator {
public:
  Accumulator(Prim combiner, DType dtype)
      : op_{combiner, is_float(dtype) ? DType::f64 : dtype, is_float(dtype) ? DType::f64 : dtype},
        dtype_(dtype),
        total_(identity()) {}

  void add(Cell cell) {
    if (sums_reals()) {
      sum_ += cell.real;
    } else {
      total_ = compute(op_, {total_, cell, Cell{}});
    }
  }
  Cell result() const {
    if (!is_float(dtype_)) return total_;
    return real_cell(round_to(dtype_, sums_reals() ? static_cast<double>(sum_) : total_.real));
  }

private:
  bool sums_reals() const { return op_.prim == Prim::add && is_float(dtype_); }

  Cell identity() const {
    if (op_.prim == Prim::add || op_.prim == Prim::mul) {
      const int neutral = op_.prim == Prim::add ? 0 : 1;
      return is_float(dtype_) ? real_cell(neutral) : integer_cell(neutral);
    }
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (is_float(dtype_)) return real_cell(op_.prim == Prim::min ? infinity : -infinity);
    if (op_.prim == Prim::min) return integer_cell(highest_integer(dtype_));
    const bool is_unsigned = dtype_ == DType::boolean || dtype_ == DType::u8;
    return integer_cell(is_unsigned ? 0 : -highest_integer(dtype_) - 1);
  }

  ScalarOp op_;
  DType dtype_;
  Cell total_;
  long double sum_ = 0;
};

Array reduce(const SizedNode& sized, const Array& operand) {
  const Node& node = *sized.node;
  int64_t length = 1;
  for (const int64_t axis : node.ints) length *= operand.dims[axis];
  Array result = Array::allocate(node.dtype, sized.shape);
  Cursor cursor(operand.with_axes_last(node.ints));
  const Accumulator empty(combiner_of(node.prim), node.dtype);
  for (int64_t row = 0, rows = result.count(); row < rows; ++row) {
    Accumulator accumulator = empty;
    for (int64_t i = 0; i < length; ++i) accumulator.add(cursor.next());
    result.cells[row] = accumulator.result();
  }
  return result;
}

Array scan(const SizedNode& sized, const Array& operand) {
  const Node& node = *sized.node;
  const int64_t length = sized.shape[node.ints[0]];
  Array result = Array::allocate(node.dtype, sized.shape);
  Cursor source(operand.with_axes_last(node.ints));
  Cursor destination(result.with_axes_last(node.ints));
  for (int64_t left = result.count(); left > 0; left -= length) {
    Accumulator accumulator(combiner_of(node.prim), node.dtype);
    for (int64_t i = 0; i < length; ++i) {
      accumulator.add(source.next());
      destination.next() = accumulator.result();
    }
  }
  return result;
}

}  // namespace

Cell uniform_value(const SizedNode& sized) {
  const Node& node = *sized.node;
  if (node.prim == Prim::size) return integer_cell(sized.dims[0]);
  return is_float(node.dtype) ? real_cell(round_to(node.dtype, node.real()))
                              : integer_cell(wrap_to(node.dtype, node.bits));
}

Array evaluate_node(const SizedNode& sized, const std::vector<Array>& operands) {
  const Prim prim = sized.node->prim;
  if (is_product(prim)) {
    return multiply(sized, {operands[0], {}, true}, {operands[1], {}, true}, false).value;
  }
  if (prim == Prim::copy) return operands[0];
  switch (family_of(prim)) {
    case Family::generator: return generate(sized);
    case Family::elementwise: return map_elements(sized, operands);
    case Family::movement: return move_elements(sized, operands);
    case Family::reduction: return reduce(sized, operands[0]);
    case Family::scan: return scan(sized, operands[0]);
    case Family::ordering:
    case Family::scatter:
    case Family::fault: return evaluate_indexing(sized, operands);
    case Family::product:
    case Family::external:
    case Family::step: break;
  }
  throw InputError("a function cannot hold a {}", prim_name(prim));
}

}  // namespace graphc::reference

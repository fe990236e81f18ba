#pragma once

#include <concepts>
#include <vector>

#include "graph/builder.h"

// The primitives' constructors. Each infers its shape, folds constants and simplifies. Every axis
// may be negative. A misfit is an InputError, and one that depends on symbols becomes a constraint.
namespace graphc {

/// The axis counted from the front. Throws InputError if there is no such axis.
int normalize_axis(int64_t axis, int rank);

// Generators.

Value real_constant(Builder& builder, DType dtype, double value, Shape shape = {});
Value integer_constant(Builder& builder, DType dtype, int64_t value, Shape shape = {});
/// An int64 scalar.
Value size_value(Builder& builder, const Dim& dim);
/// An int64 vector.
Value size_vector(Builder& builder, const std::vector<Dim>& dims);
Value iota(Builder& builder, Shape shape, int64_t axis);

// Elementwise. Operands broadcast as in NumPy and must agree in dtype, except that float16 and
// bfloat16 are first widened to float32. The result then stays float32 until it is cast.

/// An operand that may be a plain number, which takes the dtype of the other operands.
class Operand {
public:
  Operand(Value value) : value_(value) {}
  Operand(double number) : real_(number), is_real_(true) {}
  Operand(std::integral auto number) : integer_(static_cast<int64_t>(number)) {}

  Value value() const { return value_; }
  /// The value, or the number as a constant of `dtype`.
  Value as_value(Builder& builder, DType dtype) const;

private:
  Value value_;
  double real_ = 0;
  int64_t integer_ = 0;
  bool is_real_ = false;
};

Value elementwise(Prim prim, const std::vector<Operand>& operands);
Value cast(Value x, DType dtype);
/// float16 and bfloat16 as float32; anything else as it is.
Value widen(Value x);
Value select(Value condition, Operand if_true, Operand if_false);

inline Value unary(Prim prim, Value x) { return elementwise(prim, {x}); }
inline Value binary(Prim prim, Operand a, Operand b) { return elementwise(prim, {a, b}); }
inline Value fma(Operand a, Operand b, Operand c) { return elementwise(Prim::fma, {a, b, c}); }
inline Value maximum(Operand a, Operand b) { return binary(Prim::max, a, b); }
inline Value minimum(Operand a, Operand b) { return binary(Prim::min, a, b); }
inline Value equal(Operand a, Operand b) { return binary(Prim::eq, a, b); }
inline Value not_equal(Operand a, Operand b) { return binary(Prim::ne, a, b); }
inline Value operator-(Value x) { return unary(Prim::neg, x); }
inline Value operator~(Value x) { return unary(Prim::bit_not, x); }
inline Value operator+(Operand a, Operand b) { return binary(Prim::add, a, b); }
inline Value operator-(Operand a, Operand b) { return binary(Prim::sub, a, b); }
inline Value operator*(Operand a, Operand b) { return binary(Prim::mul, a, b); }
inline Value operator/(Operand a, Operand b) { return binary(Prim::div, a, b); }
inline Value operator&(Operand a, Operand b) { return binary(Prim::bit_and, a, b); }
inline Value operator|(Operand a, Operand b) { return binary(Prim::bit_or, a, b); }
inline Value operator^(Operand a, Operand b) { return binary(Prim::bit_xor, a, b); }
inline Value operator<(Operand a, Operand b) { return binary(Prim::lt, a, b); }
inline Value operator<=(Operand a, Operand b) { return binary(Prim::le, a, b); }
inline Value operator>(Operand a, Operand b) { return binary(Prim::lt, b, a); }
inline Value operator>=(Operand a, Operand b) { return binary(Prim::le, b, a); }

/// Division that rounds down, and its remainder, as in Python. Integer shape arithmetic folds.
Value floor_divide(Operand a, Operand b);
Value floor_remainder(Operand a, Operand b);

// Movement. These keep the dtype.

/// Also the way to give `x` dims that are equal to its own only at run time.
Value reshape(Value x, Shape shape);
/// NumPy's broadcast_to.
Value broadcast_to(Value x, Shape shape);
/// The shape that NumPy would broadcast the two to.
Shape broadcast_shapes(Builder& builder, const Shape& a, const Shape& b);
Value transpose(Value x, const std::vector<int64_t>& permutation);
/// `count` elements of one axis: start, start + step, ... They must all exist.
Value slice(Value x, int64_t axis, const Dim& start, const Dim& count, int64_t step = 1);
/// One start and one positive step per axis. The patch must fit.
Value insert(Value background, Value patch, std::vector<Dim> starts, std::vector<int64_t> steps);
/// `before` and `after` give the amount for each axis, which must not be negative.
Value pad(Value x, const std::vector<Dim>& before, const std::vector<Dim>& after, Operand fill);
Value concat(const std::vector<Value>& parts, int64_t axis);
/// `count` windows along `axis`, each of `size` elements on a new last axis. They must fit.
Value window(Value x, int64_t axis, const Dim& count, const Dim& size, int64_t stride,
             int64_t dilation = 1);

/// Where a gather takes the table's index on one axis from: an axis of the result, or a tensor
/// that broadcasts to the result's shape.
struct GatherIndex {
  GatherIndex(int axis) : result_axis(axis) {}
  GatherIndex(Value tensor) : indices(tensor) {}

  int result_axis = -1;
  Value indices;
};
Value gather(Value table, const std::vector<GatherIndex>& index_per_axis, Shape shape);

// Reductions, scans and products. 16-bit floats are widened, except by matmul.

/// No axes means no reduction.
Value reduce(Prim prim, Value x, const std::vector<int64_t>& axes, bool keep_dims);
Value scan(Prim prim, Value x, int64_t axis);
/// NumPy's matmul, for operands of rank 2 or more. Spell transposes with transpose(): they
/// become strides.
Value matmul(Value a, Value b);

}  // namespace graphc

#pragma once

#include <vector>

#include "graph/values.h"

// Formulas that several families of ops share. float16 and bfloat16 come back as float32.
namespace graphc {

using Axes = std::vector<int64_t>;

/// The dtype in which arithmetic on `dtype` happens.
constexpr DType compute_dtype(DType dtype) { return is_narrow_float(dtype) ? DType::f32 : dtype; }

// Elementwise.

/// `x` as float32 or float64: integers and bools become float32.
Value to_float(Value x);
/// `value` in the shape and dtype of `x`.
Value filled_like(Value x, double value);
/// `value` at rank 0, in the dtype that `like` is computed in.
Value scalar_like(Value like, double value);
inline Value exp(Value x) { return unary(Prim::exp, x); }
inline Value log(Value x) { return unary(Prim::log, x); }
inline Value sqrt(Value x) { return unary(Prim::sqrt, x); }
inline Value rsqrt(Value x) { return unary(Prim::rsqrt, x); }
inline Value tanh(Value x) { return unary(Prim::tanh, x); }
inline Value abs(Value x) { return unary(Prim::abs, x); }
inline Value square(Value x) { return x * x; }
Value is_nan(Value x);
Value is_infinite(Value x);
Value is_finite(Value x);
/// -1, 0 or 1; 0 for NaN.
Value sign(Value x);
/// NaN stays NaN.
Value clamp(Value x, Operand low, Operand high);
/// Small whole exponents and halves are spelled without `pow`.
Value power(Value x, double exponent);
/// Rounds halves away from zero.
Value round_half_away(Value x);
Value sigmoid(Value x);
/// log(1 + exp(x)), without overflow.
Value log1p_exp(Value x);
Value gelu(Value x, bool approximate);

// Shapes.

/// A tensor of one element, at rank 0.
Value as_scalar(Value x);
Value flatten(Value x);
/// A vector as a tensor of `rank` whose other dims are 1.
Value along_axis(Value vector, int64_t axis, int rank);
Value swap_last_axes(Value x);
Value reverse_axis(Value x, int64_t axis);
/// first, first + 1, ..., end - 1.
Axes axis_range(int64_t first, int64_t end);

// Reductions. The axes stay, with extent 1, unless `keep_dims` is false.

/// Paddle's axis list as ascending axes of `x`. An empty list means all, and a tensor of rank 0
/// accepts 0 and -1.
Axes reduction_axes(Value x, const Axes& axes);
/// The number of elements that a reduction over `axes` combines.
Dim reduced_count(Value x, const Axes& axes);
Value sum_of(Value x, const Axes& axes, bool keep_dims = true);
Value mean_of(Value x, const Axes& axes, bool keep_dims = true);
/// At rank 0.
Value sum_of_all(Value x);
/// Sums away what broadcasting from `shape` added.
Value sum_to_shape(Value x, const Shape& shape);

struct Moments {
  Value mean;
  Value centered;  ///< x - mean
  Value variance;  ///< Biased, from a second pass, so that a large mean cancels nothing.
};
Moments moments_of(Value x, const Axes& axes);

Value softmax(Value x, int64_t axis);
Value log_softmax(Value x, int64_t axis);
Value log_sum_exp(Value x, const Axes& axes);
/// The index along `axis` at which `x` first equals `extreme`, its maximum or minimum there.
/// A NaN equals a NaN.
Value first_index_of(Value x, Value extreme, int64_t axis);

/// NumPy's matmul, vectors included. Integers are multiplied and summed by a kernel.
Value matrix_product(Value a, Value b);

// Random numbers: a hash of `stream`, an int64 scalar, and of each element's position.

/// In [0, 1), as float32 or float64.
Value random_uniform(Value stream, const Shape& shape, DType dtype);
Value random_normal(Value stream, const Shape& shape, DType dtype);
/// 63 random bits, as a non-negative int64.
Value random_bits(Value stream, const Shape& shape);

}  // namespace graphc

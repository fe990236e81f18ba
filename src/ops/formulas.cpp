#include "ops/formulas.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "support/error.h"

namespace graphc {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Value shift_right_unsigned(Value x, int count) {
  return binary(Prim::shr, x, count) & ((int64_t{1} << (64 - count)) - 1);
}

/// SplitMix64's mixing function, less its last step, which changes only low bits.
Value mix(Value x) {
  x = (x ^ shift_right_unsigned(x, 30)) * uint64_t{0xbf58476d1ce4e5b9};
  return (x ^ shift_right_unsigned(x, 27)) * uint64_t{0x94d049bb133111eb};
}

Value hash_of_positions(Value stream, const Shape& shape) {
  const Value position = reshape(iota(stream.builder(), {element_count(shape)}, 0), shape);
  return mix(mix(stream) + position * uint64_t{0x9e3779b97f4a7c15});
}

constexpr double gelu_slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_cubic = gelu_slope * 0.044715;

/// For a 16-bit result, which hides the error: under 1e-4 of it, or 1e-8 where that is more.
Value quick_gelu(Value x, bool approximate) {
  if (approximate) {
    constexpr double to_base_2 = -2 * std::numbers::log2e;
    const Value exponent = x * fma(x * x, gelu_cubic * to_base_2, gelu_slope * to_base_2);
    return x * unary(Prim::quick_reciprocal, 1 + unary(Prim::quick_exp2, exponent));
  }
  // A minimax fit to log2 of the normal distribution's tail beyond |x|, highest power first.
  constexpr std::array coefficients = {0.00582749606, -0.0482382962, -0.464118669, -1.14917778,
                                       -1.00012032};
  const Value magnitude = abs(x);
  Value exponent = scalar_like(x, -0.00032052592);
  for (const double coefficient : coefficients) exponent = fma(exponent, magnitude, coefficient);
  const Value tail = unary(Prim::quick_exp2, exponent);
  return x * select(x < 0, tail, 1 - tail);
}

}  // namespace

Value to_float(Value x) { return is_float(x.dtype()) ? widen(x) : cast(x, DType::f32); }

Value filled_like(Value x, double value) {
  return real_constant(x.builder(), x.dtype(), value, x.shape());
}

Value scalar_like(Value like, double value) {
  return real_constant(like.builder(), compute_dtype(like.dtype()), value);
}

Value is_nan(Value x) {
  return is_float(x.dtype()) ? not_equal(x, x)
                             : integer_constant(x.builder(), DType::boolean, 0, x.shape());
}

Value is_infinite(Value x) { return is_float(x.dtype()) ? equal(abs(x), infinity) : is_nan(x); }

Value is_finite(Value x) { return is_float(x.dtype()) ? abs(x) < infinity : ~is_nan(x); }

Value sign(Value x) {
  const DType dtype = compute_dtype(x.dtype());
  return cast(x > 0, dtype) - cast(x < 0, dtype);
}

Value clamp(Value x, Operand low, Operand high) { return minimum(maximum(x, low), high); }

Value power(Value x, double exponent) {
  x = widen(x);
  if (exponent == 0) return filled_like(x, 1);
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  x = to_float(x);
  if (exponent == 0.5) return sqrt(x);
  if (exponent == -0.5) return rsqrt(x);
  if (exponent == -1) return 1 / x;
  if (exponent == -2) return 1 / (x * x);
  return binary(Prim::pow, x, exponent);
}

Value round_half_away(Value x) {
  const Value whole = unary(Prim::trunc, x);
  return select(abs(x - whole) >= 0.5, whole + binary(Prim::copysign, 1, x), whole);
}

Value sigmoid(Value x) { return 1 / (1 + exp(-x)); }

Value log1p_exp(Value x) { return maximum(x, 0) + unary(Prim::log1p, exp(-abs(x))); }

Value gelu(Value x, bool approximate) {
  if (is_narrow_float(x.dtype())) return quick_gelu(widen(x), approximate);
  x = to_float(x);
  const Value half = x * 0.5;
  if (!approximate) return fma(half, unary(Prim::erf, x * (std::numbers::sqrt2 / 2)), half);
  return fma(half, tanh(x * fma(x * x, gelu_cubic, gelu_slope)), half);
}

Value as_scalar(Value x) { return reshape(x, {}); }

Value flatten(Value x) { return reshape(x, {element_count(x.shape())}); }

Value along_axis(Value vector, int64_t axis, int rank) {
  Shape shape(rank, 1);
  shape[normalize_axis(axis, rank)] = element_count(vector.shape());
  return reshape(vector, shape);
}

Value swap_last_axes(Value x) {
  Axes order = axis_range(0, x.rank());
  std::swap(order[normalize_axis(-2, x.rank())], order.back());
  return transpose(x, order);
}

Value reverse_axis(Value x, int64_t axis) {
  return slice(x, axis, x.dim(axis) - 1, x.dim(axis), -1);
}

Axes axis_range(int64_t first, int64_t end) {
  Axes axes(std::max<int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Axes reduction_axes(Value x, const Axes& axes) {
  Axes ascending;
  for (const int64_t axis : axes) ascending.push_back(normalize_axis(axis, std::max(x.rank(), 1)));
  if (axes.empty() || x.rank() == 0) return axis_range(0, x.rank());
  std::sort(ascending.begin(), ascending.end());
  ascending.erase(std::unique(ascending.begin(), ascending.end()), ascending.end());
  return ascending;
}

Dim reduced_count(Value x, const Axes& axes) {
  Dim count = 1;
  for (const int64_t axis : axes) count = count * x.dim(axis);
  return count;
}

Value sum_of(Value x, const Axes& axes, bool keep_dims) {
  return reduce(Prim::reduce_sum, x, axes, keep_dims);
}

Value mean_of(Value x, const Axes& axes, bool keep_dims) {
  const Value sum = sum_of(to_float(x), axes, keep_dims);
  // A division, where a rounded reciprocal would move the mean of a constant row.
  return sum / cast(size_value(x.builder(), reduced_count(x, axes)), sum.dtype());
}

Value sum_of_all(Value x) { return sum_of(x, axis_range(0, x.rank()), false); }

Value sum_to_shape(Value x, const Shape& shape) {
  const int added = x.rank() - static_cast<int>(shape.size());
  if (added < 0) {
    throw InputError("{} cannot be summed to {}", to_string(x.shape()), to_string(shape));
  }
  Axes axes = axis_range(0, added);
  Axes undecided;
  for (int axis = added; axis < x.rank(); ++axis) {
    const Dim& target = shape[axis - added];
    if (target == x.dim(axis)) continue;
    if (target == 1) {
      axes.push_back(axis);
    } else if (target.is_constant()) {
      x.builder().require_equal(x.dim(axis), target);
    } else {
      undecided.push_back(axis);
    }
  }
  if (!axes.empty()) x = sum_of(x, axes);
  for (const int64_t axis : undecided) {
    const Dim& target = shape[axis - added];
    const Value was_broadcast = equal(size_value(x.builder(), target), 1);
    x = select(was_broadcast, sum_of(x, {axis}), widen(slice(x, axis, 0, target)));
  }
  return reshape(x, shape);
}

Moments moments_of(Value x, const Axes& axes) {
  // float32 adds up this many equal 16-bit numbers without rounding.
  const bool sums_exactly =
      is_narrow_float(x.dtype()) && provably_at_least(8192, reduced_count(x, axes));
  x = to_float(x);
  const Value mean = mean_of(x, axes);
  const Value centered = x - mean;
  const Value spread = mean_of(centered * centered, axes);
  if (sums_exactly) return {mean, centered, spread};
  // The mean's rounding error shows in what is left, and is taken out in the same pass. Otherwise
  // a norm would magnify it wherever the values are large and almost equal.
  const Value error = mean_of(centered, axes);
  return {select(is_finite(mean), mean + error, mean), centered - error,
          maximum(spread - error * error, 0)};
}

Value softmax(Value x, int64_t axis) {
  const Axes axes = reduction_axes(x, {axis});
  const Value weights = exp(x - reduce(Prim::reduce_max, x, axes, true));
  return weights * (1 / sum_of(weights, axes));
}

Value log_softmax(Value x, int64_t axis) {
  const Axes axes = reduction_axes(x, {axis});
  const Value shifted = x - reduce(Prim::reduce_max, x, axes, true);
  return shifted - log(sum_of(exp(shifted), axes));
}

Value log_sum_exp(Value x, const Axes& axes) {
  const Value greatest = reduce(Prim::reduce_max, to_float(x), axes, true);
  const Value shift = select(is_infinite(greatest), 0, greatest);
  return shift + log(sum_of(exp(to_float(x) - shift), axes));
}

Value first_index_of(Value x, Value extreme, int64_t axis) {
  const Value matches = equal(x, extreme) | is_nan(x);
  // 32-bit indices are cheaper to reduce, and do wherever the extent is known to fit.
  const Dim extent = x.dim(axis);
  const bool fits = extent.is_constant() && extent.constant() < std::numeric_limits<int32_t>::max();
  const DType dtype = fits ? DType::i32 : DType::i64;
  const Value position = cast(iota(x.builder(), x.shape(), axis), dtype);
  const Value past_the_end = cast(size_value(x.builder(), extent), dtype);
  const Value candidates = select(matches, position, past_the_end);
  return cast(reduce(Prim::reduce_min, candidates, {axis}, true), DType::i64);
}

namespace {

Value insert_axis(Value x, int position) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + position, 1);
  return reshape(x, shape);
}

Value integer_product(Value a, Value b) {
  const Dim depth = a.builder().require_equal(a.dim(-1), b.dim(-2));
  Shape rows = a.shape();
  rows.back() = depth;
  Shape columns = b.shape();
  columns[b.rank() - 2] = depth;
  const Value products =
      insert_axis(reshape(a, rows), a.rank()) * insert_axis(reshape(b, columns), b.rank() - 2);
  return sum_of(products, {-2}, false);
}

}  // namespace

Value matrix_product(Value a, Value b) {
  if (a.rank() == 0 || b.rank() == 0) throw InputError("a matrix product needs rank 1 or more");
  Value left = a.rank() == 1 ? insert_axis(a, 0) : a;
  Value right = b.rank() == 1 ? insert_axis(b, 1) : b;
  if (left.dtype() != right.dtype()) {
    left = widen(left);
    right = widen(right);
  }
  const Value product = is_float(a.dtype()) ? matmul(left, right) : integer_product(left, right);
  Shape shape = product.shape();
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return reshape(product, shape);
}

Value random_uniform(Value stream, const Shape& shape, DType dtype) {
  const Value hash = hash_of_positions(stream, shape);
  if (dtype == DType::f64) return cast(shift_right_unsigned(hash, 11), dtype) * 0x1p-53;
  return cast(cast(shift_right_unsigned(hash, 40), DType::i32), DType::f32) * 0x1p-24;
}

Value random_normal(Value stream, const Shape& shape, DType dtype) {
  // Box and Muller's transform.
  const Value radius = sqrt(-2 * log(1 - random_uniform(stream, shape, dtype)));
  const Value turns = random_uniform(~stream, shape, dtype);
  return radius * unary(Prim::cos, turns * (2 * std::numbers::pi));
}

Value random_bits(Value stream, const Shape& shape) {
  const Value hash = hash_of_positions(stream, shape);
  return shift_right_unsigned(hash ^ shift_right_unsigned(hash, 31), 1);
}

}  // namespace graphc

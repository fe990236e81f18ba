#include <algorithm>

#include "workshop.h"

namespace graphc::property {
namespace {

/// Whether `other` broadcasts to the shape of `x`, or the reverse.
bool fits_beside(Workshop& shop, Value x, Value other) {
  const auto expands_to = [&](Value from, Value to) {
    for (int axis = -1; axis >= -from.rank(); --axis) {
      if (-axis > to.rank()) return false;
      const int64_t extent = shop.value_of(from.dim(axis));
      if (extent != 1 && extent != shop.value_of(to.dim(axis))) return false;
    }
    return true;
  };
  return expands_to(other, x) || expands_to(x, other);
}

/// A second operand: `other`, or an input that broadcasts to `x`, perhaps only at run time.
Value partner(Workshop& shop, Value x, Value other, DType dtype) {
  Random& random = shop.random();
  if (!random.one_in(3) && fits_beside(shop, x, other)) return cast(other, dtype);
  Shape shape = x.shape();
  if (random.one_in(2)) return shop.input(dtype, shape);
  shape.erase(shape.begin(), shape.begin() + random.integer(0, x.rank()) / 2);
  for (Dim& dim : shape) {
    const int64_t choice = random.integer(0, 9);
    if (choice < 3) dim = 1;
    if (choice == 3) dim = shop.symbol(1);
    if (choice == 4) dim = shop.symbol(shop.value_of(dim));
  }
  return shop.input(dtype, shape);
}

Value either_order(Workshop& shop, Prim prim, Value a, Value b) {
  return shop.random().one_in(2) ? binary(prim, a, b) : binary(prim, b, a);
}

Prim prim_between(Workshop& shop, Prim first, Prim last) {
  return static_cast<Prim>(shop.random().integer(static_cast<int>(first), static_cast<int>(last)));
}

std::vector<int64_t> draw_axes(Workshop& shop, Value x) {
  if (shop.random().one_in(2)) return {x.rank() - 1};
  std::vector<int64_t> axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (shop.random().one_in(2)) axes.push_back(axis);
  }
  return axes.empty() ? std::vector<int64_t>{0} : axes;
}

Value function(Workshop& shop, Value x, Value) {
  x = as_float(x);
  const Prim prim = prim_between(shop, Prim::neg, Prim::quick_reciprocal);
  // Most operands are moved into the function's domain, and the rest show what NaN does.
  const bool needs_positive = prim == Prim::sqrt || prim == Prim::rsqrt ||
                              (prim >= Prim::log && prim <= Prim::log10) || prim == Prim::acosh;
  const bool needs_small = prim == Prim::asin || prim == Prim::acos || prim == Prim::atanh;
  Value operand = x;
  if (!shop.random().one_in(6)) {
    if (needs_positive) operand = unary(Prim::abs, x) + 1.25;
    if (needs_small) operand = x / (unary(Prim::abs, x) + 1.5);
  }
  return cast(unary(prim, operand), x.dtype());
}

Value arithmetic(Workshop& shop, Value x, Value other) {
  x = as_number(x);
  const Prim prim = shop.random().one_in(2) ? prim_between(shop, Prim::add, Prim::mul)
                                            : prim_between(shop, Prim::add, Prim::min);
  return cast(either_order(shop, prim, x, partner(shop, x, other, x.dtype())), x.dtype());
}

Value with_constant(Workshop& shop, Value x, Value) {
  x = as_number(x);
  const Prim prim = prim_between(shop, Prim::add, Prim::min);
  const Value constant =
      is_float(x.dtype()) ? real_constant(shop.builder(), x.dtype(),
                                          shop.random().pick<double>({0, 1, -1, 0.1, 2, 3, -2.5}))
                          : integer_constant(shop.builder(), x.dtype(),
                                             shop.random().pick<int64_t>({0, 1, -1, 2, 4, 7, 100}));
  return cast(either_order(shop, prim, x, constant), x.dtype());
}

Value real_pair(Workshop& shop, Value x, Value other) {
  x = as_float(x);
  const Prim prim = prim_between(shop, Prim::pow, Prim::fma);
  const Value y = partner(shop, x, other, x.dtype());
  if (prim == Prim::fma) return cast(fma(x, y, partner(shop, x, other, x.dtype())), x.dtype());
  return cast(binary(prim, prim == Prim::pow ? unary(Prim::abs, x) : x, y), x.dtype());
}

Value bitwise(Workshop& shop, Value x, Value other) {
  if (is_float(x.dtype())) x = cast(x * 3, shop.random().pick<DType>({DType::i32, DType::i64}));
  const bool is_bool = x.dtype() == DType::boolean;
  const Prim prim = prim_between(shop, Prim::bit_not, is_bool ? Prim::bit_xor : Prim::shr);
  if (prim != Prim::bit_not) return either_order(shop, prim, x, partner(shop, x, other, x.dtype()));
  return unary(is_bool ? prim : shop.random().pick<Prim>({prim, Prim::neg, Prim::abs}), x);
}

Value comparison(Workshop& shop, Value x, Value other) {
  const Prim prim = prim_between(shop, Prim::eq, Prim::le);
  return either_order(shop, prim, x, partner(shop, x, other, x.dtype()));
}

Value choice(Workshop& shop, Value x, Value other) {
  const Value condition = shop.random().one_in(2) ? comparison(shop, x, other)
                                                  : partner(shop, x, other, DType::boolean);
  return cast(select(condition, x, partner(shop, x, other, x.dtype())), x.dtype());
}

Value conversion(Workshop& shop, Value x, Value) {
  return cast(x, static_cast<DType>(shop.random().integer(shop.random().one_in(2) ? 0 : 6, 9)));
}

Value with_position(Workshop& shop, Value x, Value) {
  x = as_number(with_an_axis(x));
  const int64_t axis = shop.random().integer(0, x.rank() - 1);
  const Value position = shop.random().one_in(4) ? size_value(shop.builder(), x.dim(axis))
                                                 : iota(shop.builder(), x.shape(), axis);
  const Value small = floor_remainder(position, shop.random().integer(2, 7));
  return cast(x + cast(small, x.dtype()), x.dtype());
}

/// Products of values near 1 neither vanish nor overflow.
Value operand_for(Prim prim, Value x) {
  if (combiner_of(prim) == Prim::max || combiner_of(prim) == Prim::min) return x;
  if (combiner_of(prim) == Prim::add) return as_number(x);
  return is_float(x.dtype()) ? x * 0.01 + 1 : as_number(x) | 1;
}

Value reduction(Workshop& shop, Value x, Value) {
  x = with_an_axis(x);
  const Prim prim = shop.random().one_in(3)
                        ? Prim::reduce_sum
                        : prim_between(shop, Prim::reduce_sum, Prim::reduce_min);
  const std::vector<int64_t> axes = draw_axes(shop, x);
  const Value result = reduce(prim, operand_for(prim, x), axes, shop.random().one_in(2));
  return is_float(x.dtype()) ? cast(result, x.dtype()) : result;
}

Value softmax(Workshop& shop, Value x, Value) {
  x = as_float(with_an_axis(x));
  const std::vector<int64_t> axes = draw_axes(shop, x);
  const Value shifted = x - reduce(Prim::reduce_max, x, axes, true);
  const Value exponential = unary(Prim::exp, shifted);
  const Value total = reduce(Prim::reduce_sum, exponential, axes, true);
  return cast(shop.random().one_in(4) ? shifted - unary(Prim::log, total) : exponential / total,
              x.dtype());
}

Value normalisation(Workshop& shop, Value x, Value) {
  x = as_float(with_an_axis(x));
  const std::vector<int64_t> axes = draw_axes(shop, x);
  Dim count = 1;
  for (const int64_t axis : axes) count = count * x.dim(axis);
  const auto mean = [&](Value value) {
    const Value total = reduce(Prim::reduce_sum, value, axes, true);
    return total / cast(size_value(shop.builder(), count), total.dtype());
  };
  const Value centred = shop.random().one_in(3) ? x : x - mean(x);
  return cast(centred * unary(Prim::rsqrt, mean(centred * centred) + 1e-3), x.dtype());
}

Value arg_max(Workshop& shop, Value x, Value) {
  x = with_an_axis(x);
  const int64_t axis = draw_axes(shop, x).back();
  const Value is_best = equal(x, reduce(Prim::reduce_max, x, {axis}, true));
  const Value candidates = select(is_best, iota(shop.builder(), x.shape(), axis), 1'000'000);
  return reduce(Prim::reduce_min, candidates, {axis}, shop.random().one_in(2));
}

Value running(Workshop& shop, Value x, Value) {
  x = with_an_axis(x);
  const Prim prim = prim_between(shop, Prim::scan_sum, Prim::scan_min);
  const Value result = scan(prim, operand_for(prim, x), draw_axes(shop, x).back());
  return is_float(x.dtype()) ? cast(result, x.dtype()) : result;
}

}  // namespace

std::vector<RandomOp> arithmetic_ops() {
  return {{"function", 7, function},
          {"arithmetic", 12, arithmetic},
          {"with_constant", 4, with_constant},
          {"real_pair", 2, real_pair},
          {"bitwise", 2, bitwise},
          {"comparison", 1, comparison},
          {"choice", 3, choice},
          {"conversion", 4, conversion},
          {"with_position", 2, with_position},
          {"reduction", 10, reduction},
          {"softmax", 3, softmax},
          {"normalisation", 3, normalisation},
          {"arg_max", 1, arg_max},
          {"running", 3, running}};
}

}  // namespace graphc::property

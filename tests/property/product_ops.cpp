#include <algorithm>
#include <cmath>
#include <numeric>

#include "workshop.h"

namespace graphc::property {
namespace {

/// Around the edges of fragments and tiles.
int64_t draw_extent(Random& random, int64_t most) {
  const auto extent =
      random.pick<int64_t>({1,  2,  3,  4,  5,  7,  8,  8,   9,   16,  16,  17,  24, 31,
                            32, 33, 40, 48, 64, 65, 72, 100, 128, 130, 136, 200, 264});
  return extent <= most ? extent : random.integer(1, std::max<int64_t>(most, 1));
}

Dim bound_symbol(Workshop& shop, int64_t value) {
  Dim symbol = shop.symbol(value);
  if (!symbol.is_constant()) shop.input(DType::boolean, {symbol});
  return symbol;
}

Value transposed_matrices(Value x) {
  std::vector<int64_t> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 1], order[x.rank() - 2]);
  return transpose(x, order);
}

/// A new input that is read through a view: with two axes exchanged, at an offset or with a step.
Value viewed_input(Workshop& shop, DType dtype, Shape shape) {
  Random& random = shop.random();
  std::vector<int64_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  const bool is_transposed = random.one_in(3);
  const size_t first = is_transposed ? shape.size() - 2 : random.bits() % shape.size();
  const size_t second = is_transposed ? shape.size() - 1 : random.bits() % shape.size();
  std::swap(order[first], order[second]);
  std::swap(shape[first], shape[second]);
  if (!random.one_in(5)) return transpose(shop.input(dtype, shape), order);

  const int64_t axis = random.integer(0, static_cast<int64_t>(shape.size()) - 1);
  const Dim count = shape[axis];
  const auto start = random.pick<int64_t>({0, 1, 3, 8});
  const int64_t step = random.one_in(4) ? 2 : 1;
  shape[axis] = start + count * step + random.pick<int64_t>({0, 1, 8});
  return transpose(slice(shop.input(dtype, shape), axis, start, count, step), order);
}

/// `x` with two axes or more, and mostly in a type that tensor cores take.
Value as_matrices(Workshop& shop, Value x) {
  if (x.rank() < 2) {
    const Dim length = element_count(x.shape());
    x = reshape(x, shop.random().one_in(2) ? Shape{1, length} : Shape{length, 1});
  }
  return as_factor(shop, x);
}

Value product(Workshop& shop, Value x, Value) {
  Random& random = shop.random();
  const int64_t elements = std::max<int64_t>(shop.elements_of(x), 1);
  if (elements > 80'000) return x;
  x = as_matrices(shop, x);
  const int64_t rows = std::max<int64_t>(shop.value_of(x.dim(-2)), 1);
  const int64_t columns = std::max<int64_t>(shop.value_of(x.dim(-1)), 1);
  if (random.one_in(8) && elements * rows < most_terms && elements / columns * rows < 40'000) {
    return matmul(x, transposed_matrices(x));
  }

  const bool x_is_left = !random.one_in(3);
  const int64_t terms = x_is_left ? columns : rows;
  const int64_t drawn = draw_extent(
      random, std::min({most_terms / elements, 40'000 * terms / elements, 100'000 / terms}));
  const Dim extent = random.one_in(4) ? bound_symbol(shop, drawn) : drawn;
  Shape shape = x.shape();
  shape.end()[-2] = x_is_left ? x.dim(-1) : extent;
  shape.end()[-1] = x_is_left ? extent : x.dim(-2);
  if (random.one_in(2)) shape.erase(shape.begin(), shape.end() - 2);
  if (shape.size() > 2 && random.one_in(4)) shape[random.bits() % (shape.size() - 2)] = 1;
  const auto multiply = [&] {
    const Value y = viewed_input(shop, x.dtype(), shape);
    return x_is_left ? matmul(x, y) : matmul(y, x);
  };

  const Value first = multiply();
  if (!random.one_in(4)) return with_epilogue(shop, first, -1, terms);
  // Products that share an operand: a gate and what it gates, or two sets of heads.
  const Value second = multiply();
  if (random.one_in(2)) return concat({first, second}, random.integer(-2, -1));
  const Value gate = first * (1 / std::sqrt(static_cast<double>(terms)));
  return cast(gate / (1 + unary(Prim::exp, -gate)) * second, x.dtype());
}

/// `x` holds the queries.
Value attention(Workshop& shop, Value x, Value) {
  Random& random = shop.random();
  if (shop.elements_of(x) > 20'000 || shop.elements_of(x) == 0) return x;
  x = as_matrices(shop, x);
  if (shop.value_of(x.dim(-1)) > 160) x = transposed_matrices(x);
  const int64_t depth = shop.value_of(x.dim(-1));
  const int64_t queries = shop.elements_of(x) / depth;
  const int64_t drawn = draw_extent(random, std::min(40'000 / queries, 40'000 / depth));
  Shape shape = x.shape();
  shape.end()[-2] = random.one_in(2) ? bound_symbol(shop, drawn) : drawn;
  if (shape.size() > 2 && random.one_in(4)) shape[shape.size() - 3] = 1;
  const Value keys = viewed_input(shop, x.dtype(), shape);
  if (random.one_in(4))
    shape.back() = draw_extent(random, std::min<int64_t>(128, 40'000 / queries));
  const Value values = viewed_input(shop, x.dtype(), shape);

  Value scores =
      matmul(x, transposed_matrices(keys)) * (0.5 / std::sqrt(static_cast<double>(depth)));
  const Shape plane = {scores.dim(-2), scores.dim(-1)};
  const int64_t mask = random.integer(0, 4);
  if (mask == 0) {
    const Value row = iota(shop.builder(), plane, 0);
    scores = select(iota(shop.builder(), plane, 1) <= row, scores, -HUGE_VAL);
  }
  if (mask == 1) scores = scores + shop.input(x.dtype(), plane);
  const Value is_seen = mask == 2 ? shop.input(DType::boolean, {plane[1]}) : Value();
  const bool zeroes_hidden = is_seen && random.one_in(2);
  if (is_seen) scores = select(is_seen, scores, zeroes_hidden ? -HUGE_VAL : -1e4);
  if (mask == 3) {
    const Value flat = reshape(scores, {element_count(scores.shape())});
    scores = reshape(flat + shop.input(x.dtype(), {1}), scores.shape());
  }
  scores = cast(scores, x.dtype());
  const Value weights = unary(Prim::exp, scores - reduce(Prim::reduce_max, scores, {-1}, true));
  const Value total = reduce(Prim::reduce_sum, weights, {-1}, true);
  Value probabilities =
      cast(random.one_in(2) ? weights / total : weights * (1.0 / total), x.dtype());
  if (zeroes_hidden) probabilities = cast(select(is_seen, probabilities, 0), x.dtype());
  if (!random.one_in(4)) return matmul(probabilities, values);
  return matmul(transposed_matrices(values), transposed_matrices(probabilities));
}

}  // namespace

Value as_factor(Workshop& shop, Value x) {
  if (is_float(x.dtype()) && !shop.random().one_in(x.dtype() == DType::f32 ? 2 : 6)) return x;
  return cast(x, shop.random().pick<DType>({DType::f16, DType::f16, DType::bf16, DType::f32}));
}

Value with_epilogue(Workshop& shop, Value sums, int channel_axis, int64_t terms) {
  Random& random = shop.random();
  if (random.one_in(2)) return sums;
  const DType dtype = sums.dtype();
  Shape channels(sums.rank(), 1);
  channels[normalize_axis(channel_axis, sums.rank())] = sums.dim(channel_axis);
  Value y = sums * (1 / std::sqrt(static_cast<double>(std::max<int64_t>(terms, 1))));
  if (!random.one_in(4)) y = y + shop.input(dtype, channels);
  if (random.one_in(3)) y = y + shop.input(dtype, sums.shape());
  return cast(random.one_in(3) ? y : maximum(y, 0), dtype);
}

std::vector<RandomOp> product_ops() {
  return {
      {"product", 5, product}, {"convolution", 4, convolution, false}, {"attention", 1, attention}};
}

}  // namespace graphc::property

#include <algorithm>

#include "workshop.h"

namespace graphc::property {
namespace {

/// Ops that make a tensor larger leave one of this size as it is.
constexpr int64_t too_large_to_grow = 40'000;

int any_axis(Workshop& shop, Value x) {
  return static_cast<int>(shop.random().integer(0, x.rank() - 1));
}

Value permuted(Workshop& shop, Value x, Value) {
  std::vector<int64_t> order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    order.insert(order.begin() + shop.random().integer(0, axis), axis);
  }
  if (std::is_sorted(order.begin(), order.end())) std::reverse(order.begin(), order.end());
  return transpose(x, order);
}

/// Merges two axes, splits one, or both, which may cut across the old boundary.
Value reshaped(Workshop& shop, Value x, Value) {
  Random& random = shop.random();
  x = with_an_axis(x);
  Shape shape = x.shape();
  auto axis = shape.begin() + any_axis(shop, x);
  const bool merges = axis != shape.begin() && !random.one_in(3);
  if (merges) {
    axis[-1] = axis[-1] * axis[0];
    axis = shape.erase(axis) - 1;
  }
  if (shape.size() >= 5 || (merges && random.one_in(2))) return reshape(x, shape);

  std::vector<int64_t> divisors = {1};
  for (const int64_t divisor : {2, 2, 3, 4, 4, 5, 7, 8, 16, 32}) {
    if (shop.value_of(*axis) % divisor == 0) divisors.push_back(divisor);
  }
  const int64_t divisor = random.pick(divisors);
  *axis = floor_div(*axis, divisor);
  shape.insert(axis + random.integer(0, 1), divisor);
  return reshape(x, shape);
}

Value expanded(Workshop& shop, Value x, Value) {
  if (x.rank() >= 5 || shop.elements_of(x) > too_large_to_grow / 4) return x;
  Shape shape = x.shape();
  const auto axis = shape.insert(shape.begin() + shop.random().integer(0, x.rank()), 1);
  x = reshape(x, shape);
  const int64_t extent = shop.random().integer(2, shop.elements_of(x) < 500 ? 40 : 4);
  *axis = extent;
  if (shop.random().one_in(3)) {
    *axis = shop.symbol(extent);
    shop.input(DType::f32, {*axis});  // Binds the symbol.
  }
  return broadcast_to(x, shape);
}

Value sliced(Workshop& shop, Value x, Value) {
  Random& random = shop.random();
  x = with_an_axis(x);
  const int axis = any_axis(shop, x);
  const Dim extent = x.dim(axis);
  const int64_t length = shop.value_of(extent);
  if (random.one_in(5)) {
    const Dim half = floor_div(extent, 2);
    return slice(x, axis, random.one_in(2) ? half : 0, half);
  }
  if (random.one_in(5) && length > 0) {
    const int64_t start = random.integer(0, length - 1);
    return slice(x, axis, start, random.integer(1, length - start));
  }
  const int64_t skipped = std::min(random.pick<int64_t>({0, 1, 1, 2, 4, 8}), length / 2);
  const int64_t step = random.pick<int64_t>({1, 1, 1, 2, 3, -1, -1, -2});
  const Dim count = ceil_div(extent - skipped, std::abs(step));
  return slice(x, axis, step > 0 ? Dim(skipped) : extent - 1 - skipped, count, step);
}

Value padded(Workshop& shop, Value x, Value) {
  if (shop.elements_of(x) > too_large_to_grow) return x;
  x = with_an_axis(x);
  std::vector<Dim> before(x.rank(), 0);
  std::vector<Dim> after(x.rank(), 0);
  for (int64_t times = shop.random().integer(1, 2); times > 0; --times) {
    const int axis = any_axis(shop, x);
    before[axis] = shop.random().pick<int64_t>({0, 1, 1, 2, 4});
    after[axis] = shop.random().pick<int64_t>({0, 1, 1, 3, 4});
  }
  return pad(x, before, after, shop.random().integer(0, 1));
}

Value inserted(Workshop& shop, Value x, Value) {
  x = with_an_axis(x);
  const int axis = any_axis(shop, x);
  std::vector<Dim> starts(x.rank(), 0);
  std::vector<int64_t> steps(x.rank(), 1);
  starts[axis] = std::min(shop.random().integer(0, 4), shop.value_of(x.dim(axis)) / 2);
  steps[axis] = shop.random().integer(1, 3);
  const Dim count = floor_div(x.dim(axis) - starts[axis], steps[axis]);
  Shape shape = x.shape();
  shape[axis] = count;
  const Value patch =
      shop.random().one_in(2) ? shop.input(x.dtype(), shape) : slice(x, axis, 0, count);
  return insert(x, patch, starts, steps);
}

Value joined(Workshop& shop, Value x, Value other) {
  Random& random = shop.random();
  if (shop.elements_of(x) > too_large_to_grow) return x;
  x = with_an_axis(x);
  const int axis = any_axis(shop, x);
  std::vector<Value> parts = {x};
  for (int64_t more = random.integer(1, 2); more > 0; --more) {
    Shape shape = x.shape();
    const int64_t extent = random.pick<int64_t>({1, 2, 3, 4, 8});
    const bool is_small = shop.elements_of(x) < 2000 || extent <= shop.value_of(x.dim(axis));
    if (is_small && !random.one_in(3))
      shape[axis] = random.one_in(3) ? shop.symbol(extent) : extent;
    const bool other_fits = other.shape() == x.shape() && random.one_in(2);
    const Value part = other_fits ? cast(other, x.dtype()) : shop.input(x.dtype(), shape);
    parts.insert(parts.begin() + random.integer(0, static_cast<int64_t>(parts.size())), part);
  }
  return concat(parts, axis);
}

/// The halves of an axis exchanged, as in a rotary embedding.
Value rotated(Workshop& shop, Value x, Value) {
  x = as_number(with_an_axis(x));
  const int axis = shop.random().one_in(2) ? x.rank() - 1 : any_axis(shop, x);
  const Dim half = floor_div(x.dim(axis), 2);
  const Value back = cast(-slice(x, axis, half, x.dim(axis) - half), x.dtype());
  return cast(x + concat({back, slice(x, axis, 0, half)}, axis), x.dtype());
}

Value pooled(Workshop& shop, Value x, Value) {
  Random& random = shop.random();
  if (x.rank() == 0 || x.rank() > 4 || shop.elements_of(x) > too_large_to_grow / 2) return x;
  const int rank = x.rank();
  std::vector<int64_t> window_axes;
  for (int axis = any_axis(shop, x); axis < rank && window_axes.size() < 2; ++axis) {
    const int64_t size = random.integer(2, 3);
    const int64_t stride = random.integer(1, 3);
    const int64_t dilation = random.one_in(4) ? 2 : 1;
    const int64_t span = (size - 1) * dilation + 1;
    if (shop.value_of(x.dim(axis)) < span) continue;
    window_axes.push_back(x.rank());
    x = window(x, axis, floor_div(x.dim(axis) - span, stride) + 1, size, stride, dilation);
  }
  if (window_axes.empty() || (x.rank() <= 5 && random.one_in(4))) return x;
  const Prim prim = random.one_in(2) ? Prim::reduce_max : Prim::reduce_sum;
  return cast(reduce(prim, as_number(x), window_axes, false), as_number(x).dtype());
}

Value gathered(Workshop& shop, Value x, Value) {
  Random& random = shop.random();
  x = with_an_axis(x);
  if (shop.elements_of(x) == 0 || shop.elements_of(x) > too_large_to_grow) return x;
  const int axis = any_axis(shop, x);
  Shape shape = x.shape();
  if (random.one_in(2))
    shape[axis] = random.integer(1, std::min<int64_t>(40, 2 * shop.value_of(shape[axis])));

  // One index for a whole slice, as an embedding has, or one for each element.
  Shape index_shape(shape.size(), 1);
  index_shape[axis] = shape[axis];
  if (random.one_in(3)) index_shape = shape;
  const Value computed = iota(shop.builder(), index_shape, axis) * 2 - 1;  // Leaves the table.
  const Value indices = random.one_in(4)
                            ? computed
                            : shop.input(random.one_in(2) ? DType::i32 : DType::i64, index_shape);
  std::vector<GatherIndex> index_per_axis;
  for (int each = 0; each < x.rank(); ++each) {
    index_per_axis.push_back(each == axis ? GatherIndex(indices) : GatherIndex(each));
  }
  return gather(x, index_per_axis, shape);
}

/// Starts a computation that shares nothing with the rest.
Value unrelated(Workshop& shop, Value x, Value) {
  const int64_t extent = shop.random().pick<int64_t>({1, 3, 8, 100, 1024, 1031});
  const Value y =
      shop.input(as_number(x).dtype(), {shop.random().one_in(2) ? shop.symbol(extent) : extent});
  return cast(y * y, y.dtype());
}

}  // namespace

std::vector<RandomOp> movement_ops() {
  return {{"permuted", 8, permuted}, {"reshaped", 7, reshaped},  {"expanded", 2, expanded},
          {"sliced", 6, sliced},     {"padded", 3, padded},      {"inserted", 2, inserted},
          {"joined", 4, joined},     {"rotated", 1, rotated},    {"pooled", 3, pooled},
          {"gathered", 3, gathered}, {"unrelated", 2, unrelated}};
}

}  // namespace graphc::property

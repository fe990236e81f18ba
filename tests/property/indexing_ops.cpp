#include <algorithm>

#include "graph/indexing.h"
#include "workshop.h"

namespace graphc::property {
namespace {

/// `x` as [outer, axis, inner], around some axis.
Value around_an_axis(Workshop& shop, Value x) {
  const Shape shape = with_an_axis(x).shape();
  const auto axis =
      shape.begin() + shop.random().integer(0, static_cast<int64_t>(shape.size()) - 1);
  return reshape(
      x, {element_count({shape.begin(), axis}), *axis, element_count({axis + 1, shape.end()})});
}

bool is_of_modest_size(Workshop& shop, Value x) {
  return shop.elements_of(x) > 0 && shop.elements_of(x) <= 40'000;
}

/// Any integers, brought into [0, extent).
Value indices_below(Workshop& shop, const Shape& shape, const Dim& extent) {
  const Value drawn = shop.input(DType::i64, shape) * 37 + iota(shop.builder(), shape, -1);
  return floor_remainder(drawn, size_value(shop.builder(), extent));
}

Value sorted(Workshop& shop, Value x, Value) {
  if (!is_of_modest_size(shop, x)) return x;
  Random& random = shop.random();
  x = as_number(with_an_axis(x));
  const Shape shape = x.shape();
  const Value rows = reshape(x, {element_count({shape.begin(), shape.end() - 1}), shape.back()});
  const int64_t few = random.integer(1, std::min<int64_t>(shop.value_of(shape.back()), 40));
  const Dim count = random.one_in(2) ? few : shape.back();
  shop.builder().require_at_least(shape.back(), count);
  const Value positions = sorted_positions(rows, count, random.one_in(2));
  return random.one_in(3) ? positions : gather(rows, {0, positions}, positions.shape());
}

Value scattered(Workshop& shop, Value x, Value) {
  if (!is_of_modest_size(shop, x)) return x;
  Random& random = shop.random();
  const Value initial = around_an_axis(shop, as_number(x));
  const int64_t others = shop.elements_of(x) / shop.value_of(initial.dim(1));
  const int64_t items = std::min(random.pick<int64_t>({1, 3, 17, 64, 300}), 40'000 / others);
  const Shape index_shape = {random.one_in(2) ? initial.dim(0) : 1, items};
  const ScatterTargets targets(indices_below(shop, index_shape, initial.dim(1) + 1),
                               initial.dim(1));
  const auto prim = random.pick<Prim>({Prim::scatter_sum, Prim::scatter_sum, Prim::scatter_prod,
                                       Prim::scatter_max, Prim::scatter_min, Prim::scatter_last});
  const Value given = shop.input(initial.dtype(), {initial.dim(0), items, initial.dim(2)});
  return cast(targets.scatter(prim, initial, given), initial.dtype());
}

Value looked_up(Workshop& shop, Value x, Value) {
  if (!is_of_modest_size(shop, x)) return x;
  const Value table = around_an_axis(shop, x);
  const Dim extent = table.dim(1);
  const int64_t count = shop.random().integer(1, std::min<int64_t>(2 * shop.value_of(extent), 40));
  const Value indices = checked_index(indices_below(shop, {count}, extent), extent);
  return gather(table, {0, reshape(indices, {count, 1}), 2}, {table.dim(0), count, table.dim(2)});
}

}  // namespace

std::vector<RandomOp> indexing_ops() {
  return {{"sorted", 1, sorted}, {"scattered", 2, scattered}, {"looked_up", 1, looked_up}};
}

}  // namespace graphc::property

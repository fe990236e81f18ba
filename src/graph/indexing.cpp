#include "graph/indexing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "support/error.h"

// A sort key is an int64 with 32 bits to order by, above the element's position. So no two are
// equal, and one kernel sorts every dtype.
namespace graphc {
namespace {

constexpr int64_t half_key = int64_t{1} << 32;
/// What one block of a sort kernel holds. It merges longer rows fastest if such runs are sorted.
constexpr int64_t longest_run = 4096;
constexpr int64_t shortest_run = 512;

Value as_int64(Value indices) {
  if (is_float(indices.dtype()) || indices.dtype() == DType::opaque) {
    throw InputError("indices cannot be {}", dtype_name(indices.dtype()));
  }
  return cast(indices, DType::i64);
}

Value add_sort(Value keys, const Dim& count) {
  if (keys.dim(1) == 1) return slice(keys, 1, 0, count);
  return keys.builder().add({Prim::sort, DType::i64, {keys.dim(0), count}, {keys.id()}});
}

/// The `kept` least keys of each run of `run`, side by side.
Value sort_runs(Value keys, const Dim& run, const Dim& kept) {
  const Dim rows = keys.dim(0);
  const Dim runs = ceil_div(keys.dim(1), run);
  const Value padded = pad(keys, {0, 0}, {0, runs * run - keys.dim(1)}, INT64_MAX);
  return reshape(add_sort(reshape(padded, {rows * runs, run}), kept), {rows, runs * kept});
}

Value least_keys(Value keys, const Dim& count) {
  if (!keys.dim(1).is_constant() || keys.dim(1).constant() <= longest_run || count == 0) {
    return add_sort(keys, count);
  }
  if (!count.is_constant()) {
    // Such a count is mostly small, as in sampling. Short runs fill the GPU and leave little over.
    const Value firsts = sort_runs(keys, shortest_run, min(count, shortest_run));
    const Dim run = min(max(next_power_of_two(8 * count), shortest_run), longest_run);
    // A large count keeps whole runs, which the last sort then only has to merge.
    const Dim kept = max(count, floor_div(count, longest_run / 4 + 1) * longest_run);
    return add_sort(sort_runs(firsts, run, min(kept, run)), count);
  }
  if (4 * count.constant() > longest_run) {
    return add_sort(sort_runs(keys, longest_run, longest_run), count);
  }
  // Runs about as long as what remains of them all.
  const int64_t kept = count.constant();
  const auto balanced = static_cast<int64_t>(std::sqrt(keys.dim(1).constant() * kept));
  const auto run = std::bit_ceil(static_cast<uint64_t>(std::max(balanced, 4 * kept)));
  return least_keys(
      sort_runs(keys, std::clamp(static_cast<int64_t>(run), shortest_run, longest_run), kept),
      count);
}

/// `ranks` are int64, in the range of int32.
Value sorted_keys(Value ranks, const Dim& count) {
  ranks.builder().require_at_least(INT32_MAX, ranks.dim(1));
  return least_keys(ranks * half_key + iota(ranks.builder(), ranks.shape(), 1), count);
}

Value position_in(Value keys) { return keys & (half_key - 1); }

Value take_in_rows(Value rows, Value positions) {
  return gather(rows, {0, positions}, positions.shape());
}

Value as_ordered_integers(Value x) {
  x = widen(x);
  if (!is_float(x.dtype())) return x;
  const DType dtype = x.dtype() == DType::f64 ? DType::i64 : DType::i32;
  return x.builder().add({Prim::ordinal, dtype, x.shape(), {x.id()}});
}

}  // namespace

Value checked_index(Value indices, const Dim& extent) {
  indices = as_int64(indices);
  const Node& node = indices.node();
  if (node.prim == Prim::iota && provably_at_least(extent, node.shape[node.ints[0]]))
    return indices;
  return binary(Prim::check_index, indices, size_value(indices.builder(), extent));
}

Value checked_index_from_either_end(Value indices, const Dim& extent) {
  indices = as_int64(indices);
  const Value wrapped = indices + size_value(indices.builder(), extent);
  return checked_index(select(indices < 0, wrapped, indices), extent);
}

Value sorted_positions(Value rows, const Dim& count, bool descending) {
  Builder& builder = rows.builder();
  builder.require_at_least(count, 0);
  builder.require_at_least(rows.dim(1), count);
  const Value integers = as_ordered_integers(rows);
  Value ranks = cast(integers, DType::i64);
  if (descending) ranks = ~ranks;
  if (integers.dtype() != DType::i64) return position_in(sorted_keys(ranks, count));

  // By the low half first, and then by the high half.
  const Value by_low = position_in(sorted_keys(position_in(ranks) - half_key / 2, rows.dim(1)));
  const Value high = binary(Prim::shr, take_in_rows(ranks, by_low), 32);
  return take_in_rows(by_low, position_in(sorted_keys(high, count)));
}

ScatterTargets::ScatterTargets(Value indices, const Dim& extent) {
  Builder& builder = indices.builder();
  builder.require_at_least(INT32_MAX, extent);
  const Shape shape = {indices.dim(0), extent};
  const Value layer = iota(builder, shape, 1);
  if (indices.dim(1) == 1) {
    ends_ = cast(as_int64(indices) <= layer, DType::i32);
    return;
  }
  const Value keys = sorted_keys(as_int64(indices), indices.dim(1));
  order_ = position_in(keys);
  const Value past_layer = layer * half_key + (half_key - 1);
  ends_ = builder.add({Prim::search, DType::i32, shape, {keys.id(), past_layer.id()}});
}

Value ScatterTargets::scatter(Prim prim, Value initial, Value items) const {
  if (initial.dtype() != items.dtype()) throw InputError("the updates have another dtype");
  if (initial.dtype() == DType::boolean && prim == Prim::scatter_sum) prim = Prim::scatter_max;
  if (initial.dtype() == DType::boolean && prim == Prim::scatter_prod) prim = Prim::scatter_min;
  if (prim != Prim::scatter_last) {
    initial = widen(initial);
    items = widen(items);
  }
  const Shape shape = {initial.dim(0), ends_.dim(1), initial.dim(2)};
  const Dim count = order_ ? order_.dim(1) : 1;
  initial = reshape(initial, shape);
  items = reshape(items, {shape[0], count, shape[2]});
  if (element_count(items.shape()) == 0) return initial;
  if (order_) {
    items = gather(items, {0, reshape(order_, {order_.dim(0), count, 1}), 2}, items.shape());
  }
  const Value ends = broadcast_to(ends_, {shape[0], shape[1]});
  return initial.builder().add(
      {prim, initial.dtype(), shape, {initial.id(), items.id(), ends.id()}});
}

Value ScatterTargets::counts() const {
  const Value starts = slice(pad(ends_, {0, 1}, {0, 0}, 0), 1, 0, ends_.dim(1));
  return reshape(ends_ - starts, {ends_.dim(0), ends_.dim(1), 1});
}

}  // namespace graphc

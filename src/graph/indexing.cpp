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
/// In that merge each block reads the whole row. A longer row is merged in rounds.
constexpr int64_t longest_single_merge = 8 * longest_run;
constexpr double first_run_of_rounds = 1024;
constexpr double most_runs_merged = 8;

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

Value take_in_rows(Value rows, Value positions) {
  return gather(rows, {0, positions}, positions.shape());
}

/// Joins each `ways` sorted rows, whose keys all differ, into one.
Value merge_rows(Value runs, int64_t ways) {
  const Dim merges = floor_div(runs.dim(0), ways);
  const Dim length = runs.dim(1) * ways;
  const Shape by_run = {merges, ways, length};
  const Shape searched = {runs.dim(0), length};
  // With the runs last, each thread has just one search to wait for.
  const auto over_runs = [&](Prim prim, Value x) {
    return reduce(prim, transpose(reshape(x, by_run), {0, 2, 1}), {2}, false);
  };
  // A key's place is the number of smaller ones in all the runs.
  const Value keys = reshape(broadcast_to(reshape(runs, {merges, 1, length}), by_run), searched);
  const Value places =
      reshape(cast(over_runs(Prim::reduce_sum, count_less(runs, keys)), DType::i64), runs.shape());
  // The places of a run ascend too, so each place can look for its key.
  const Value place = iota(runs.builder(), searched, 1);
  const Value at = count_less(places, place);
  const Value found =
      select(equal(take_in_rows(places, at), place), take_in_rows(runs, at), INT64_MIN);
  return over_runs(Prim::reduce_max, found);
}

Value sort_in_rounds(Value keys) {
  const Dim rows = keys.dim(0);
  const int64_t length = keys.dim(1).constant();
  int rounds = 1;
  int64_t ways = 2;
  const auto runs = [&] { return std::pow(ways, rounds); };
  const auto is_enough = [&](double count) {
    return count * first_run_of_rounds >= static_cast<double>(length);
  };
  while (!is_enough(std::pow(most_runs_merged, rounds))) ++rounds;
  while (!is_enough(runs())) ++ways;
  const auto count = static_cast<int64_t>(runs());
  const Dim run = ceil_div(Dim(length), count);

  const Value padded = pad(keys, {0, 0}, {0, count * run - length}, 0);
  const Value position = iota(keys.builder(), padded.shape(), 1);
  const Value distinct = select(position < length, padded, position + INT32_MAX * half_key);
  Value sorted = add_sort(reshape(distinct, {rows * count, run}), run);
  for (int round = 0; round < rounds; ++round) sorted = merge_rows(sorted, ways);
  return sorted;
}

/// Leaves few enough keys for one block, unless the row has half a million or the count is large.
/// A short row is a single run, and so costs only the launches.
Value thin_out_unknown_row(Value keys, const Dim& count) {
  constexpr int64_t most_kept_for_one_round = 32;
  Builder& builder = keys.builder();
  const Dim rows = keys.dim(0);
  const int rounds = provably_at_least(most_kept_for_one_round, count) ? 1 : 2;
  for (int round = 0; round < rounds; ++round) {
    const Dim length = keys.dim(1);
    const Dim runs = builder.shorten(ceil_div(length, longest_run));
    const Dim run = min(length, longest_run);
    const Dim kept = builder.shorten(min(count, run));
    const Value padded = pad(keys, {0, 0}, {0, runs * run - length}, INT64_MAX);
    keys = reshape(add_sort(reshape(padded, {rows * runs, run}), kept), {rows, runs * kept});
  }
  return keys;
}

Value least_keys(Value keys, const Dim& count) {
  if (provably_at_least(longest_run, keys.dim(1)) || count == 0) return add_sort(keys, count);
  if (!keys.dim(1).is_constant()) {
    return add_sort(count == keys.dim(1) ? keys : thin_out_unknown_row(keys, count), count);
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
    if (keys.dim(1).constant() > longest_single_merge)
      return slice(sort_in_rounds(keys), 1, 0, count);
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

}  // namespace

Value as_ordered_integers(Value x) {
  x = widen(x);
  if (!is_float(x.dtype())) return x;
  const DType dtype = x.dtype() == DType::f64 ? DType::i64 : DType::i32;
  return x.builder().add({Prim::ordinal, dtype, x.shape(), {x.id()}});
}

Value count_less(Value sorted, Value values) {
  return sorted.builder().add(
      {Prim::search, DType::i32, values.shape(), {sorted.id(), values.id()}});
}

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
  ends_ = count_less(keys, past_layer);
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

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/host_table.h"
#include "host/tensors.h"

namespace graphc::host {
namespace {

/// The values and positions that come at places [first, first + count) when each line along the
/// axis is sorted. Equal values keep their order.
std::vector<Tensor> sorted_places(const HostCall& call, bool descending, int64_t first,
                                  int64_t count) {
  const Tensor& x = input_of(call, 0);
  const AroundAxis lines(x.dims, call.attributes.integer("axis", -1));
  if (first < 0 || count < 0 || first + count > lines.extent) {
    throw InputError("an axis of {} has no {} elements to choose", lines.extent, first + count);
  }
  const Dims dims = {lines.outer, count, lines.inner};
  Tensor values = Tensor::zeros(x.dtype, dims), positions = Tensor::zeros(DType::i64, dims);
  std::vector<int64_t> order(lines.extent);
  for (int64_t line = 0; line < lines.outer * lines.inner; ++line) {
    const int64_t outer = line / lines.inner, inner = line % lines.inner;
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
      if (descending) std::swap(a, b);
      return is_less(x, lines.offset(outer, a, inner), x, lines.offset(outer, b, inner));
    });
    for (int64_t place = 0; place < count; ++place) {
      const int64_t target = (outer * count + place) * lines.inner + inner;
      copy_elements(values, target, x, lines.offset(outer, order[first + place], inner));
      positions.set_integer(target, order[first + place]);
    }
  }
  const Dims& wanted = result_of(call, 0).dims;
  if (product(wanted) == product(dims)) values.dims = positions.dims = wanted;
  return {std::move(values), std::move(positions)};
}

int64_t result_extent(const HostCall& call) {
  return AroundAxis(result_of(call, 0).dims, call.attributes.integer("axis", -1)).extent;
}

std::vector<Tensor> topk(const HostCall& call) {
  return sorted_places(call, call.attributes.flag("largest", true), 0, result_extent(call));
}

std::vector<Tensor> argsort(const HostCall& call) {
  return sorted_places(call, call.attributes.flag("descending"), 0, result_extent(call));
}

std::vector<Tensor> kthvalue(const HostCall& call) {
  return sorted_places(call, false, positive_attribute(call.attributes, "k", 1) - 1, 1);
}

/// One sorted sequence serves all values, or each row of values has its own.
std::vector<Tensor> searchsorted(const HostCall& call) {
  const Tensor& sequences = input_of(call, 0);
  const Tensor& values = input_of(call, 1);
  const AroundAxis sorted(sequences.dims, -1), sought(values.dims, -1);
  const bool is_shared = sequences.dims.size() <= 1;
  if (!is_shared && sorted.outer != sought.outer) {
    throw InputError("there are {} sequences for {} rows of values", sorted.outer, sought.outer);
  }
  const bool after_equals = call.attributes.flag("right");
  std::vector<int64_t> offsets(sorted.extent), places(values.element_count());
  std::iota(offsets.begin(), offsets.end(), 0);
  for (int64_t value = 0; value < std::ssize(places); ++value) {
    // Paddle puts whatever is not finite at the end, even -inf.
    if (is_float(values.dtype) && !std::isfinite(values.real_at(value))) {
      places[value] = sorted.extent;
      continue;
    }
    const int64_t start = is_shared ? 0 : value / sought.extent * sorted.extent;
    const auto comes_before = [&](int64_t offset) {
      return after_equals ? !is_less(values, value, sequences, start + offset)
                          : is_less(sequences, start + offset, values, value);
    };
    places[value] =
        std::partition_point(offsets.begin(), offsets.end(), comes_before) - offsets.begin();
  }
  return {tensor_of(result_of(call, 0).dtype, values.dims, places)};
}

/// Merges equal layers that are neighbours, after sorting them if asked. Gives the layers that
/// remain, where each first was, which of them each layer became, and how many each stands for.
std::vector<Tensor> merge_equal_layers(const HostCall& call, bool sort_first) {
  Tensor x = input_of(call, 0);
  const std::vector<int64_t> axes = call.attributes.integers("axis");
  if (axes.empty()) x.dims = {x.element_count()};
  const int64_t axis = axes.empty() ? 0 : axes.front();
  const AroundAxis layers(x.dims, axis);
  const auto comes_before = [&](int64_t a, int64_t b) {
    for (int64_t i = 0; i < layers.outer * layers.inner; ++i) {
      const int64_t left = layers.offset(i / layers.inner, a, i % layers.inner);
      const int64_t right = layers.offset(i / layers.inner, b, i % layers.inner);
      if (is_less(x, left, x, right)) return true;
      if (is_less(x, right, x, left)) return false;
    }
    return false;
  };
  std::vector<int64_t> order(layers.extent), inverse(layers.extent), firsts, counts;
  std::iota(order.begin(), order.end(), 0);
  if (sort_first) std::stable_sort(order.begin(), order.end(), comes_before);
  for (const int64_t layer : order) {
    if (firsts.empty() || comes_before(firsts.back(), layer) ||
        comes_before(layer, firsts.back())) {
      firsts.push_back(layer);
      counts.push_back(0);
    }
    ++counts.back();
    inverse[layer] = std::ssize(firsts) - 1;
  }
  const auto list = [&](const std::vector<int64_t>& numbers) {
    return tensor_of(result_of(call, 1).dtype, {std::ssize(numbers)}, numbers);
  };
  return {take_positions(x, axis, firsts), list(firsts), list(inverse), list(counts)};
}

}  // namespace

std::vector<HostOp> sorting_ops() {
  return {
      {"topk", topk},
      {"argsort", argsort},
      {"kthvalue", kthvalue},
      {"searchsorted", searchsorted},
      {"unique", [](const HostCall& call) { return merge_equal_layers(call, true); }},
      {"unique_consecutive", [](const HostCall& call) { return merge_equal_layers(call, false); }}};
}

}  // namespace graphc::host

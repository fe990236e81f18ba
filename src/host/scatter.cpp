#include <algorithm>
#include <numeric>

#include "host/host_table.h"
#include "host/tensors.h"
#include "support/text.h"

namespace graphc::host {
namespace {

enum class Merge : uint8_t { assign, add, multiply, mean, max, min };

/// Element `sources[i]` of the updates goes to element `targets[i]` of the result, in order.
struct Writes {
  std::vector<int64_t> targets;
  std::vector<int64_t> sources;
};

/// Whole blocks of `length` elements go to the numbered blocks of the result.
Writes block_writes(const std::vector<int64_t>& blocks, int64_t length) {
  Writes writes;
  for (const int64_t block : blocks) {
    for (int64_t i = 0; i < length; ++i) writes.targets.push_back(block * length + i);
  }
  writes.sources.resize(writes.targets.size());
  std::iota(writes.sources.begin(), writes.sources.end(), 0);
  return writes;
}

void merge_element(Tensor& result, int64_t target, const Tensor& updates, int64_t source,
                   Merge merge) {
  if (merge == Merge::max || merge == Merge::min) {
    const bool wins = merge == Merge::max ? is_less(result, target, updates, source)
                                          : is_less(updates, source, result, target);
    if (wins) copy_elements(result, target, updates, source);
  } else if (is_float(result.dtype)) {
    const double a = result.real_at(target), b = updates.real_at(source);
    result.set_real(target, merge == Merge::multiply ? a * b : a + b);
  } else {
    const uint64_t a = result.integer_at(target), b = updates.integer_at(source);
    result.set_integer(target, static_cast<int64_t>(merge == Merge::multiply ? a * b : a + b));
  }
}

void divide_element(Tensor& result, int64_t target, int64_t divisor) {
  if (is_float(result.dtype)) {
    return result.set_real(target, result.real_at(target) / static_cast<double>(divisor));
  }
  const int64_t sum = result.integer_at(target);
  result.set_integer(target, sum / divisor - (sum % divisor < 0 ? 1 : 0));
}

/// Without `include_self`, the first write to an element replaces it.
std::vector<Tensor> write_into(Tensor result, const Tensor& updates, const Writes& writes,
                               Merge merge, bool include_self = true) {
  if (updates.dtype != result.dtype) throw InputError("the updates have another dtype");
  const int64_t available = updates.element_count();
  std::vector<int64_t> merged(merge == Merge::assign ? 0 : result.element_count(), include_self);
  for (size_t i = 0; i < writes.targets.size(); ++i) {
    const int64_t target = writes.targets[i], source = writes.sources[i];
    if (source >= available) throw InputError("there are fewer updates than indices");
    if (merge == Merge::assign || merged[target]++ == 0) {
      copy_elements(result, target, updates, source);
    } else {
      merge_element(result, target, updates, source, merge);
    }
  }
  for (int64_t i = 0; merge == Merge::mean && i < std::ssize(merged); ++i) {
    if (merged[i] > 1) divide_element(result, i, merged[i]);
  }
  return {std::move(result)};
}

std::vector<int64_t> checked_indices(const Tensor& indices, int64_t extent) {
  std::vector<int64_t> positions = values_of<int64_t>(indices);
  for (int64_t& position : positions) position = checked_index(position, extent);
  return positions;
}

std::vector<Tensor> scatter(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const AroundAxis rows(x.dims, 0);
  const Writes writes = block_writes(checked_indices(input_of(call, 1), rows.extent), rows.inner);
  const Merge merge = call.attributes.flag("overwrite", true) ? Merge::assign : Merge::add;
  return write_into(x, input_of(call, 2), writes, merge, false);
}

std::vector<Tensor> scatter_nd_add(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const Tensor& indices = input_of(call, 1);
  const AroundAxis tuples(indices.dims, -1);
  if (tuples.extent > std::ssize(x.dims)) throw InputError("an index is longer than the rank");
  std::vector<int64_t> blocks(tuples.outer);
  for (int64_t i = 0; i < tuples.outer; ++i) {
    for (int64_t axis = 0; axis < tuples.extent; ++axis) {
      const int64_t index = indices.integer_at(tuples.offset(i, axis, 0));
      blocks[i] = blocks[i] * x.dims[axis] + checked_index(index, x.dims[axis]);
    }
  }
  return write_into(x, input_of(call, 2), block_writes(blocks, product(x.dims, tuples.extent)),
                    Merge::add);
}

std::vector<Tensor> index_add(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const AroundAxis layers(x.dims, call.attributes.integer("axis", 0));
  const std::vector<int64_t> positions = checked_indices(input_of(call, 1), layers.extent);
  std::vector<int64_t> blocks;
  for (int64_t outer = 0; outer < layers.outer; ++outer) {
    for (const int64_t position : positions) blocks.push_back(outer * layers.extent + position);
  }
  return write_into(x, input_of(call, 2), block_writes(blocks, layers.inner), Merge::add);
}

Merge merge_named(const std::string& name) {
  if (name == "assign") return Merge::assign;
  if (name == "add") return Merge::add;
  if (name == "mul" || name == "multiply") return Merge::multiply;
  if (name == "mean") return Merge::mean;
  if (name == "amax") return Merge::max;
  if (name == "amin") return Merge::min;
  throw InputError("the reduction '{}' is unknown", printable(name));
}

/// The indices may cover only the start of each axis, of the input and of the updates alike.
std::vector<Tensor> put_along_axis(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const Tensor& indices = input_of(call, 1, Dims(x.dims.size(), any));
  const Tensor& updates = input_of(call, 2, Dims(x.dims.size(), any));
  const size_t put_axis = AroundAxis(x.dims, call.attributes.integer("axis")).axis;
  Writes writes;
  for (int64_t element = 0; element < indices.element_count(); ++element) {
    int64_t rest = element, target = 0, source = 0, target_stride = 1, source_stride = 1;
    for (size_t axis = x.dims.size(); axis-- > 0; rest /= indices.dims[axis]) {
      const int64_t own = rest % indices.dims[axis];
      const int64_t position = axis == put_axis ? indices.integer_at(element) : own;
      target += checked_index(position, x.dims[axis]) * target_stride;
      source += checked_index(own, updates.dims[axis]) * source_stride;
      target_stride *= x.dims[axis];
      source_stride *= updates.dims[axis];
    }
    writes.targets.push_back(target);
    writes.sources.push_back(source);
  }
  return write_into(x, updates, writes, merge_named(call.attributes.text("reduce", "assign")),
                    call.attributes.flag("include_self", true));
}

/// An index of NumPy's advanced indexing, as positions among `extent`. A mask spans several axes.
struct AdvancedIndex {
  Dims dims;
  std::vector<int64_t> positions;
  int64_t extent = 1;
  size_t axes = 1;
};

AdvancedIndex advanced_index(const Tensor& index, const Dims& remaining) {
  const bool is_mask = index.dtype == DType::boolean;
  const size_t axes = is_mask ? index.dims.size() : 1;
  if (axes > remaining.size()) throw InputError("there are more indices than axes");
  if (!is_mask) return {index.dims, checked_indices(index, remaining[0]), remaining[0]};

  require_dims(index.dims, {remaining.begin(), remaining.begin() + std::ssize(index.dims)},
               "a mask");
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < index.element_count(); ++i) {
    if (index.integer_at(i) != 0) positions.push_back(i);
  }
  return {{std::ssize(positions)}, positions, index.element_count(), axes};
}

/// The inputs are the tensor, an index for each of its first axes, and the updates.
std::vector<Tensor> index_put(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const Tensor& updates = input_of(call, std::max<size_t>(call.inputs.size() - 1, 2));
  std::vector<AdvancedIndex> indices;
  Dims remaining = x.dims, dims;
  for (size_t i = 1; i + 1 < call.inputs.size(); ++i) {
    const AdvancedIndex& index = indices.emplace_back(advanced_index(call.inputs[i], remaining));
    remaining.erase(remaining.begin(), remaining.begin() + static_cast<int64_t>(index.axes));
    dims = broadcast_dims(dims, index.dims);
  }
  std::vector<int64_t> blocks(product(dims));
  for (const AdvancedIndex& index : indices) {
    const std::vector<int64_t> sources = broadcast_sources(index.dims, dims);
    for (size_t i = 0; i < blocks.size(); ++i) {
      blocks[i] = blocks[i] * index.extent + index.positions[sources[i]];
    }
  }
  Writes writes = block_writes(blocks, product(remaining));
  dims.insert(dims.end(), remaining.begin(), remaining.end());
  writes.sources = broadcast_sources(updates.dims, dims);
  return write_into(x, updates, writes,
                    call.attributes.flag("accumulate") ? Merge::add : Merge::assign);
}

std::vector<Tensor> unpool(const HostCall& call) {
  const Tensor& x = input_of(call, 0, {any, any, any, any});
  const Dims& dims = result_of(call, 0).dims;
  require_dims(dims, {x.dims[0], x.dims[1], any, any}, "the result");
  const int64_t pooled_size = product(x.dims, 2), size = product(dims, 2);
  std::vector<int64_t> targets = checked_indices(input_of(call, 1, x.dims), size);
  for (int64_t i = 0; i < std::ssize(targets); ++i) targets[i] += i / pooled_size * size;
  return write_into(Tensor::zeros(x.dtype, dims), x, block_writes(targets, 1), Merge::assign);
}

}  // namespace

std::vector<HostOp> scatter_ops() {
  return {{"scatter", scatter},     {"scatter_nd_add", scatter_nd_add},
          {"index_add", index_add}, {"put_along_axis", put_along_axis},
          {"index_put", index_put}, {"unpool", unpool}};
}

}  // namespace graphc::host

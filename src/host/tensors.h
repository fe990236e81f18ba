#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "host/host_ops.h"
#include "support/error.h"

// What host code does with its tensors. Every check throws InputError.
namespace graphc::host {

using Dims = std::vector<int64_t>;

/// A dim that require_dims lets be anything.
inline constexpr int64_t any = -1;

const Tensor& input_of(const HostCall& call, size_t index);
const ExpectedResult& result_of(const HostCall& call, size_t index);
void require_dims(const Dims& actual, const Dims& wanted, std::string_view what);
/// The input, which must have these dims.
const Tensor& input_of(const HostCall& call, size_t index, const Dims& dims);
/// An attribute in [1, 2^31).
int64_t positive_attribute(const Attributes& attributes, std::string_view name, int64_t fallback);
/// An index that counts from the end if it is negative.
int64_t checked_index(int64_t index, int64_t extent);

int64_t product(const Dims& dims, size_t first = 0);
/// NumPy's rule.
Dims broadcast_dims(const Dims& a, const Dims& b);
/// For each element of a tensor of `target`, the element of one of `source` that broadcasts to it.
std::vector<int64_t> broadcast_sources(const Dims& source, const Dims& target);

/// A tensor seen as [outer, extent, inner] around one axis. Rank 0 counts as [1].
struct AroundAxis {
  AroundAxis(const Dims& dims, int64_t signed_axis);

  int64_t offset(int64_t outer_index, int64_t position, int64_t inner_index) const {
    return (outer_index * extent + position) * inner + inner_index;
  }

  size_t axis = 0;
  int64_t outer = 1, extent = 1, inner = 1;
};

/// The two tensors have one dtype.
void copy_elements(Tensor& to, int64_t to_index, const Tensor& from, int64_t from_index,
                   int64_t count = 1);
/// The given positions of one axis.
Tensor take_positions(const Tensor& x, int64_t axis, const std::vector<int64_t>& positions);
/// A total order in which NaN is the largest number. Exact for every dtype.
bool is_less(const Tensor& a, int64_t a_index, const Tensor& b, int64_t b_index);

// Conversions, for T of float, double and int64_t.

template <typename T>
std::vector<T> values_of(const Tensor& tensor);
template <typename T>
Tensor tensor_of(DType dtype, Dims dims, const std::vector<T>& values);

}  // namespace graphc::host

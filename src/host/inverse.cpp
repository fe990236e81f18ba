// The inverse of a matrix, by Gauss and Jordan's elimination with row exchanges.

#include <algorithm>
#include <cmath>
#include <span>

#include "host/host_table.h"
#include "host/tensors.h"

namespace graphc::host {
namespace {

/// Turns `matrix` into the identity, and `result`, which holds zeros, into its inverse.
void invert(int64_t side, std::span<double> matrix, std::span<double> result) {
  const auto row_of = [&](std::span<double> all, int64_t row) {
    return all.subspan(row * side, side);
  };
  for (int64_t row = 0; row < side; ++row) row_of(result, row)[row] = 1;
  for (int64_t column = 0; column < side; ++column) {
    const auto entry = [&](int64_t row) { return row_of(matrix, row)[column]; };
    int64_t largest = column;
    for (int64_t row = column + 1; row < side; ++row) {
      if (std::fabs(entry(row)) > std::fabs(entry(largest))) largest = row;
    }
    const double pivot = entry(largest);
    if (pivot == 0) throw InputError("a matrix has no inverse");
    for (const std::span<double> all : {matrix, result}) {
      if (largest != column) std::ranges::swap_ranges(row_of(all, column), row_of(all, largest));
      for (double& value : row_of(all, column)) value /= pivot;
    }
    for (int64_t row = 0; row < side; ++row) {
      if (row == column) continue;
      const double factor = entry(row);
      for (const std::span<double> all : {matrix, result}) {
        for (int64_t i = 0; i < side; ++i) row_of(all, row)[i] -= factor * row_of(all, column)[i];
      }
    }
  }
}

std::vector<Tensor> inverse(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  if (x.dims.size() < 2 || x.dims.back() != x.dims.end()[-2])
    throw InputError("only a square matrix has an inverse");
  const int64_t side = x.dims.back();
  std::vector<double> matrices = values_of<double>(x);
  std::vector<double> results(matrices.size());
  for (int64_t first = 0; first < std::ssize(matrices); first += side * side) {
    invert(side, std::span(matrices).subspan(first, side * side),
           std::span(results).subspan(first, side * side));
  }
  return {tensor_of(x.dtype, x.dims, results)};
}

}  // namespace

std::vector<HostOp> inverse_ops() { return {{"inverse", inverse}}; }

}  // namespace graphc::host

#pragma once

#include <cstdint>

namespace graphc::host {

/// A row-major matrix in memory, or its transpose.
template <typename T>
struct Factor {
  const T* data = nullptr;
  int64_t row_stride = 0;
  bool transposed = false;
};

/// Adds a (rows by depth) times b (depth by columns) to the row-major `c`. T is float or double.
template <typename T>
void add_product(int64_t rows, int64_t columns, int64_t depth, Factor<T> a, Factor<T> b, T* c,
                 int64_t c_row_stride);

}  // namespace graphc::host

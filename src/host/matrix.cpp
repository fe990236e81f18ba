#include "host/matrix.h"

#include <Eigen/Core>

namespace graphc::host {

template <typename T>
void add_product(int64_t rows, int64_t columns, int64_t depth, Factor<T> a, Factor<T> b, T* c,
                 int64_t c_row_stride) {
  if (rows == 0 || columns == 0 || depth == 0) return;
  using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using ColumnMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;
  using Stride = Eigen::OuterStride<>;

  const auto with_matrix = [](Factor<T> factor, int64_t height, int64_t width, const auto& use) {
    const Stride stride(factor.row_stride);
    if (factor.transposed) {
      use(Eigen::Map<const ColumnMajor, 0, Stride>(factor.data, height, width, stride));
    } else {
      use(Eigen::Map<const RowMajor, 0, Stride>(factor.data, height, width, stride));
    }
  };
  Eigen::Map<RowMajor, 0, Stride> result(c, rows, columns, Stride(c_row_stride));
  with_matrix(a, rows, depth, [&](const auto& left) {
    with_matrix(b, depth, columns, [&](const auto& right) { result.noalias() += left * right; });
  });
}

template void add_product(int64_t, int64_t, int64_t, Factor<float>, Factor<float>, float*, int64_t);
template void add_product(int64_t, int64_t, int64_t, Factor<double>, Factor<double>, double*,
                          int64_t);

}  // namespace graphc::host

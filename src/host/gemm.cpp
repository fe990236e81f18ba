#include "host/gemm.h"

#include <algorithm>
#include <vector>

#include "host/matrix.h"
#include "support/error.h"
#include "support/narrow_float.h"

namespace graphc {
namespace {

/// A batch of matrices as it lies in memory: `columns` runs of `rows` elements in each.
struct Stored {
  const char* name;
  GemmArguments::Matrix layout;
  int64_t rows;
  int64_t columns;

  Stored(const char* matrix_name, const GemmArguments::Matrix& matrix, int64_t height,
         int64_t width)
      : name(matrix_name),
        layout(matrix),
        rows(matrix.transposed ? width : height),
        columns(matrix.transposed ? height : width) {}

  int64_t column_start(int64_t batch, int64_t column) const {
    return layout.offset + batch * layout.batch_stride + column * layout.leading;
  }
};

void check_size(const char* name, int64_t size) {
  if (size < 0 || size > INT32_MAX)
    throw InputError("cuBLAS refuses a GEMM whose {} is {}", name, size);
}

void check_layout(const Stored& matrix) {
  const int64_t leading = matrix.layout.leading;
  if (leading < std::max<int64_t>(matrix.rows, 1) || leading > INT32_MAX) {
    throw InputError("cuBLAS refuses a GEMM whose {} has {} rows and a leading dimension of {}",
                     matrix.name, matrix.rows, leading);
  }
}

void check_bounds(const Stored& matrix, int64_t batch_count, size_t capacity) {
  if (matrix.rows == 0 || matrix.columns == 0) return;
  using Wide = __int128;
  const Wide batch_span = Wide{batch_count - 1} * matrix.layout.batch_stride;
  const Wide matrix_span = Wide{matrix.columns - 1} * matrix.layout.leading + matrix.rows;
  const Wide first = matrix.layout.offset + std::min<Wide>(batch_span, 0);
  const Wide end = matrix.layout.offset + std::max<Wide>(batch_span, 0) + matrix_span;
  if (first < 0 || end > static_cast<Wide>(capacity)) {
    throw InputError("a GEMM's {} leaves its buffer of {} elements", matrix.name, capacity);
  }
}

/// Results may interleave, as the heads of an attention do, so each distance is tried.
void check_results_are_apart(const Stored& c, int64_t batch_count) {
  const int64_t span = (c.columns - 1) * c.layout.leading + c.rows;
  for (int64_t apart = 1; apart < batch_count; ++apart) {
    const int64_t distance = std::abs(apart * c.layout.batch_stride);
    if (distance >= span) return;
    const int64_t within_column = distance % c.layout.leading;
    if (within_column < c.rows || c.layout.leading - within_column < c.rows) {
      throw InputError("the results of a batched GEMM overlap: its batch stride is {}",
                       c.layout.batch_stride);
    }
  }
}

/// Elements of type Storage are multiplied and summed as Real.
template <typename Storage, typename Real>
struct Precision {
  Real (*widen)(Storage);
  Storage (*narrow)(Real);

  std::vector<Real> load(const Stored& matrix, int64_t batch, const uint8_t* buffer) const {
    std::vector<Real> dense(matrix.rows * matrix.columns);
    for (int64_t column = 0; column < matrix.columns && matrix.rows > 0; ++column) {
      const auto* run =
          reinterpret_cast<const Storage*>(buffer) + matrix.column_start(batch, column);
      std::transform(run, run + matrix.rows, dense.begin() + column * matrix.rows, widen);
    }
    return dense;
  }

  void multiply(const GemmArguments& gemm, const uint8_t* a, const uint8_t* b, uint8_t* c) const {
    const Stored left("A", gemm.a, gemm.m, gemm.k), right("B", gemm.b, gemm.k, gemm.n);
    const Stored result("C", gemm.c, gemm.m, gemm.n);
    for (int64_t batch = 0; batch < gemm.batch_count; ++batch) {
      const std::vector<Real> dense_a = load(left, batch, a), dense_b = load(right, batch, b);
      std::vector<Real> dense_c(gemm.m * gemm.n);
      // Read as row-major, every matrix is its own transpose, so the factors swap.
      host::add_product<Real>(
          gemm.n, gemm.m, gemm.k, {dense_b.data(), right.rows, gemm.b.transposed},
          {dense_a.data(), left.rows, gemm.a.transposed}, dense_c.data(), gemm.m);
      for (int64_t column = 0; column < gemm.n; ++column) {
        const auto run = dense_c.begin() + column * gemm.m;
        std::transform(run, run + gemm.m,
                       reinterpret_cast<Storage*>(c) + result.column_start(batch, column), narrow);
      }
    }
  }
};

template <typename T>
T unchanged(T value) {
  return value;
}

bool has_no_results(const GemmArguments& gemm) {
  return gemm.m == 0 || gemm.n == 0 || gemm.batch_count == 0;
}

}  // namespace

void check_gemm(const GemmArguments& gemm, size_t a_bytes, size_t b_bytes, size_t c_bytes) {
  if (!is_float(gemm.dtype)) throw InputError("cuBLAS has no GEMM for {}", dtype_name(gemm.dtype));
  if (gemm.c.transposed) throw InputError("cuBLAS cannot transpose the result of a GEMM");
  check_size("m", gemm.m);
  check_size("n", gemm.n);
  check_size("k", gemm.k);
  check_size("batch count", gemm.batch_count);
  const Stored a("A", gemm.a, gemm.m, gemm.k), b("B", gemm.b, gemm.k, gemm.n);
  const Stored c("C", gemm.c, gemm.m, gemm.n);
  for (const Stored& matrix : {a, b, c}) check_layout(matrix);
  if (has_no_results(gemm)) return;

  const size_t element = dtype_size(gemm.dtype);
  check_bounds(a, gemm.batch_count, a_bytes / element);
  check_bounds(b, gemm.batch_count, b_bytes / element);
  check_bounds(c, gemm.batch_count, c_bytes / element);
  check_results_are_apart(c, gemm.batch_count);
}

void host_gemm(const GemmArguments& gemm, std::span<const uint8_t> a, std::span<const uint8_t> b,
               std::span<uint8_t> c) {
  check_gemm(gemm, a.size(), b.size(), c.size());
  if (has_no_results(gemm)) return;
  const auto run = [&](auto precision) { precision.multiply(gemm, a.data(), b.data(), c.data()); };
  switch (gemm.dtype) {
    case DType::f16: return run(Precision<uint16_t, float>{half_to_float, float_to_half});
    case DType::bf16: return run(Precision<uint16_t, float>{bfloat16_to_float, float_to_bfloat16});
    case DType::f32: return run(Precision<float, float>{unchanged, unchanged});
    default: return run(Precision<double, double>{unchanged, unchanged});
  }
}

}  // namespace graphc

#include "host/gemm.h"

#include <functional>

#include "support/error.h"
#include "tensor/tensor.h"
#include "testing/catch.h"

namespace graphc {
namespace {

/// Small whole numbers, so that every sum is exact in every dtype.
Tensor pattern(DType dtype, int64_t count, int64_t period) {
  Tensor tensor = Tensor::zeros(dtype, {count});
  for (int64_t i = 0; i < count; ++i) tensor.set_real(i, static_cast<double>(i * i % period - 2));
  return tensor;
}

int64_t position(const GemmArguments::Matrix& matrix, int64_t batch, int64_t row, int64_t column) {
  if (matrix.transposed) std::swap(row, column);
  return matrix.offset + batch * matrix.batch_stride + column * matrix.leading + row;
}

Tensor by_definition(const GemmArguments& gemm, const Tensor& a, const Tensor& b, Tensor c) {
  for (int64_t batch = 0; batch < gemm.batch_count; ++batch) {
    for (int64_t element = 0; element < gemm.m * gemm.n; ++element) {
      const int64_t row = element % gemm.m, column = element / gemm.m;
      double sum = 0;
      for (int64_t i = 0; i < gemm.k; ++i) {
        sum += a.real_at(position(gemm.a, batch, row, i)) *
               b.real_at(position(gemm.b, batch, i, column));
      }
      c.set_real(position(gemm.c, batch, row, column), sum);
    }
  }
  return c;
}

void check_against_definition(const GemmArguments& gemm) {
  const Tensor a = pattern(gemm.dtype, 400, 7), b = pattern(gemm.dtype, 400, 5);
  Tensor c = pattern(gemm.dtype, 400, 11);
  const Tensor expected = by_definition(gemm, a, b, c);
  host_gemm(gemm, a.bytes, b.bytes, c.bytes);
  for (int64_t i = 0; i < c.element_count(); ++i) REQUIRE(c.real_at(i) == expected.real_at(i));
}

/// Two dense products of 4 by 3 and 3 by 5, which fill buffers of 24, 30 and 40 floats.
GemmArguments dense_pair() {
  return {DType::f32, 4, 5, 3, 2, {false, 0, 4, 12}, {false, 0, 3, 15}, {false, 0, 4, 20}};
}

std::string refusal(const std::function<void(GemmArguments&)>& change) {
  GemmArguments gemm = dense_pair();
  change(gemm);
  try {
    check_gemm(gemm, 24 * sizeof(float), 30 * sizeof(float), 40 * sizeof(float));
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_CASE("the host GEMM follows transposes, offsets and strides, and writes nothing else") {
  GemmArguments gemm{DType::f32,        9, 7, 6, 3, {false, 3, 11, 100}, {false, 5, 8, 0},
                     {false, 2, 10, 75}};
  gemm.dtype = GENERATE(DType::f16, DType::bf16, DType::f32, DType::f64);
  gemm.a.transposed = GENERATE(false, true);
  gemm.b.transposed = GENERATE(false, true);
  check_against_definition(gemm);
}

TEST_CASE("the results of a batch may interleave") {
  check_against_definition(
      {DType::f32, 4, 5, 3, 3, {false, 0, 4, 12}, {false, 0, 3, 15}, {false, 0, 12, 4}});
}

TEST_CASE("a GEMM over nothing writes zeros, and one without results writes nothing") {
  GemmArguments gemm = dense_pair();
  gemm.k = 0;
  check_against_definition(gemm);
  gemm = dense_pair();
  gemm.n = 0;
  check_against_definition(gemm);
}

TEST_CASE("the host GEMM sums 16-bit floats in float32") {
  const DType dtype = GENERATE(DType::f16, DType::bf16);
  Tensor ones = Tensor::zeros(dtype, {4096}), sum = Tensor::zeros(dtype, {1});
  for (int64_t i = 0; i < 4096; ++i) ones.set_real(i, 1);
  host_gemm({dtype, 1, 1, 4096, 1, {}, {false, 0, 4096}, {}}, ones.bytes, ones.bytes, sum.bytes);
  CHECK(sum.real_at(0) == 4096);
}

TEST_CASE("the host GEMM refuses what cuBLAS would") {
  using testing::contains;
  CHECK(refusal([](auto&) {}).empty());
  CHECK_THAT(refusal([](auto& gemm) { gemm.dtype = DType::i32; }), contains("no GEMM for int32"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.k = -1; }), contains("k is -1"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.n = int64_t{1} << 31; }), contains("n is 2147483648"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.a.leading = 3; }), contains("A has 4 rows"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.b.transposed = true; }), contains("B has 5 rows"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.k = gemm.b.leading = 0; }), contains("dimension of 0"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.c.transposed = true; }), contains("cannot transpose"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.c.batch_stride = 0; }), contains("overlap"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.c.batch_stride = 19; }), contains("overlap"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.a.offset = 1; }), contains("A leaves its buffer"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.b.batch_stride = -1; }),
             contains("B leaves its buffer"));
  CHECK_THAT(refusal([](auto& gemm) { gemm.c.batch_stride = INT64_MAX; }), contains("C leaves"));
}

}  // namespace graphc

// Rows that are few, long or odd, and launches that several reductions share.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "kernel_checks.h"
#include "ops/formulas.h"
#include "plan/statistics.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

Value normalized(Value x) {
  const Moments moments = moments_of(x, {1});
  return moments.centered * rsqrt(moments.variance + 1e-5);
}

std::string source_of(const TestProgram& program) {
  return program.compiled().plan.groups.back().kernels[0].source;
}

std::vector<double> wave(int64_t count) {
  std::vector<double> values;
  for (int64_t i = 0; i < count; ++i) values.push_back(3 + std::sin(0.37 * static_cast<double>(i)));
  return values;
}

void check_against_unfused(const TestProgram& program, const std::vector<Tensor>& inputs) {
  Executor unfused(program.reference_plan(), nullptr, full_host_code());
  unfused.set_inputs(inputs);
  const std::vector<double> expected = values_of(unfused.run()[0]);
  const std::vector<double> actual = Runner(program)(inputs);
  REQUIRE(actual.size() == expected.size());
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::fabs(value));
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!(std::fabs(actual[i] - expected[i]) <= 1e-5 * largest)) FAIL(i);
  }
}

}  // namespace

TEST_CASE("a running total over a few long lines is cut into pieces") {
  const auto [prim, length, inner] = GENERATE(table<Prim, int64_t, int64_t>(
      {{Prim::scan_sum, 9001, 1}, {Prim::scan_sum, 256, 5}, {Prim::scan_min, 301, 3}}));
  TestProgram program;
  program.output(
      scan(prim, program.input("x", {program.builder().new_symbol(), length, inner}), 1));
  CHECK(program.planned().plan.groups.size() == 3);
  check_against_unfused(program,
                        {tensor_of(DType::f32, {2, length, inner}, wave(2 * length * inner))});
}

TEST_CASE("a running product stays 0 after a 0, however large the later factors") {
  const auto [length, inner] = GENERATE(table<int64_t, int64_t>({{30, 1}, {8192, 1}, {200, 2}}));
  TestProgram program;
  program.output(scan(Prim::scan_prod, program.input("x", {1, length, inner}), 1));
  std::vector<double> factors(length * inner, 1e6);
  std::fill_n(factors.begin(), inner, 0);
  const std::vector<double> result =
      Runner(program)({tensor_of(DType::f32, {1, length, inner}, factors)});
  CHECK(std::ranges::count(result, 0.0) == length * inner);
}

TEST_CASE("a norm of equal large numbers is 0") {
  // In registers, peeled, streamed, and cut into pieces.
  const auto [rows, length] =
      GENERATE(table<int64_t, int64_t>({{2, 768}, {2, 1023}, {0, 20000}, {1, 40000}}));
  TestProgram program;
  const Shape shape = rows > 0 ? Shape{rows, length} : Shape{1, program.builder().new_symbol()};
  program.output(normalized(program.input("x", shape)));
  const int64_t count = std::max<int64_t>(rows, 1);
  const std::vector<double> result =
      Runner(program)({tensor_of(DType::f32, {count, length}, {10000.123})});
  CHECK(std::ranges::count(result, 0.0) == count * length);
}

TEST_CASE("a few long rows are cut into pieces") {
  const int64_t length = GENERATE(40000, 40009);
  const bool is_norm = GENERATE(false, true);
  TestProgram program;
  const Value x = program.input("x", {2, length});
  program.output(is_norm ? normalized(x) : softmax_of(x));
  std::vector<double> values = wave(2 * length);
  if (!is_norm) std::fill_n(values.begin(), 9000, -INFINITY);
  check_against_unfused(program, {tensor_of(DType::f32, {2, length}, values)});
  const Plan plan = program.compiled().plan;
  CHECK(plan.groups.front().kernels[0].variants[0].blocks.constant() >= 64);
  if (length % 2 == 0) CHECK(statistics_of(plan).launches == 3);
}

TEST_CASE("a norm over an image of unknown size is cut into its lines") {
  TestProgram program;
  const Dim height = program.builder().new_symbol();
  const Value x = program.input("x", {2, 3, height, program.builder().new_symbol()});
  const Moments moments = moments_of(x, {1, 2, 3});
  program.output(moments.centered * rsqrt(moments.variance + 1e-5));
  check_against_unfused(program, {tensor_of(DType::f32, {2, 3, 17, 21}, wave(2142))});
  CHECK(statistics_of(program.planned().plan).launches == 3);
}

TEST_CASE("odd rows are peeled to whole vectors") {
  const DType dtype = GENERATE(DType::f32, DType::f16);
  TestProgram program;
  const Dim length = dtype == DType::f32 ? Dim(1023) : program.builder().new_symbol();
  const Value x = program.input("x", {9, length}, dtype);
  program.output(cast(normalized(x) * program.input("scale", {length}, dtype), dtype));
  CHECK(verified_kind(program) == "row_reduction");
  CHECK_THAT(source_of(program), contains("first_vector"));
}

TEST_CASE("odd rows share one aligned copy of their scale and bias") {
  const auto [dtype, rows, length] = GENERATE(table<DType, int, int>(
      {{DType::f32, 133, 1023}, {DType::f32, 160, 130}, {DType::f16, 150, 515}}));
  TestProgram program;
  const Value x =
      program.input("x", {rows, length}, dtype) + program.input("bias", {length}, dtype);
  program.output(cast(normalized(x) * program.input("scale", {length}), dtype));
  CHECK(verified_kind(program) == "row_reduction");
  CHECK_THAT(source_of(program), contains("columns_2"));
}

TEST_CASE("a row just past the registers is read once, with its end in shared memory") {
  const auto [dtype, length, fits] = GENERATE(table<DType, int, bool>(
      {{DType::f32, 40000, true}, {DType::f16, 50257, true}, {DType::f32, 50257, false}}));
  TestProgram program;
  const Value x = program.input("x", {program.builder().new_symbol(), length}, dtype);
  program.output(cast(length == 40000 ? normalized(x) : softmax_of(x), dtype));
  CHECK(verified_kind(program) == "row_reduction");
  const CompiledKernel kernel = program.compiled().plan.groups.back().kernels[0];
  CHECK((kernel.variants[0].shared_bytes > 16384) == fits);
  CHECK(kernel.variants[0].spill_bytes == 0);
}

TEST_CASE("a team that takes several rows gives each its own norm") {
  TestProgram program;
  const DType dtype = GENERATE(DType::f32, DType::bf16);
  const Value x = program.input("x", {50688, 128}, dtype);
  const Value scale = program.input("scale", {128}, dtype);
  program.output(cast(fma(normalized(x), scale, program.input("bias", {128}, dtype)), dtype));
  CHECK(verified_kind(program) == "row_reduction");
  CHECK_THAT(source_of(program), contains("turn < 4"));
}

TEST_CASE("independent reductions share a launch") {
  TestProgram program;
  Value total = real_constant(program.builder(), DType::f32, 0);
  std::vector<Tensor> inputs;
  for (const int64_t length : {7, 64, 300, 5000, 130001, 262144}) {
    const Value x = program.input("x" + std::to_string(length), {length});
    total = total + sum_of_all(x * x);
    inputs.push_back(tensor_of(DType::f32, {length}, wave(length)));
  }
  program.output(total);
  check_against_unfused(program, inputs);
  CHECK(statistics_of(program.planned().plan).launches <= 4);
  CHECK(verified_kind(program) == "row_reduction");
}

TEST_CASE("float16 arithmetic in one instruction has the bits of float32's, rounded") {
  const Prim prim = GENERATE(Prim::add, Prim::sub, Prim::mul);
  TestProgram program;
  const Value x = program.input("x", {16, 1}, DType::f16);
  program.output(cast(binary(prim, widen(x), widen(reshape(x, {16}))), DType::f16));
  const std::vector<Tensor> inputs = {tensor_of(DType::f16, {16, 1},
                                                {0, -0.0, 6e-8, -3e-5, 0x1p-11, 0.1, 1, 1 + 0x1p-10,
                                                 -1.5, 3, 2048, 2050, 300, 65504, -65504, 16})};
  Executor unfused(program.reference_plan(), nullptr, full_host_code());
  unfused.set_inputs(inputs);
  const std::vector<double> actual = Runner(program)(inputs);
  const std::vector<double> expected = values_of(unfused.run()[0]);
  CHECK(actual == expected);
  const auto is_negative = [](double value) { return std::signbit(value); };
  CHECK(std::ranges::equal(actual, expected, {}, is_negative, is_negative));
  CHECK_THAT(source_of(program), contains("_halves("));
}

TEST_CASE("GELU in float16 is within an ulp for every finite number") {
  const bool approximate = GENERATE(false, true);
  std::vector<double> values;
  for (int exponent = -14; exponent < 16; ++exponent) {
    for (int step = exponent == -14 ? 0 : 1024; step < 2048; ++step) {
      for (const int sign : {-1, 1}) values.push_back(std::ldexp(sign * step, exponent - 10));
    }
  }
  const auto count = static_cast<int64_t>(values.size());
  TestProgram program;
  program.output(cast(gelu(program.input("x", {count}, DType::f16), approximate), DType::f16));
  const std::vector<double> results = Runner(program)({tensor_of(DType::f16, {count}, values)});
  double worst = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double x = values[i];
    const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    const double exact =
        approximate ? x / (1 + std::exp(-2 * inner)) : x * std::erfc(-x / std::numbers::sqrt2) / 2;
    const double ulp = std::ldexp(1, std::max(std::ilogb(std::fabs(exact) + 1e-30), -14) - 10);
    const double error = std::fabs(results[i] - exact) / ulp;
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  CHECK(worst < 0.7);
}

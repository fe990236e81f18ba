#include <cmath>

#include "kernel_checks.h"
#include "support/error.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

Value normalized(Value x, int64_t axis) {
  const Value count = cast(size_value(x.builder(), x.dim(axis)), DType::f32);
  const Value centred = x - reduce(Prim::reduce_sum, x, {axis}, true) / count;
  const Value variance = reduce(Prim::reduce_sum, centred * centred, {axis}, true) / count;
  return centred * unary(Prim::rsqrt, variance + 1e-5);
}

}  // namespace

TEST_CASE("a row is divided by its sum at every length up to 2,049") {
  TestProgram program;
  const Value x = program.input("x", {1, program.builder().new_symbol()});
  program.output(x / reduce(Prim::reduce_sum, x, {1}, true));
  Runner run(program);
  for (int64_t length = 1; length <= 2049; ++length) {
    const std::vector<double> shares = run({tensor_of(DType::f32, {1, length}, {1})});
    if (shares != std::vector<double>(length, 1.0f / static_cast<float>(length))) FAIL(length);
  }
  SUCCEED();
}

TEST_CASE("static rows are right at every kind of team size") {
  // From part of a warp, through 3 and 9 to 15 warps, to a whole block and a streamed row.
  const int64_t length =
      GENERATE(2, 10, 100, 768, 1536, 2049, 2561, 5632, 6144, 3201, 7168, 7680, 32000, 40001);
  TestProgram program;
  // A few rows that are known to be so long would be cut into pieces.
  const Dim rows = length < 16384 ? Dim(3) : program.builder().new_symbol();
  program.output(softmax_of(program.input("x", {rows, length})));
  CHECK(verified_kind(program) == "row_reduction");
}

TEST_CASE("columns are normalised alone, in registers and streamed") {
  TestProgram program;
  const Dim length = GENERATE(5, 20, 100, 3000);
  program.output(normalized(program.input("x", {2, length, 36}), 1));
  CHECK(verified_kind(program) == "column_reduction");
}

TEST_CASE("a streamed variance survives a large mean") {
  TestProgram program;
  program.output(normalized(program.input("x", {1, 100000}), 1));
  const std::vector<double> result =
      Runner(program)({tensor_of(DType::f32, {1, 100000}, {4095, 4097})});
  CHECK(std::abs(result[0] + 1) < 1e-3);
  CHECK(std::abs(result[1] - 1) < 1e-3);
}

TEST_CASE("a streamed softmax treats infinities as the unfused one does") {
  TestProgram program;
  program.output(softmax_of(program.input("x", {1, 65536})));
  Runner run(program);
  const auto first_two = [&](const std::vector<double>& pattern) {
    std::vector<double> result = run({tensor_of(DType::f32, {1, 65536}, pattern)});
    result.resize(2);
    return result;
  };
  CHECK(first_two({-INFINITY, 0}) == std::vector{0.0, 1.0 / 32768});
  CHECK(std::isnan(first_two({-INFINITY})[0]));
  CHECK(std::isnan(first_two({0, INFINITY})[0]));
  CHECK(std::isnan(first_two({0, NAN})[0]));
}

TEST_CASE("split reductions are right where the pieces do not divide the row") {
  TestProgram program;
  const bool by_columns = GENERATE(false, true);
  const Value x = program.input("x", by_columns ? Shape{20011, 12} : Shape{300007});
  program.output(reduce(Prim::reduce_max, x - 10.0, {0}, false));
  CHECK(program.planned().plan.groups.size() == 2);
  CHECK(verified_kind(program) == (by_columns ? "column_reduction" : "row_reduction"));
}

TEST_CASE("unknown dims may broadcast either way, and eight of them add no variants") {
  const int count = GENERATE(2, 8);
  TestProgram program;
  Value sum = program.input("x", {program.builder().new_symbol()});
  for (int i = 1; i < count; ++i) sum = sum + program.input("y", {program.builder().new_symbol()});
  program.output(sum);
  Runner run(program);
  REQUIRE(run.plan().groups.size() == 1);
  CHECK(run.plan().groups[0].kernels[0].variants.size() == 2);

  const auto add = [&](int64_t first, int64_t others) {
    std::vector<Tensor> inputs(count, tensor_of(DType::f32, {others}, {1}));
    inputs[0] = tensor_of(DType::f32, {first}, {100});
    return run(inputs);
  };
  const std::vector<double> expected(5, 99 + count);
  CHECK(add(1, 5) == expected);
  CHECK(add(5, 1) == expected);
  CHECK(add(5, 5) == expected);
  CHECK_THROWS_AS(add(3, 5), InputError);
}

TEST_CASE("vectors are used only where alignment is proved") {
  TestProgram program;
  SECTION("a float16 slice from an odd column") {
    program.output(slice(program.input("x", {4, 9}, DType::f16), 1, 1, 8));
    CHECK(verified_kind(program) == "elementwise");
  }
  SECTION("a bfloat16 transpose with odd sides") {
    program.output(transpose(program.input("x", {33, 65}, DType::bf16), {1, 0}));
    CHECK(verified_kind(program) == "transpose");
  }
  SECTION("a view that starts one element in") {
    program.output(slice(program.input("x", {1025}), 0, 1, 1024) + program.input("y", {1024}));
    CHECK(verified_kind(program) == "elementwise");
  }
  SECTION("a pointer that is one element off is refused") {
    program.output(program.input("x", {1024}) * 2.0);
    const Variant variant = program.compiled().plan.groups[0].kernels[0].variants[0];
    CHECK_THROWS_WITH(prepare_launch(variant, {}, {4096 + 4, 8192}), contains("not aligned"));
  }
}

TEST_CASE("int8 arithmetic keeps its sign after a vector load") {
  TestProgram program;
  const Value x = program.input("x", {64}, DType::i8);
  program.output(binary(Prim::shr, x + x, 1) + x / 4);
  CHECK(Runner(program)({tensor_of(DType::i8, {64}, {-20})}) == std::vector<double>(64, -25));
}

TEST_CASE("a sum of squared distances from a given centre is infinite if an element is") {
  TestProgram program;
  const Value x = program.input("x", {2, 4});
  const Value distance = x - program.input("centre", {2, 1});
  program.output(reduce(Prim::reduce_sum, distance * distance, {1}, false));
  const Tensor elements = tensor_of(DType::f32, {2, 4}, {INFINITY, 1, 1, 1, 2, 2, 2, 2});
  CHECK(Runner(program)({elements, tensor_of(DType::f32, {2, 1}, {0})}) ==
        std::vector<double>{INFINITY, 16});
}

TEST_CASE("a streamed sum of squared distances from the maximum is infinite if an element is") {
  TestProgram program;
  const Value x = program.input("x", {1, 65536});
  const Value distance = x - reduce(Prim::reduce_max, x, {1}, true);
  program.output(reduce(Prim::reduce_sum, distance * distance, {1}, false));
  CHECK(Runner(program)({tensor_of(DType::f32, {1, 65536}, {-INFINITY, 1})})[0] == INFINITY);
}

TEST_CASE("a transpose is right with vectors on either side, on both, and in long tiles") {
  const auto [dtype, batch, rows, columns] =
      GENERATE(table<DType, int, int, int>({{DType::f32, 3, 36, 45},
                                            {DType::f16, 3, 45, 34},
                                            {DType::f64, 1, 40, 72},
                                            {DType::i8, 2, 64, 100},
                                            {DType::f32, 1100, 128, 12}}));
  TestProgram program;
  const Value x = program.input("x", {batch, rows, columns}, dtype);
  program.output(cast(transpose(x, {0, 2, 1}) + program.input("y", {rows}, dtype), dtype));
  CHECK(verified_kind(program) == "transpose");
}

TEST_CASE("a long chain of transposes that do not compose is one correct kernel") {
  const std::vector<Shape> shapes = {{6, 5, 7}, {10, 3, 7}, {7, 2, 15}, {3, 14, 5}};
  const std::vector<std::vector<int64_t>> orders = {{1, 0, 2}, {2, 1, 0}, {0, 2, 1}};
  TestProgram program;
  Value x = program.input("x", {210});
  for (size_t i = 0; i < 60; ++i) x = transpose(reshape(x, shapes[i % 4]), orders[i % 3]);
  program.output(x);
  CHECK(program.planned().plan.groups.size() == 1);
  CHECK(verified_kind(program) == "elementwise");
}

TEST_CASE("a product of a slice waits for the tensor that says where the slice starts") {
  TestProgram program;
  const Value x = program.input("x", {3, 2});
  const Value w = program.input("w", {2, 1});
  const Dim row = program.builder().contents(program.input("row", {1}, DType::i64))[0];
  program.output(matmul(slice(x, 0, row, 1), w));
  Runner run(program);
  CHECK(run.plan().groups.size() == 1);
  const auto product_of_row = [&](double number) {
    return run({tensor_of(DType::f32, {3, 2}, {1, 2, 3, 4, 5, 6}),
                tensor_of(DType::f32, {2, 1}, {10, 1}), tensor_of(DType::i64, {1}, {number})});
  };
  CHECK(product_of_row(2) == std::vector<double>{56});
  CHECK_THROWS_AS(product_of_row(3), InputError);
}

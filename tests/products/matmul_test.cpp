#include "products/comparison.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Kinds = std::vector<std::string>;

Value swapped(Value x) { return transpose(x, {1, 0}); }

Value silu(Value x) { return x / (1 + unary(Prim::exp, -x)); }

TEST_CASE(
    "a ragged product is right in each dtype, on each architecture, however its operands lie") {
  const auto [dtype, arch] = GENERATE(table<DType, std::string>({{DType::f16, "sm_75"},
                                                                 {DType::bf16, "sm_75"},
                                                                 {DType::f32, "sm_75"},
                                                                 {DType::f16, "sm_80"},
                                                                 {DType::bf16, "sm_90"},
                                                                 {DType::f32, "sm_90"},
                                                                 {DType::f64, "sm_90"}}));
  CAPTURE(dtype_name(dtype), arch);
  TestProgram program;
  program.output(matmul(program.input("a", {72, 88}, dtype), program.input("b", {88, 40}, dtype)));
  program.output(matmul(swapped(program.input("c", {88, 72}, dtype)),
                        swapped(program.input("d", {40, 88}, dtype))));
  program.output(
      swapped(matmul(program.input("e", {37, 45}, dtype), program.input("f", {45, 19}, dtype))));
  const Comparison comparison(program, {.arch = arch});
  CHECK(comparison.kinds() == Kinds(3, "matmul"));
  comparison.agree_at({}, tolerance_of(dtype));
}

TEST_CASE("every candidate tile gives the product") {
  const auto [dtype, arch, is_swapped] =
      GENERATE(table<DType, std::string, bool>({{DType::f16, "sm_90", false},
                                                {DType::f32, "sm_90", false},
                                                {DType::f16, "sm_75", true},
                                                {DType::bf16, "sm_80", true}}));
  TestProgram program;
  // An odd number of rows that lie side by side in the result must be stored singly.
  const Value product = matmul(program.input("a", {is_swapped ? 259 : 136, 72}, dtype),
                               program.input("b", {72, is_swapped ? 24 : 136}, dtype));
  program.output(is_swapped ? swapped(product) : product);
  const Key key = key_of(program.planned().plan.groups.at(0));
  const std::vector<std::string> configs = candidates(key, {.arch = arch});
  CHECK(configs.size() >= (is_swapped ? 8 : 12));
  for (const std::string& config : configs) {
    CAPTURE(dtype_name(dtype), config);
    Comparison(program, {.arch = arch, .config = config}).agree_at({}, tolerance_of(dtype));
  }
  CHECK_THROWS_WITH(generate_kernel(key, {.config = "tile=3x3x3"}), contains("has no config"));
}

TEST_CASE("a few half-precision rows times a wide matrix take the tensor cores") {
  const auto [dtype, rows] = GENERATE(table<DType, int>({{DType::f16, 1}, {DType::bf16, 3}}));
  TestProgram program;
  const Value few = program.input("a", {rows, 72}, dtype);
  const Value wide = program.input("b", {7704, 72}, dtype);
  program.output(rows == 1 ? matmul(few, swapped(wide)) : matmul(wide, swapped(few)));
  const Comparison comparison(program, {.arch = "sm_80"});
  comparison.agree_at({}, tolerance_of(dtype));
  CHECK(comparison.tensor_core_instructions({}) > 0);
}

TEST_CASE("a large product takes dynamic shared memory only where the bundle may be of version 2") {
  TestProgram program;
  program.output(matmul(program.input("a", {4096, 2048}, DType::f16),
                        program.input("b", {2048, 4096}, DType::f16)));
  const bool is_allowed = GENERATE(false, true);
  const Comparison comparison(program, {.arch = "sm_80", .dynamic_shared = is_allowed});
  const Variant& variant = comparison.plan().groups.at(0).kernels[0].variants.at(0);
  CHECK((variant.dynamic_shared_bytes > 0) == is_allowed);
  CHECK(variant.spill_bytes == 0);
  comparison.verify();
}

TEST_CASE("sliced, reversed, joined and broadcast operands are read in place") {
  const DType dtype = GENERATE(DType::f16, DType::f32);
  TestProgram program;
  const Value wide = program.input("wide", {3, 40, 70}, dtype);
  const Value joined =
      concat({program.input("top", {8, 24}, dtype), program.input("bottom", {24, 24}, dtype)}, 0);
  program.output(matmul(slice(wide, 2, 3, 32), joined));
  program.output(matmul(program.input("shared", {20, 40}, dtype),
                        slice(slice(wide, 1, 39, 40, -1), 2, 1, 30, 2)));
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds(2, "matmul"));
  comparison.agree_at({}, tolerance_of(dtype));
}

TEST_CASE("products that share an operand share a launch, and so does what follows them") {
  const DType dtype = GENERATE(DType::f16, DType::f32);
  const int rows = GENERATE(1, 3, 50);
  CAPTURE(dtype_name(dtype), rows);
  TestProgram program;
  const Value x = program.input("x", {rows, 64}, dtype);
  for (const int width : {96, 24, 40}) {
    const std::string name = std::to_string(width);
    program.output(cast(matmul(x, program.input("w" + name, {64, width}, dtype)) +
                            program.input("b" + name, {width}, dtype),
                        dtype));
  }
  const Value y = program.input("y", {rows, 64}, dtype);
  const Value gate = matmul(y, program.input("gate", {64, 72}, dtype));
  program.output(cast(silu(gate) * matmul(y, program.input("up", {64, 72}, dtype)), dtype));
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds(2, "matmul"));
  comparison.agree_at({}, tolerance_of(dtype));
}

TEST_CASE("a cheap producer is computed on the way only where each element is fetched once") {
  const auto kinds_for = [](int columns) {
    TestProgram program;
    const Value scaled = program.input("x", {64, 48}) * program.input("scale", {48});
    program.output(matmul(scaled, program.input("w", {48, columns})));
    const Comparison comparison(program);
    comparison.agree_at({}, 2e-5);
    return comparison.kinds();
  };
  CHECK(kinds_for(32) == Kinds{"matmul"});
  CHECK(kinds_for(512) == Kinds{"elementwise", "matmul"});
}

TEST_CASE("one kernel serves any number of rows, each with a variant that suits it") {
  const DType dtype = GENERATE(DType::f16, DType::f32);
  TestProgram program;
  program.output(matmul(program.input("x", {program.builder().new_symbol(), 64}, dtype),
                        program.input("w", {64, 256}, dtype)));
  const Comparison comparison(program);
  const std::vector<Variant>& variants = comparison.plan().groups.at(0).kernels[0].variants;
  const auto variant_at = [&](int64_t rows) {
    Bindings sizes;
    sizes.bind({}, rows);
    return choose_variant(variants, sizes).function;
  };
  CHECK(variant_at(1).ends_with("few_rows"));
  CHECK(variant_at(20).ends_with("usual"));
  CHECK(variant_at(8192).ends_with("large"));
  for (const int rows : {0, 1, 4, 5, 14, 77}) comparison.agree_at({rows}, tolerance_of(dtype));
  comparison.verify();
}

TEST_CASE("all of a product's sizes may be unknown, and zero") {
  TestProgram program;
  Builder& builder = program.builder();
  const Shape sizes = {builder.new_symbol(), builder.new_symbol(), builder.new_symbol(),
                       builder.new_symbol()};
  program.output(matmul(program.input("a", {sizes[0], sizes[1], sizes[2]}),
                        program.input("b", {sizes[0], sizes[2], sizes[3]})));
  const Comparison comparison(program);
  for (const std::vector<int64_t>& at :
       {std::vector<int64_t>{2, 33, 17, 9}, {100, 3, 3, 3}, {1, 5, 0, 7}, {0, 2, 2, 2}}) {
    comparison.agree_at(at, 2e-5);
  }
}

TEST_CASE("many tiny matrices take a thread for each result") {
  TestProgram program;
  program.output(matmul(program.input("a", {1000, 3, 4}), program.input("b", {1000, 4, 2})));
  const Comparison comparison(program);
  CHECK(comparison.plan().groups.at(0).kernels[0].variants[0].shared_bytes == 0);
  comparison.agree_at({}, 2e-5);
}

}  // namespace
}  // namespace graphc::testing

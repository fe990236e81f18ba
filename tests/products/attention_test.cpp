#include <cmath>
#include <functional>

#include "plan/statistics.h"
#include "planner/plan_functions.h"
#include "products/comparison.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Kinds = std::vector<std::string>;
using Mask = std::function<Value(Value scores)>;

struct Heads {
  Dim batch = 2, queries = 40, keys = 70;
  int count = 2, width = 32;
  DType dtype = DType::f32;
};

/// With heads inside positions, as projections give them. Returns the probabilities.
Value attend(TestProgram& program, const Heads& heads, const Mask& mask = nullptr) {
  const auto input = [&](const char* name, const Dim& length) {
    return transpose(
        program.input(name, {heads.batch, length, heads.count, heads.width}, heads.dtype),
        {0, 2, 1, 3});
  };
  const Value queries = input("q", heads.queries);
  const Value keys = input("k", heads.keys);
  const Value values = input("v", heads.keys);
  program.begin_op("scores");
  const Value scores = matmul(queries, transpose(keys, {0, 1, 3, 2})) * 0.5;
  const Value probabilities = cast(softmax_of(mask ? mask(scores) : scores), heads.dtype);
  program.begin_op("mix");
  program.output(transpose(matmul(probabilities, values), {0, 2, 1, 3}));
  return probabilities;
}

Value causal(Value scores) {
  Builder& builder = scores.builder();
  const Shape square = {scores.dim(2), scores.dim(3)};
  const Value past = size_value(builder, square[1] - square[0]);
  const Value is_seen = iota(builder, square, 1) <= iota(builder, square, 0) + past;
  return scores + select(is_seen, real_constant(builder, DType::f32, 0), -HUGE_VAL);
}

TEST_CASE("attention is one kernel in each dtype, on each architecture, at any head width") {
  const auto [dtype, arch, width] =
      GENERATE(table<DType, std::string, int>({{DType::f32, "sm_90", 64},
                                               {DType::f32, "sm_75", 20},
                                               {DType::f32, "sm_80", 256},
                                               {DType::f32, "sm_90", 7},
                                               {DType::f16, "sm_90", 64},
                                               {DType::f16, "sm_75", 40},
                                               {DType::f16, "sm_80", 256},
                                               {DType::f16, "sm_80", 13},
                                               {DType::bf16, "sm_80", 80},
                                               {DType::bf16, "sm_75", 32}}));
  CAPTURE(dtype_name(dtype), arch, width);
  TestProgram program;
  attend(program, {.width = width, .dtype = dtype});
  const Comparison comparison(program, {.arch = arch});
  CHECK(comparison.kinds() == Kinds{"attention"});
  CHECK(comparison.plan().groups[0].kernels[0].variants[0].spill_bytes == 0);
  comparison.agree_at({}, tolerance_of(dtype));
  comparison.verify();
}

TEST_CASE(
    "rows whose first tiles are masked stay right, and wholly masked ones are NaN as in Paddle") {
  const int queries = GENERATE(40, 1);
  const int keys = 300;
  TestProgram program;
  attend(program, {.batch = 3, .queries = queries, .keys = keys}, [&](Value scores) {
    return scores + program.input("mask", {3, 1, 1, keys});
  });
  const Comparison comparison(program);
  CHECK(comparison.kinds().size() == (queries == 1 ? 2 : 1));
  for (const double hidden : {-HUGE_VAL, -1e9}) {
    Tensor mask = Tensor::zeros(DType::f32, {3, 1, 1, keys});
    for (int key = 0; key < 2 * keys - 5; ++key) mask.set_real(key, hidden);
    comparison.agree_at({}, 2e-5, {{"mask", mask}});
  }
}

TEST_CASE("boolean masks and relative positions ride in the kernel") {
  TestProgram program;
  attend(program, {}, [&](Value scores) {
    const Value biased = scores + program.input("bias", {2, 40, 70});
    return select(program.input("seen", {2, 1, 40, 70}, DType::boolean), biased, -1e4);
  });
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds{"attention"});
  comparison.agree_at({}, 2e-5);
}

TEST_CASE("a bias that another product gives, or that is costly, is computed first") {
  const bool is_product = GENERATE(true, false);
  TestProgram program;
  attend(program, {}, [&](Value scores) {
    Value bias = program.input("bias", {2, 2, 40, is_product ? 8 : 70});
    for (int i = 0; i < 8 && !is_product; ++i) bias = unary(Prim::tanh, bias);
    return scores + (is_product ? matmul(bias, program.input("relative", {8, 70})) * 0.5 : bias);
  });
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds{is_product ? "matmul" : "elementwise", "attention"});
  comparison.agree_at({}, 2e-5);
}

TEST_CASE("scaled probabilities, and those that a broadcast may repeat, give the same sum") {
  TestProgram program;
  const Dim keys = program.builder().new_symbol();
  const Dim values = program.builder().new_symbol();
  const Value scores = matmul(program.input("q", {2, 20, 16}), program.input("k", {2, 16, keys}));
  program.output(matmul(broadcast_to(softmax_of(scores) * 0.9, {2, 20, values}),
                        program.input("v", {2, values, 16})));
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds{"attention"});
  for (const std::vector<int64_t>& at : {std::vector<int64_t>{9, 9}, {1, 9}, {0, 0}})
    comparison.agree_at(at, 2e-5);
}

TEST_CASE("unknown dims need not be known to be equal, and may turn out to be 1 or 0") {
  TestProgram program;
  Builder& builder = program.builder();
  const Shape sizes = {builder.new_symbol(), builder.new_symbol(), builder.new_symbol(),
                       builder.new_symbol(), builder.new_symbol()};
  attend(program, {sizes[0], sizes[1], sizes[2]}, [&](Value scores) {
    return scores + program.input("mask", {sizes[3], 1, 1, sizes[4]});
  });
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds{"attention"});
  for (const std::vector<int64_t>& at : {std::vector<int64_t>{2, 33, 45, 2, 45},
                                         {3, 5, 9, 1, 9},
                                         {1, 5, 9, 3, 1},
                                         {2, 3, 0, 2, 0},
                                         {17, 40, 8, 17, 8}}) {
    comparison.agree_at(at, 2e-5);
  }
}

TEST_CASE("heads may be taken out of the batch for a mask whose sizes are its own") {
  TestProgram program;
  Builder& builder = program.builder();
  const Dim batch = builder.new_symbol(), length = builder.new_symbol();
  const Value queries = program.input("q", {batch, 2, length, 16});
  const Value products = matmul(reshape(queries, {batch * 2, length, 16}),
                                program.input("k", {batch * 2, 16, length}));
  const Value mask = program.input("mask", {builder.new_symbol(), 1, 1, builder.new_symbol()});
  const Value scores =
      reshape(reshape(products, {batch, 2, length, length}) + mask, products.shape());
  program.output(matmul(softmax_of(scores), program.input("v", {batch * 2, length, 16})));
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds{"attention"});
  comparison.agree_at({3, 21, 3, 21}, 2e-5);
  comparison.agree_at({2, 5, 1, 1}, 2e-5);
}

TEST_CASE("keys may be seen as an image for a bias, but not for the softmax") {
  const bool is_over_all_keys = GENERATE(true, false);
  TestProgram program;
  const Value products = matmul(program.input("q", {2, 20, 16}), program.input("k", {2, 16, 20}));
  const Value scores = reshape(products, {2, 20, 4, 5}) + program.input("bias", {20, 4, 1});
  const Value probabilities = is_over_all_keys ? softmax_of(reshape(scores, products.shape()))
                                               : reshape(softmax_of(scores), products.shape());
  program.output(matmul(probabilities, program.input("v", {2, 20, 16})));
  const Comparison comparison(program);
  CHECK((comparison.kinds() == Kinds{"attention"}) == is_over_all_keys);
  comparison.agree_at({}, 2e-5);
}

TEST_CASE("scores may be transposed and masked while several heads share their keys") {
  const std::vector<int64_t> order =
      GENERATE(std::vector<int64_t>{0, 1, 3, 2, 4}, std::vector<int64_t>{0, 2, 1, 3, 4});
  TestProgram program;
  const Dim batch = program.builder().new_symbol();
  const Value products =
      matmul(program.input("q", {batch, 2, 7 * 3, 16}), program.input("k", {batch, 2, 16, 9}));
  const Value mask = program.input("mask", {program.builder().new_symbol(), 1, 1, 1, 9});
  const Value scores = transpose(reshape(products, {batch, 2, 7, 3, 9}), order) + mask;
  const Value probabilities = transpose(softmax_of(scores), order);
  program.output(
      matmul(reshape(probabilities, {scores.dim(0), 2, 7 * 3, 9}), program.input("v", {2, 9, 16})));
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds{"attention"});
  comparison.agree_at({2, 2}, 2e-5);
  comparison.agree_at({1, 3}, 2e-5);
}

TEST_CASE("with channels first, the values come before the transposed probabilities") {
  const auto [queries, keys] = GENERATE(table<int, int>({{35, 35}, {2, 300}}));
  TestProgram program;
  const Value scores = matmul(transpose(program.input("q", {2, 8, queries}), {0, 2, 1}),
                              program.input("k", {2, 8, keys}));
  program.output(
      matmul(program.input("v", {2, 24, keys}), transpose(softmax_of(scores), {0, 2, 1})));
  const Comparison comparison(program);
  CHECK(comparison.kinds().at(0) == "attention");
  comparison.agree_at({}, 2e-5);
}

TEST_CASE("the largest score may be subtracted before the softmax too") {
  TestProgram program;
  attend(program, {},
         [](Value scores) { return scores - reduce(Prim::reduce_max, scores, {-1}, true); });
  const Comparison comparison(program);
  CHECK(comparison.kinds() == Kinds{"attention"});
  comparison.agree_at({}, 2e-5);
}

TEST_CASE("a mask that also zeroes the probabilities gives 0 for a row that it hides wholly") {
  const bool is_same_mask = GENERATE(true, false);
  TestProgram program;
  const Value hidden = program.input("hidden", {3, 1, 6}, DType::boolean);
  const Value scores = matmul(program.input("q", {3, 20, 16}), program.input("k", {3, 16, 6}));
  const Value probabilities = softmax_of(select(hidden, -HUGE_VAL, scores));
  const Value zeroed = is_same_mask ? hidden : program.input("other", {3, 1, 6}, DType::boolean);
  program.output(matmul(select(zeroed, 0, probabilities), program.input("v", {3, 6, 16})));
  const Comparison comparison(program);
  CHECK((comparison.kinds().back() == "attention") == is_same_mask);
  Tensor mask = Tensor::zeros(DType::boolean, {3, 1, 6});
  for (int key = 4; key < 12; ++key) mask.set_integer(key, 1);
  comparison.agree_at({}, 2e-5, {{"hidden", mask}});
}

TEST_CASE("one query splits a long cache to fill the card") {
  const DType dtype = GENERATE(DType::f32, DType::f16);
  TestProgram program;
  Builder& builder = program.builder();
  const Dim batch = builder.new_symbol();
  attend(program, {batch, 1, builder.new_symbol(), 4, 64, dtype});
  const Comparison comparison(program);
  CHECK(comparison.kinds().at(0) == "attention");
  CHECK(statistics_of(comparison.plan()).split_launches == 1);
  for (const std::vector<int64_t>& at : {std::vector<int64_t>{1, 2001}, {2, 1}, {3, 130}, {1, 0}})
    comparison.agree_at(at, tolerance_of(dtype));
  comparison.verify();
}

TEST_CASE("in a decoding step, query heads that share keys read them once") {
  const int past = GENERATE(20, 700);
  const auto blocks = [&](int key_heads) {
    TestProgram program;
    const auto shared = [&](const char* name) {
      const Value cache = program.input(name, {2, past, key_heads, 1, 32}, DType::f16);
      const Value repeated = broadcast_to(cache, {2, past, key_heads, 6 / key_heads, 32});
      return transpose(reshape(repeated, {2, past, 6, 32}), {0, 2, 1, 3});
    };
    const Value queries = program.input("q", {2, 6, 1, 32}, DType::f16);
    const Value scores = matmul(queries, transpose(shared("k"), {0, 1, 3, 2}));
    const Value biased = scores + program.input("bias", {6, 1, past});
    program.output(matmul(cast(softmax_of(biased), DType::f16), shared("v")));
    const Comparison comparison(program, {}, {.split_reductions = past > 100});
    comparison.agree_at({}, 4e-3);
    return comparison.plan().groups.at(0).kernels[0].variants[0].blocks.constant();
  };
  CHECK(3 * blocks(2) == blocks(6));
}

TEST_CASE("tiles that a causal mask hides are skipped") {
  const auto [is_known, keys] =
      GENERATE(table<bool, int>({{true, 256}, {false, 256}, {false, 300}}));
  const auto instructions = [is_known = is_known, keys = keys](const Mask& mask) {
    TestProgram program;
    const Dim queries = is_known ? Dim(256) : program.builder().new_symbol();
    attend(program,
           {1, queries, is_known ? Dim(keys) : program.builder().new_symbol(), 1, 32, DType::f16},
           mask);
    const Comparison comparison(program);
    comparison.agree_at({256, keys}, 4e-3);
    return static_cast<double>(comparison.tensor_core_instructions({256, keys}));
  };
  CHECK(instructions(causal) < 0.8 * instructions(nullptr));
}

TEST_CASE("a causal mask's offset may be any number") {
  const int64_t offset =
      GENERATE(as<int64_t>(), 0, 37, -70, 190, (int64_t{1} << 32) + 1, 5 - (int64_t{1} << 32));
  CAPTURE(offset);
  TestProgram program;
  attend(program, {1, 200, 200, 1, 32, DType::f16}, [&](Value scores) {
    Builder& builder = scores.builder();
    const Value distance = iota(builder, {200, 200}, 1) - iota(builder, {200, 200}, 0);
    const Value is_seen = distance <= size_value(builder, offset);
    return scores + select(is_seen, real_constant(builder, DType::f32, 0), -HUGE_VAL);
  });
  Comparison(program).verify();
}

TEST_CASE("every candidate tile gives the attention, however fast the scores grow") {
  constexpr int queries = 70;
  constexpr int keys = 150;
  constexpr int width = 16;
  TestProgram program;
  attend(program, {1, queries, keys, 1, width, DType::f16}, causal);
  // Scores rise by up to a half with each key, so that some rows move their reference in each tile
  // and others never do. All are exact in float16.
  Tensor q = Tensor::zeros(DType::f16, {1, queries, 1, width});
  Tensor k = Tensor::zeros(DType::f16, {1, keys, 1, width});
  for (int row = 0; row < queries; ++row) q.set_real(int64_t{row} * width, (row % 10 - 1) / 8.0);
  for (int key = 0; key < keys; ++key) k.set_real(int64_t{key} * width, key);
  const std::vector<std::string> configs =
      candidates(key_of(program.planned().plan.groups.at(0)), {});
  CHECK(configs.size() >= 12);
  for (const std::string& config : configs) {
    CAPTURE(config);
    Comparison(program, {.config = config}).agree_at({}, 4e-3, {{"q", q}, {"k", k}});
  }
}

TEST_CASE("attention's bytes grow linearly with the length under a computed mask") {
  const auto bytes_at = [](int length) {
    TestProgram program;
    attend(program, {1, length, length, 8, 64, DType::f16}, causal);
    return statistics_of(program.planned().plan).bytes.value().fused;
  };
  CHECK(bytes_at(512) == 4 * 512 * 8 * 64 * 2);
  CHECK(bytes_at(8192) == 16 * bytes_at(512));
}

TEST_CASE("probabilities that are needed elsewhere keep the kernels apart, with the reason") {
  TestProgram program;
  program.output(attend(program, {}));
  const BuiltPlan built = program.planned();
  CHECK(built.plan.groups.size() == 3);
  CHECK_THAT(built.refused_merges.at(0).reason, contains("needed elsewhere"));
}

TEST_CASE("a strategy can turn fused attention off") {
  TestProgram program;
  attend(program, {});
  const Comparison comparison(program, {}, {.attention = false});
  CHECK(comparison.kinds() == Kinds{"matmul", "row_reduction", "matmul"});
  comparison.agree_at({}, 2e-5);
}

}  // namespace
}  // namespace graphc::testing

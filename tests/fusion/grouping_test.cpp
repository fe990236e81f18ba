#include <algorithm>

#include "fusion/merge_graph.h"
#include "programs/programs.h"
#include "testing/catch.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

const FusionOptions with_library = {.products = Products::library};

std::vector<Step> steps_of(const TestProgram& program, Step::Kind kind,
                           const FusionOptions& options = {}) {
  std::vector<Step> steps = program.planned(options).plan.steps;
  std::erase_if(steps, [&](const Step& step) { return step.kind != kind; });
  return steps;
}

size_t launches(const TestProgram& program, const FusionOptions& options = {}) {
  return steps_of(program, Step::Kind::kernel, options).size();
}

/// [batch, 8 tokens, 4 heads of 16] as [batch, 4, 8, 16].
Value split_heads(Value x) { return transpose(reshape(x, {x.dim(0), 8, 4, 16}), {0, 2, 1, 3}); }

}  // namespace

TEST_CASE("chained reductions share a kernel with their producers and consumers") {
  TestProgram program;
  const Value sum = program.input("x", {64, 512}) + program.input("y", {64, 512});
  program.output(sum);
  program.output(softmax_of(softmax_of(sum) * 2.0));
  const std::vector<Step> kernels = steps_of(program, Step::Kind::kernel);
  REQUIRE(kernels.size() == 1);
  CHECK(kernels[0].outputs.size() == 2);
  CHECK(launches(program, {.reductions = false}) > 1);
}

TEST_CASE("reductions over different axes stay apart, with the reason") {
  TestProgram program;
  const Value x = program.input("x", {64, 64});
  program.begin_op("rows");
  const Value rows = reduce(Prim::reduce_sum, x, {1}, true);
  program.begin_op("columns");
  program.output(reduce(Prim::reduce_sum, x - rows, {0}, true));
  const BuiltPlan built = program.planned();
  REQUIRE(built.refused_merges.size() == 1);
  CHECK_THAT(built.refused_merges[0].reason, contains("different axes"));
}

TEST_CASE("a value is recomputed only where that moves fewer bytes") {
  const bool has_two_sources = GENERATE(false, true);
  TestProgram program;
  const Value x = program.input("x", {256, 256});
  const Value shared = has_two_sources ? x + program.input("y", {256, 256}) : x * 2.0;
  program.output(matmul(unary(Prim::exp, shared), program.parameter("w", {256, 256})) + shared);
  CHECK(steps_of(program, Step::Kind::kernel).at(0).outputs.size() == (has_two_sources ? 2 : 1));
}

TEST_CASE("equal layers get equal kernels, however small their tensors are") {
  TestProgram program;
  Value stream = program.input("x", {2, 8});
  for (int layer = 0; layer < 12; ++layer) {
    stream = stream + matmul(softmax_of(stream), program.parameter("w", {8, 8}));
  }
  program.output(softmax_of(stream));
  CHECK(program.planned().plan.groups.size() == 3);
}

TEST_CASE("siblings of different sizes run side by side") {
  TestProgram program;
  const Value x = program.input("x", {64, 32});
  for (const int width : {16, 24, 40}) {
    program.output(maximum(matmul(x, program.parameter("w", {32, width})), 0.0));
  }
  CHECK(launches(program, with_library) == 1);
  CHECK(launches(program, {.side_by_side = false, .products = Products::library}) == 3);
}

TEST_CASE("siblings in a branch merge although the outer group that they read is placed later") {
  TestProgram program;
  Builder& builder = program.builder();
  const Value condition = program.input("condition", {}, DType::boolean);
  const Value early = unary(Prim::exp, program.input("x", {64, 64}));
  Value late = early;
  for (int i = 0; i < 20; ++i) late = unary(Prim::sin, late) + unary(Prim::cos, late);

  Call arms{"if"};
  arms.blocks.push_back(builder.open_block());
  builder.close_block({early + 1.0, early * 2.0});
  arms.blocks.push_back(builder.open_block());
  builder.close_block({late, late});
  const ResultType type = ResultType::of(DType::f32, {64, 64});
  for (const Value result : builder.step(Prim::branch, arms, {condition}, {type, type})) {
    program.output(result);
  }
  CHECK(launches(program) == 1);
  CHECK(steps_of(program, Step::Kind::branch).at(0).blocks[0].steps.size() == 1);
}

TEST_CASE("only a reduction that cannot fill the GPU is split") {
  const auto launches_for = [](const Shape& shape, bool is_spread) {
    TestProgram program;
    const Value x = program.input("x", shape);
    program.output(is_spread ? softmax_of(x) : reduce(Prim::reduce_sum, x, {1}, false));
    return launches(program);
  };
  CHECK(launches_for({2, 1000003}, false) == 2);
  CHECK(launches_for({2, 1000003}, true) == 3);
  CHECK(launches_for({512, 65536}, true) == 1);
  CHECK(launches_for({512, 65536}, false) == 1);
  CHECK(launches_for({2, 1000}, false) == 1);
  CHECK(launches_for({1, 4'000'000'000}, false) == 2);
}

TEST_CASE("one launch joins an attention's pieces, although their number is unknown") {
  TestProgram program;
  const Dim keys = program.builder().new_symbol();
  const Value scores = matmul(program.input("q", {4, 1, 64}), program.input("k", {4, 64, keys}));
  program.output(matmul(softmax_of(scores), program.input("v", {4, keys, 64})));
  CHECK(launches(program) == 2);
}

TEST_CASE("head transposes become strides when one cuBLAS call can express them") {
  const int batch = GENERATE(1, 2);
  TestProgram program;
  const Value q = split_heads(program.input("q", {batch, 8, 64}));
  const Value k = split_heads(program.input("k", {batch, 8, 64}));
  const Value v = split_heads(program.input("v", {batch, 8, 64}));
  const Value scores = matmul(q, transpose(k, {0, 1, 3, 2}));
  program.output(reshape(transpose(matmul(scores, v), {0, 2, 1, 3}), {batch, 8, 64}));

  // With two sequences, the heads of a batch are not evenly spaced.
  CHECK(launches(program, with_library) == (batch == 1 ? 0 : 2));
  const Gemm last = steps_of(program, Step::Kind::gemm, with_library).at(1).gemm;
  CHECK(last.batch_count == 4 * batch);
  CHECK(last.c.leading == (batch == 1 ? 64 : 16));
  CHECK(last.c.batch_stride == (batch == 1 ? 16 : 128));
}

TEST_CASE("a batch that shares its weights is one tall product") {
  TestProgram program;
  const Dim batch = program.builder().new_symbol();
  program.output(matmul(program.input("x", {batch, 8, 64}), program.parameter("w", {64, 32})));
  const Gemm gemm = steps_of(program, Step::Kind::gemm, with_library).at(0).gemm;
  CHECK(gemm.batch_count == 1);
  CHECK(gemm.n == batch * 8);
}

TEST_CASE("two merges that are each legal are not both made if they close a cycle") {
  MergeGraph sets;
  const auto a = sets.add({});
  const auto b = sets.add({});
  const auto after_a = sets.add({a});
  const auto after_b = sets.add({b});
  const auto e = sets.add({a, after_b});
  const auto f = sets.add({b, after_a});
  CHECK(sets.can_merge(b, f));
  REQUIRE(sets.can_merge(a, e));
  sets.merge(a, e);
  CHECK_FALSE(sets.can_merge(b, f));
  CHECK(sets.ordered_sets().size() == 5);
}

#include <sys/resource.h>

#include <bit>
#include <functional>

#include "check/verify/verify.h"
#include "graph/product.h"
#include "programs/programs.h"
#include "support/text.h"
#include "testing/catch.h"
#include "testing/compile_plan.h"

namespace graphc::testing {
namespace {

using Body = std::function<Value(TestProgram&)>;

BuiltPlan compile(const Body& body) {
  TestProgram program;
  program.output(body(program));
  return program.compiled({.split_reductions = false});
}

/// The plan's last kernel.
KernelVerdict verify(const BuiltPlan& built) {
  const std::unique_ptr<Device> emulator = make_emulator_device();
  Launcher launcher(built.plan, *emulator, 0);
  return Verifier(built, {}).verify(static_cast<int32_t>(built.plan.groups.size()) - 1, launcher);
}

void check_passes_by_sample(const BuiltPlan& built) {
  const KernelVerdict verdict = verify(built);
  INFO((verdict.failure ? verdict.failure->fault : ""));
  CHECK_FALSE(verdict.failure);
  INFO(join(verdict.gaps, "; "));
  CHECK(verdict.gaps.empty());
  CHECK(verdict.sampling.blocks_run < verdict.sampling.blocks);
  CHECK(verdict.sampling.elements_compared >= 100);
  CHECK(verdict.evidence.share() > 0.9);
}

/// What verify says of `right` when it is given the kernel of `wrong`.
std::string fault_of(BuiltPlan right, const BuiltPlan& wrong) {
  right.plan.groups.back().kernels = wrong.plan.groups.back().kernels;
  const KernelVerdict verdict = verify(right);
  REQUIRE(verdict.failure);
  CHECK_FALSE(verdict.failure->key_is_wrong);
  return verdict.failure->fault;
}

std::string fault_of(const BuiltPlan& right, const Body& wrong) {
  return fault_of(right, compile(wrong));
}

Value is_last(Value x, int64_t axis) {
  return equal(iota(x.builder(), x.shape(), axis), x.dim(axis).constant() - 1);
}

/// With other `bits` in the last kernel's nodes of one primitive.
BuiltPlan with_changed_key(BuiltPlan built, Prim prim, int64_t bits) {
  Function function = key_of(built.plan.groups.back()).function;
  for (Node& node : function.nodes) {
    if (node.prim == prim) node.bits = bits;
  }
  built.plan.groups.back().key.text = to_text(function);
  compile_plan(built.plan, Nvrtc());
  return built;
}

}  // namespace

TEST_CASE("tensors of many gigabytes are verified by sample, in little memory") {
  check_passes_by_sample(compile([](TestProgram& program) {
    const Value x = program.input("x", {3'000'001, 1023});
    return softmax_of(x * program.input("scale", {1023}));
  }));
  check_passes_by_sample(compile([](TestProgram& program) {
    const Value table = program.input("table", {5'025'700, 768});
    return gather(table, {program.input("ids", {100'000, 1}, DType::i64), 1}, {100'000, 768});
  }));
  check_passes_by_sample(compile([](TestProgram& program) {
    return transpose(program.input("x", {70'001, 50'003}, DType::f16), {1, 0});
  }));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  CHECK(usage.ru_maxrss < 1'500'000);
}

TEST_CASE("a sample finds a fault in the very last element, and in a few of each row") {
  const auto input = [](TestProgram& program) { return program.input("x", {40'001, 1023}); };
  const BuiltPlan right = compile([&](TestProgram& program) { return input(program) + 1; });
  CHECK_THAT(fault_of(right,
                      [&](TestProgram& program) {
                        const Value x = input(program);
                        return select(is_last(x, 0) & is_last(x, 1), x, x + 1);
                      }),
             contains("sampled elements are wrong; the worst, at [40000, 1022]"));
  CHECK_THAT(fault_of(right,
                      [&](TestProgram& program) {
                        const Value x = input(program);
                        return select(equal(iota(x.builder(), x.shape(), 1), 500), x, x + 1);
                      }),
             contains(", 500], is"));
}

TEST_CASE("a sample notices a grid that stops short") {
  const int64_t rows = GENERATE(5'001, 5'000'001);
  BuiltPlan built = compile([&](TestProgram& program) {
    return program.input("x", {rows, 1023}) + 1;
  });
  Dim& blocks = built.plan.groups[0].kernels[0].variants[0].blocks;
  blocks = blocks - 1;
  const KernelVerdict verdict = verify(built);
  if (rows < 10'000) {
    REQUIRE(verdict.failure);
    CHECK_THAT(verdict.failure->fault, contains("nothing wrote"));
  } else {
    CHECK(verdict.gaps ==
          std::vector<std::string>{"no sampled block wrote the last element of output 0"});
  }
}

TEST_CASE("a sample reaches a small output that shares a launch with large ones") {
  TestProgram program;
  const Value factor = program.input("factor", {});
  for (const int64_t length : {30'000'001, 77, 20'000'003}) {
    program.output(program.input(std::to_string(length), {length}) * factor);
  }
  const BuiltPlan built = program.compiled();
  REQUIRE(built.plan.groups.size() == 1);
  check_passes_by_sample(built);
}

TEST_CASE("a sum of a million terms is held to the last one") {
  const auto input = [](TestProgram& program) { return program.input("x", {500, 1'000'003}); };
  const auto sum = [](Value x) { return reduce(Prim::reduce_sum, x, {1}, false); };
  const BuiltPlan right = compile([&](TestProgram& program) { return sum(input(program)); });
  const auto wrong = [&](TestProgram& program) {
    return sum(slice(input(program), 1, 0, 1'000'002));
  };
  CHECK_THAT(fault_of(right, wrong), contains("sampled elements are wrong"));
}

TEST_CASE("a sample of a large product finds a dropped step and a wrong ragged edge") {
  const auto [dtype, terms] = GENERATE(std::pair(DType::f16, 4096), std::pair(DType::f32, 1024),
                                       std::pair(DType::bf16, 9'000));
  const auto product = [dtype = dtype, terms = terms](TestProgram& program, int64_t used) {
    const Value a = program.input("a", {4099, terms}, dtype);
    const Value b = program.input("b", {terms, 4104}, dtype);
    return matmul(slice(a, 1, 0, used), slice(b, 0, 0, used));
  };
  const int64_t all = terms;
  const BuiltPlan right = compile([&](TestProgram& program) { return product(program, all); });
  check_passes_by_sample(right);
  CHECK_THAT(fault_of(right, [&](TestProgram& program) { return product(program, all - 8); }),
             contains("sampled elements are wrong"));
  CHECK_THAT(fault_of(right,
                      [&](TestProgram& program) {
                        const Value y = product(program, all);
                        return cast(select(is_last(y, 0), 0, y), y.dtype());
                      }),
             contains("the worst, at [4098, "));
}

TEST_CASE("float32 operands that were rounded to TF32 are found") {
  const BuiltPlan right = compile([](TestProgram& program) {
    return matmul(program.input("a", {2048, 512}), program.input("b", {512, 2048}));
  });
  BuiltPlan rounded =
      with_changed_key(right, Prim::product, static_cast<int64_t>(ProductFlag::tf32));
  CHECK_THAT(fault_of(right, rounded), contains("sampled elements are wrong"));
  rounded = plan_of_key(key_of(rounded.plan.groups.back()));
  compile_plan(rounded.plan, Nvrtc());
  check_passes_by_sample(rounded);
}

TEST_CASE("a sample of a large convolution finds padding that is not zero") {
  const BuiltPlan right = compile([](TestProgram& program) {
    Call call{.name = "conv2d", .reason = "library"};
    call.convolution = {false, true, 1, {1, 1}, {1, 1}, {1, 1}};
    const Value x = program.input("x", {32, 56, 56, 64}, DType::f16);
    const Value filter = program.input("filter", {64, 64, 3, 3}, DType::f16);
    return program.builder().step(Prim::call, call, {x, filter},
                                  {ResultType::of(DType::f16, x.shape())})[0];
  });
  check_passes_by_sample(right);
  CHECK_THAT(fault_of(right, with_changed_key(right, Prim::constant, std::bit_cast<int64_t>(0.01))),
             contains("sampled elements are wrong"));
}

TEST_CASE("a kernel whose every block is too large is not called passed") {
  const KernelVerdict verdict = verify(compile([](TestProgram& program) {
    return scan(Prim::scan_sum, program.input("x", {int64_t{1} << 36}), 0);
  }));
  CHECK_FALSE(verdict.failure);
  REQUIRE(verdict.gaps.size() == 1);
  CHECK_THAT(verdict.gaps[0], contains("too large to check"));
}

}  // namespace graphc::testing

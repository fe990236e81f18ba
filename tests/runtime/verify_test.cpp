#include "runtime/check/verify.h"

#include <algorithm>

#include "programs/programs.h"
#include "runtime/check/size_search.h"
#include "runtime/check/test_inputs.h"
#include "testing/catch.h"
#include "testing/compile_plan.h"

namespace graphc::testing {
namespace {

KernelVerdict verify(const BuiltPlan& built, const Bindings& sizes = {}) {
  REQUIRE(built.plan.groups.size() == 1);
  const std::unique_ptr<Device> emulator = make_emulator_device();
  Launcher launcher(built.plan, *emulator, 0);
  return Verifier(built, {.sizes = sizes}).verify(0, launcher);
}

KernelVerdict::Failure failure_of(const BuiltPlan& built) {
  const KernelVerdict verdict = verify(built);
  REQUIRE(verdict.failure);
  return *verdict.failure;
}

Node& first_node(Prim prim, Function& function) {
  return *std::find_if(function.nodes.begin(), function.nodes.end(),
                       [&](const Node& node) { return node.prim == prim; });
}

/// Replaces the kernel with that of a changed key. The plan's key stays as it was.
void miscompile(BuiltPlan& built, const std::function<void(Function&)>& change) {
  Key& key = built.plan.groups[0].key;
  const Key right = key;
  change(key.function);
  compile_plan(built.plan, Nvrtc());
  key = right;
}

/// softmax(x * 0.125 - y[:, 1:-1]) over the rows.
BuiltPlan shifted_softmax(bool is_dynamic) {
  TestProgram program;
  const Dim rows = is_dynamic ? program.builder().new_symbol() : 3;
  const Dim columns = is_dynamic ? program.builder().new_symbol() : 6000;
  const Value x = program.input("x", {rows, columns});
  const Value shift = is_dynamic ? program.input("y", {columns})
                                 : slice(program.input("y", {rows, columns + 2}), 1, 1, columns);
  const Value scores = x * 0.125 - shift;
  const Value weights = unary(Prim::exp, scores - reduce(Prim::reduce_max, scores, {1}, true));
  program.output(weights / reduce(Prim::reduce_sum, weights, {1}, true));
  return program.compiled();
}

}  // namespace

TEST_CASE("verify passes sound kernels, having reached every variant") {
  const BuiltPlan built = shifted_softmax(GENERATE(false, true));
  const KernelVerdict verdict = verify(built);
  INFO((verdict.failure ? verdict.failure->fault : ""));
  CHECK_FALSE(verdict.failure);
  CHECK(verdict.variants_checked.size() == built.plan.groups[0].kernels[0].variants.size());
  CHECK(verdict.evidence.share() == 1);
}

TEST_CASE("verify finds a constant that is wrong by one part in a thousand") {
  BuiltPlan built = shifted_softmax(false);
  miscompile(built, [](Function& function) {
    first_node(Prim::constant, function).bits = std::bit_cast<int64_t>(0.125 + 0x1p-13);
  });
  const KernelVerdict::Failure failure = failure_of(built);
  CHECK_THAT(failure.fault, contains("elements are wrong; the worst, at ["));
  CHECK_FALSE(failure.key_is_wrong);
}

TEST_CASE("verify finds an index that is off by one") {
  BuiltPlan built = shifted_softmax(false);
  miscompile(built, [](Function& function) { first_node(Prim::slice, function).dims.back() = 2; });
  CHECK_THAT(failure_of(built).fault, contains("elements are wrong"));
}

TEST_CASE("verify finds a missing barrier") {
  BuiltPlan built = shifted_softmax(false);
  compile_plan(built.plan, Nvrtc(), {},
               [](std::string& source) { source = "#define __syncthreads()\n" + source; });
  CHECK_THAT(failure_of(built).fault, contains("shared"));
}

TEST_CASE("verify finds a wrong edge in a key, although the kernel agrees with the key") {
  BuiltPlan built = shifted_softmax(false);
  std::vector<NodeId>& operands = first_node(Prim::sub, built.plan.groups[0].key.function).operands;
  std::swap(operands[0], operands[1]);
  compile_plan(built.plan, Nvrtc());
  CHECK(failure_of(built).key_is_wrong);
}

TEST_CASE("verify finds a fault that only one variant has") {
  const BuiltPlan sound = shifted_softmax(true);
  const std::vector<Variant>& variants = sound.plan.groups[0].kernels[0].variants;
  REQUIRE(variants.size() > 2);
  for (size_t i = 0; i < variants.size(); ++i) {
    BuiltPlan built = sound;
    Dim& blocks = built.plan.groups[0].kernels[0].variants[i].blocks;
    blocks = blocks * 0;
    CHECK(failure_of(built).variant == variants[i].function);
  }
}

TEST_CASE("verify finds swapped arguments at a kernel's second call site") {
  TestProgram program;
  program.output(unary(Prim::exp, program.input("a", {40})) - program.input("b", {40}));
  program.output(unary(Prim::exp, program.input("c", {40})) - program.input("d", {40}));
  BuiltPlan built = program.compiled({.side_by_side = false});
  const KernelVerdict sound = verify(built);
  CHECK_FALSE(sound.failure);
  CHECK(sound.sites_checked == 2);
  CHECK(sound.launches == 1);

  std::vector<View>& inputs = built.plan.steps.back().inputs;
  std::swap(inputs[0], inputs[1]);
  CHECK(failure_of(built).key_is_wrong);
}

TEST_CASE("verify says which variants the sizes did not let it reach") {
  const BuiltPlan built = shifted_softmax(true);
  Bindings sizes;
  sizes.bind({Symbol::Kind::size, 0}, 2);
  sizes.bind({Symbol::Kind::size, 1}, 7);
  const KernelVerdict verdict = verify(built, sizes);
  CHECK_FALSE(verdict.failure);
  CHECK_FALSE(verdict.variants_checked.empty());
  CHECK_FALSE(verdict.variants_not_reached.empty());
}

TEST_CASE("outputs may need different multiples of one symbol to fill their vectors") {
  BuiltPlan built =
      plan_of_key(parse_key("%0 = input : uint8[S0]\n%1 = concat %0 %0 axes=[0] : uint8[2*S0]\n"
                            "%2 = bit_not %0 : uint8[S0]\nreturn %1 %2\n"));
  compile_plan(built.plan, Nvrtc());
  const KernelVerdict verdict = verify(built);
  CHECK_FALSE(verdict.failure);
  CHECK(verdict.variants_not_reached.empty());
}

TEST_CASE("the size search satisfies a feature pyramid's constraints, or says that it cannot") {
  const Key key = parse_key("%0 = input : float32[S0]\n%1 = neg %0 : float32[S0]\nreturn %1\n");
  const Step launch{.symbols = {parse_dim("S0")}};
  Step check{Step::Kind::check};
  for (const int64_t stride : {32, 16, 8}) {
    check.constraints.push_back({Constraint::Kind::equal, 2 * ceil_div(parse_dim("S0"), stride),
                                 ceil_div(parse_dim("S0"), stride / 2)});
  }
  check.constraints.push_back({Constraint::Kind::equal, parse_dim("S1"), parse_dim("3*S0 + 1")});
  const CallSite site{&launch, {&check}};
  const std::vector<Variant> variants(1);
  const auto search = [&] {
    return SizeSearch({site, key, variants, key.function}, 0).find({.elements = 100});
  };

  std::optional<SiteSizes> sizes = search();
  REQUIRE(sizes);
  CHECK(sizes->key_values[0] > 2);
  for (const Constraint& each : check.constraints) CHECK(satisfy(each, sizes->plan_symbols));

  check.constraints.push_back({Constraint::Kind::equal, parse_dim("mod(S0, 32)"), 5});
  CHECK_FALSE(search());
}

TEST_CASE("test inputs stay inside a table and a logarithm's domain") {
  const Function function = parse_function(
      "%0 = input : float32[5]\n%1 = input : int32[200]\n%2 = input : float32[200]\n"
      "%3 = gather %0 %1 axes=[-1] : float32[200]\n%4 = mul %2 %2 : float32[200]\n"
      "%5 = add %3 %4 : float32[200]\n%6 = log %5 : float32[200]\nreturn %6\n");
  const std::vector<Domain> domains = input_domains(function, {});
  const auto range_of = [&](size_t input, DType dtype) {
    const std::vector<double> values = values_of(draw_test_input(domains[input], dtype, {200}, 1));
    return std::pair(*std::min_element(values.begin(), values.end()),
                     *std::max_element(values.begin(), values.end()));
  };
  CHECK(range_of(0, DType::f32).first > 0);
  CHECK(range_of(1, DType::i32) == std::pair(0.0, 4.0));
  CHECK(range_of(2, DType::f32).first < 0);
}

}  // namespace graphc::testing

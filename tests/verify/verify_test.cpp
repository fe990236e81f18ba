#include "check/verify/verify.h"

#include <algorithm>
#include <cmath>

#include "check/verify/size_search.h"
#include "check/verify/test_inputs.h"
#include "graph/indexing.h"
#include "programs/programs.h"
#include "runtime/executor.h"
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
  GroupKey& key = built.plan.groups[0].key;
  const GroupKey right = key;
  Function function = parse_function(key.text);
  change(function);
  key.text = to_text(function);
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

/// Some rows of a table, by indices that are checked.
BuiltPlan embedding(int64_t table_rows) {
  TestProgram program;
  const Value table = program.input("table", {table_rows, 16});
  const Value ids = checked_index(program.input("ids", {9, 1}, DType::i64), table_rows);
  program.output(gather(table, {ids, 1}, {9, 16}));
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
  Function function = key_of(built.plan.groups[0]).function;
  std::vector<NodeId>& operands = first_node(Prim::sub, function).operands;
  std::swap(operands[0], operands[1]);
  built.plan.groups[0].key.text = to_text(function);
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

TEST_CASE("verify finds a kernel that mishandles an index out of range") {
  // The larger table is verified by sample.
  BuiltPlan built = embedding(GENERATE(37, 1'000'003));
  CHECK_FALSE(verify(built).failure);
  const auto [right, wrong, fault] = GENERATE(table<std::string, std::string, std::string>(
      {{"[0] = 1;", "[0] = 0;", "is 0 and should be 1"},
       {"is_outside ? 0 :", "false ? 0 :", "out-of-bounds"},
       {"is_outside ? 0 :", "is_outside ? 1 :", "output 0: "}}));
  compile_plan(built.plan, Nvrtc(), {}, [right = right, wrong = wrong](std::string& source) {
    source.replace(source.find(right), right.size(), wrong);
  });
  CHECK_THAT(failure_of(built).fault, contains(fault));
}

TEST_CASE("a key that checks its indices can be verified by itself") {
  BuiltPlan built = plan_of_key(key_of(embedding(37).plan.groups.at(0)));
  compile_plan(built.plan, Nvrtc());
  const KernelVerdict verdict = verify(built);
  CHECK_FALSE(verdict.failure);
  CHECK(verdict.gaps.empty());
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
  const std::vector<Variant> variants(1);
  const auto search = [&] {
    const std::vector<Step> steps = {check, launch};
    const CallSite site = call_sites(steps).at(0);
    return SizeSearch({site, key, variants, key.function}, 0).find({.elements = 100});
  };

  std::optional<SiteSizes> sizes = search();
  REQUIRE(sizes);
  CHECK(sizes->key_values[0] > 2);
  for (const Constraint& each : check.constraints) CHECK(satisfy(each, sizes->plan_symbols));

  check.constraints.push_back({Constraint::Kind::equal, parse_dim("mod(S0, 32)"), 5});
  CHECK_FALSE(search());
}

TEST_CASE("a softmax under a mask of huge numbers is judged") {
  const DType dtype = GENERATE(DType::f32, DType::i64);
  const auto masked = [&](double scale) {
    TestProgram program;
    const Value scores = unary(Prim::tanh, program.input("x", {6, 40, 50})) * scale;
    const Value mask = cast(program.input("mask", {6, 1, 50}, dtype), DType::f32);
    program.output(softmax_of(scores + (1 - mask) * -1e9));
    return program.compiled();
  };
  BuiltPlan built = masked(3);
  const KernelVerdict verdict = verify(built);
  CHECK_FALSE(verdict.failure);
  CHECK(verdict.evidence.share() > 0.95);
  built.plan.groups[0].kernels = masked(3.001).plan.groups[0].kernels;
  CHECK(verify(built).failure);
}

TEST_CASE("a power that is wrong only for negative bases is found") {
  const std::string exponent = GENERATE("constant 5", "constant 2.5", "input");
  BuiltPlan built =
      plan_of_key(parse_key("%0 = input : float32[900]\n%1 = " + exponent +
                            " : float32[900]\n%2 = pow %0 %1 : float32[900]\nreturn %2\n"));
  compile_plan(built.plan, Nvrtc());
  CHECK_FALSE(verify(built).failure);
  compile_plan(built.plan, Nvrtc(), {}, [](std::string& source) {
    source.insert(source.find("extern"), "#define float_power(a, b) powf(fabsf(a), b)\n");
  });
  CHECK(verify(built).failure);
}

TEST_CASE("a power keeps its special cases under fast math") {
  const std::vector<double> numbers = {0,  -0.0, 1,    -1,       2,         -2, 3,
                                       -3, 0.5,  -2.5, INFINITY, -INFINITY, NAN};
  const auto count = static_cast<int64_t>(numbers.size());
  TestProgram program;
  const Value bases = program.input("a", {count, 1});
  program.output(binary(Prim::pow, bases, program.input("b", {count})));
  BuiltPlan built = program.planned();
  compile_plan(built.plan, Nvrtc(), {.fast_math = GENERATE(false, true)});
  const std::unique_ptr<Device> emulator = make_emulator_device();
  Executor executor(built.plan, emulator.get(), full_host_code());
  executor.set_inputs({tensor_of(DType::f32, {count, 1}, numbers), floats(numbers)});
  const std::vector<double> powers = values_of(executor.run().at(0));
  for (size_t i = 0; i < powers.size(); ++i) {
    const double base = numbers[i / numbers.size()];
    const double exponent = numbers[i % numbers.size()];
    const double wanted = std::pow(base, exponent);
    CAPTURE(base, exponent, powers[i]);
    if (std::isnan(wanted)) {
      CHECK(std::isnan(powers[i]));
    } else {
      CHECK(std::signbit(powers[i]) == std::signbit(wanted));
      CHECK((powers[i] == wanted || std::fabs(powers[i] / wanted - 1) < 1e-5));
    }
  }
}

TEST_CASE("an output that cannot be judged is a gap, however much the others can") {
  TestProgram program;
  const Value x = program.input("x", {50, 40});
  program.output(x + 1);
  const Value total = reduce(Prim::reduce_sum, unary(Prim::sin, x), {1}, false);
  program.output(unary(Prim::sin, total * 1e9));
  const KernelVerdict verdict = verify(program.compiled());
  CHECK(verdict.evidence.share() > 0.9);
  REQUIRE(verdict.gaps.size() == 1);
  CHECK_THAT(verdict.gaps[0], contains("nearly all of output"));
}

TEST_CASE(
    "the correction of a mean is no gap, although it is all rounding, and is still compared") {
  const auto correction = [](int64_t divisor) {
    TestProgram program;
    const Value x = program.input("x", {50, 1000});
    const Value mean = reduce(Prim::reduce_sum, x, {1}, true) / divisor;
    program.output(reduce(Prim::reduce_sum, x - mean, {1}, true) / 1000);
    return program.compiled();
  };
  BuiltPlan built = correction(1000);
  const KernelVerdict verdict = verify(built);
  CHECK_FALSE(verdict.failure);
  CHECK(verdict.gaps.empty());
  built.plan.groups[0].kernels = correction(999).plan.groups[0].kernels;
  CHECK(verify(built).failure);
}

TEST_CASE("a call site heeds a bounded number of a long program's constraints") {
  std::vector<Step> steps;
  for (int32_t layer = 0; layer < 5000; ++layer) {
    const auto size = [](int32_t id) { return Symbol{Symbol::Kind::size, id}; };
    steps.push_back({.kind = Step::Kind::check,
                     .constraints = {{Constraint::Kind::broadcast, Dim::of(size(layer + 1)),
                                      Dim::of(size(0)), size(layer + 2)}}});
    steps.push_back({.symbols = {Dim::of(size(layer + 2))}});
  }
  const std::vector<CallSite> sites = call_sites(steps);
  for (const size_t site : {3, 2500}) {
    std::vector<Symbol> symbols = {*sites[site].step->symbols[0].as_symbol()};
    const CallSite::Linked linked = sites[site].constraints_on(symbols, 40);
    CHECK(linked.is_complete == (site == 3));
    CHECK(linked.constraints.size() <= 60);
    CHECK(linked.constraints.back() == &steps[2 * site].constraints[0]);
  }
}

TEST_CASE("test inputs stay inside a table and a logarithm's domain") {
  const Function function = parse_function(
      "%0 = input : float32[5]\n%1 = input : int32[200]\n%2 = input : float32[200]\n"
      "%3 = gather %0 %1 axes=[-1] : float32[200]\n%4 = mul %2 %2 : float32[200]\n"
      "%5 = add %3 %4 : float32[200]\n%6 = log %5 : float32[200]\nreturn %6\n");
  const std::vector<InputRange> domains = input_ranges(function, {});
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

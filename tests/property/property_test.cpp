// Random programs, fused and compiled, must give on the emulator what their primitives give on the
// reference evaluator. GRAPHC_PROPERTY_SEED is the first seed and GRAPHC_PROPERTY_COUNT the number
// of programs. GRAPHC_PROPERTY_SHRINK=0 reports failures as they were drawn.
#include <cstdlib>
#include <set>

#include "random_program.h"
#include "runtime/check/verify.h"
#include "runtime/executor.h"
#include "support/error.h"
#include "testing/catch.h"
#include "testing/compile_plan.h"

namespace graphc::property {
namespace {

uint64_t setting(const char* variable, uint64_t fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : fallback;
}

class Checker {
public:
  /// `edit` may plant a fault in each kernel's source.
  explicit Checker(std::function<void(std::string&)> edit = nullptr) : edit_(std::move(edit)) {}

  /// Empty if nothing is wrong.
  std::string find_fault(const Recipe& recipe) {
    try {
      return check(recipe, build_program(recipe));
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  const Evidence& evidence() const { return evidence_; }
  int kernels() const { return kernels_; }

private:
  std::string check(const Recipe& recipe, const RandomProgram& program) {
    std::vector<const Tensor*> inputs;
    for (const Tensor& input : program.inputs) inputs.push_back(&input);
    for (const Tensor& literal : program.literals) inputs.push_back(&literal);
    const std::vector<BoundedTensor> expected = evaluate_with_bounds(
        program.whole, program.symbols, inputs, {.fast_math = recipe.codegen.fast_math});
    for (const BoundedTensor& output : expected) evidence_ += evidence_of(output);

    std::string fault = run(build_reference_plan(program.graph), nullptr, program, expected);
    if (!fault.empty()) return "on the reference plan, " + fault;

    BuiltPlan built = build_plan(program.graph, recipe.fusion);
    fault = run(built.plan, nullptr, program, expected);
    if (!fault.empty()) return "on the fused plan's keys, " + fault;

    testing::compile_plan(built.plan, nvrtc_, recipe.codegen, edit_);
    kernels_ += static_cast<int>(built.plan.groups.size());
    const std::unique_ptr<Device> emulator = make_emulator_device();
    // First, because it names the kernel, and reaches the variants that these sizes do not.
    fault = verify(built, recipe, *emulator);
    return fault.empty() ? run(built.plan, emulator.get(), program, expected) : fault;
  }

  static std::string run(const Plan& plan, Device* device, const RandomProgram& program,
                         const std::vector<BoundedTensor>& expected) {
    Executor executor(plan, device);
    executor.set_inputs(program.inputs);
    const std::vector<Tensor> outputs = executor.run();
    for (size_t i = 0; i < expected.size(); ++i) {
      const std::string mismatch = find_mismatch(outputs.at(i), expected[i]);
      if (!mismatch.empty()) return fmt::format("output {}: {}", i, mismatch);
    }
    return "";
  }

  static std::string verify(const BuiltPlan& built, const Recipe& recipe, Device& device) {
    const Verifier verifier(built, {recipe.seed, recipe.codegen.fast_math});
    Launcher launcher(built.plan, device, 0);
    for (size_t group = 0; group < built.plan.groups.size(); ++group) {
      const auto failure = verifier.verify(static_cast<int32_t>(group), launcher).failure;
      if (!failure) continue;
      return fmt::format("{} at {}: {}\n{}key:\n{}", failure->variant, format_dims(failure->sizes),
                         failure->fault, failure->key_is_wrong ? "wrong " : "",
                         built.plan.groups[group].key.text);
    }
    return "";
  }

  const Nvrtc nvrtc_;
  std::function<void(std::string&)> edit_;
  Evidence evidence_;
  int kernels_ = 0;
};

/// Simplifies a failing recipe for as long as it goes on failing.
Recipe shrink(Recipe recipe, Checker& checker) {
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (const Recipe& simpler : simpler_recipes(recipe)) {
      shrank = !checker.find_fault(simpler).empty();
      if (!shrank) continue;
      recipe = simpler;
      break;
    }
  }
  return recipe;
}

std::string describe(const Recipe& recipe) {
  try {
    const RandomProgram program = build_program(recipe);
    std::string text = "options:" + describe_options(recipe) + "\ninputs:";
    for (const Tensor& input : program.inputs) text += " " + format_dims(input.dims);
    const bool has_filter = program.graph.blocks.size() > 1;
    return text + "\n" + (has_filter ? to_text(program.graph) : to_text(program.whole));
  } catch (const Error&) {
    return "the program could not be built";
  }
}

}  // namespace

TEST_CASE("random programs give the same numbers fused and unfused") {
  const uint64_t first = setting("GRAPHC_PROPERTY_SEED", 1);
  const uint64_t count = setting("GRAPHC_PROPERTY_COUNT", 60);
  Checker checker;
  int failures = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    Recipe recipe = draw_recipe(seed);
    if (checker.find_fault(recipe).empty()) continue;
    ++failures;
    if (setting("GRAPHC_PROPERTY_SHRINK", 1) != 0) recipe = shrink(recipe, checker);
    fmt::print("GRAPHC_PROPERTY_SEED={} fails: {}\n{}\n", seed, checker.find_fault(recipe),
               describe(recipe));
    std::fflush(stdout);
  }
  fmt::print("{} programs, {} kernels, {} failures; {:.0f}% of output elements judged\n", count,
             checker.kernels(), failures, 100 * checker.evidence().share());
  CHECK(failures == 0);
  if (count >= 50) CHECK(checker.evidence().share() > 0.7);
}

TEST_CASE("random programs use every primitive that a kernel can compute") {
  std::set<Prim> used;
  for (uint64_t seed = 1; seed <= 1000; ++seed) {
    Recipe recipe = draw_recipe(seed);
    for (Recipe::Extent& extent : recipe.shape) extent.value = std::min<int64_t>(extent.value, 4);
    for (const Node& node : build_program(recipe).whole.nodes) used.insert(node.prim);
  }
  for (auto prim = Prim::constant; prim <= Prim::matmul;
       prim = static_cast<Prim>(static_cast<int>(prim) + 1)) {
    CAPTURE(std::string(prim_name(prim)));
    CHECK(used.contains(prim));
  }
}

TEST_CASE("a planted fault is found and shrunk to one op") {
  Checker checker([](std::string& source) { source = "#define tanhf sinf\n" + source; });
  const auto uses_tanh = [](const Recipe& recipe) {
    const RandomProgram program = build_program(recipe);
    return std::any_of(
        program.whole.nodes.begin(), program.whole.nodes.end(),
        [](const Node& node) { return node.prim == Prim::tanh && node.dtype == DType::f32; });
  };
  uint64_t seed = 1;
  const auto is_example = [&](const Recipe& recipe) {
    return !recipe.has_symbols && recipe.instructions.size() >= 5 && uses_tanh(recipe) &&
           !checker.find_fault(recipe).empty();
  };
  while (seed < 2000 && !is_example(draw_recipe(seed))) ++seed;
  REQUIRE(seed < 2000);

  const Recipe shrunk = shrink(draw_recipe(seed), checker);
  INFO(describe(shrunk));
  CHECK(uses_tanh(shrunk));
  const std::vector<Node> nodes = build_program(shrunk).whole.nodes;
  CHECK(std::count_if(nodes.begin(), nodes.end(), [](const Node& node) {
          return node.prim != Prim::input && node.prim != Prim::cast;
        }) == 1);
}

}  // namespace graphc::property

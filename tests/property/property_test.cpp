// Random programs, fused and compiled, must give on the emulator what their primitives give on the
// reference evaluator. GRAPHC_PROPERTY_SEED is the first seed and GRAPHC_PROPERTY_COUNT the number
// of programs. GRAPHC_PROPERTY_SHRINK=0 reports failures as they were drawn.
// GRAPHC_PROPERTY_DEPTH=1 runs only the variants that a program's sizes choose, and 0 no kernels.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>

#include "check/emulator_device.h"
#include "check/full_host_code.h"
#include "check/reference/element_evaluator.h"
#include "check/verify/verify.h"
#include "plan/statistics.h"
#include "quick_compile.h"
#include "random_program.h"
#include "rounding_bounds.h"
#include "runtime/executor.h"
#include "runtime/seeded.h"
#include "support/error.h"
#include "support/text.h"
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
  explicit Checker(testing::SourceEdit edit = nullptr) : edit_(std::move(edit)) {}

  /// Empty if nothing is wrong.
  std::string find_fault(const Recipe& recipe) {
    try {
      return check(recipe, build_program(recipe));
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  const Evidence& evidence() const { return evidence_; }
  std::string describe_kernels() const {
    std::string text;
    for (const auto& [kind, count] : kernels_) text += fmt::format(" {} {}", count, kind);
    return text;
  }

private:
  std::string check(const Recipe& recipe, const RandomProgram& program) {
    std::vector<const Tensor*> inputs;
    for (const auto* tensors : {&program.inputs, &program.parameters, &program.literals}) {
      for (const Tensor& tensor : *tensors) inputs.push_back(&tensor);
    }
    const Accuracy accuracy{.fast_math = recipe.codegen.fast_math};
    std::vector<BoundedTensor> expected =
        evaluate_with_bounds(program.whole, program.symbols, inputs, accuracy);

    std::string fault = compare_evaluators(recipe, program, inputs, expected);
    if (!fault.empty()) return fault;

    fault = run(build_reference_plan(program.graph), nullptr, program, expected);
    if (!fault.empty()) return "on the reference plan, " + fault;

    if (const Precision precision = recipe.fusion.precision; precision != Precision::declared) {
      expected =
          evaluate_with_rounding(program.whole, program.symbols, inputs, accuracy, precision);
    }
    for (const BoundedTensor& output : expected) evidence_ += evidence_of(output);

    BuiltPlan built = build_plan(program.graph, recipe.fusion);
    fault = run(built.plan, nullptr, program, expected);
    if (!fault.empty()) return "on the fused plan's keys, " + fault;

    const uint64_t depth = setting("GRAPHC_PROPERTY_DEPTH", 2);
    if (depth == 0) return "";
    built.plan.architectures = {recipe.codegen.arch};
    if (depth == 1) {
      quick_compiler_.compile(built.plan, program.symbols, recipe);
    } else {
      for (PlanGroup& group : built.plan.groups) {
        testing::compile_group(group, nvrtc_, codegen_options(recipe, key_of(group)), edit_);
      }
    }
    for (const PlanGroup& group : built.plan.groups) {
      ++kernels_[group.kernels[0].kind];
      if (group.kernels[0].kind == "serial")
        return "no schedule suits this key:\n" + group.key.text;
    }
    const std::unique_ptr<Device> emulator = make_emulator_device();
    // First, because it names the kernel, and reaches the variants that these sizes do not.
    if (depth > 1) fault = verify(built, recipe, *emulator);
    return fault.empty() ? run(built.plan, emulator.get(), program, expected) : fault;
  }

  /// `verify` relies on single elements being those of the whole result.
  static std::string compare_evaluators(const Recipe& recipe, const RandomProgram& program,
                                        const std::vector<const Tensor*>& inputs,
                                        const std::vector<BoundedTensor>& expected) {
    const auto cell_of = [](const Tensor& tensor, int64_t position) {
      return is_float(tensor.dtype) ? reference::real_cell(tensor.real_at(position))
                                    : reference::integer_cell(tensor.integer_at(position));
    };
    reference::ElementEvaluator evaluator(
        program.whole, program.symbols,
        [&](size_t input, int64_t position) { return cell_of(*inputs[input], position); },
        {.fast_math = recipe.codegen.fast_math});
    Random random(recipe.seed);
    for (size_t i = 0; i < expected.size(); ++i) {
      const auto& [value, radius] = expected[i];
      for (int draws = 0; draws < 8 && value.element_count() > 0; ++draws) {
        const int64_t position = random.integer(0, value.element_count() - 1);
        const reference::Element element = evaluator.output(i, position);
        const bool is_same =
            element.value.integer == cell_of(value, position).integer ||
            (std::isnan(value.real_at(position)) && std::isnan(element.value.real));
        if (is_same && element.radius == radius.real_at(position)) continue;
        return fmt::format("the two evaluators differ at element {} of output {}", position, i);
      }
    }
    return "";
  }

  static std::string run(const Plan& plan, Device* device, const RandomProgram& program,
                         const std::vector<BoundedTensor>& expected) {
    Executor executor(plan, device, full_host_code());
    executor.set_inputs(program.inputs);
    executor.set_parameters(program.parameters);
    // A second run shows whether the first wrote over a constant.
    for (int runs = program.parameters.empty() ? 1 : 2; runs > 0; --runs) {
      const std::vector<Tensor> outputs = executor.run();
      for (size_t i = 0; i < expected.size(); ++i) {
        const std::string mismatch = find_mismatch(outputs.at(i), expected[i]);
        if (!mismatch.empty()) return fmt::format("output {}: {}", i, mismatch);
      }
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
  const QuickCompiler quick_compiler_;
  testing::SourceEdit edit_;
  Evidence evidence_;
  std::map<std::string, int> kernels_;  ///< By kind.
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

std::string text_of_what_is_used(const Graph& graph) {
  std::set<NodeId> used;
  for (const NamedNode& output : graph.outputs) used.insert(output.node);
  for (const Block& block : graph.blocks) used.insert(block.yields.begin(), block.yields.end());
  for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
    const std::vector<NodeId>& operands = graph.nodes[id].operands;
    if (used.contains(id)) used.insert(operands.begin(), operands.end());
  }
  std::string text;
  for (const std::string& line : split(to_text(graph), "\n")) {
    const size_t start = line.find_first_not_of(' ');
    if (line[start] != '%' || used.contains(std::stoi(line.substr(start + 1)))) text += line + "\n";
  }
  return text;
}

std::string describe(const Recipe& recipe) {
  try {
    const RandomProgram program = build_program(recipe);
    std::string text = "options:" + describe_options(recipe) + "\ninputs:";
    for (const Tensor& input : program.inputs) text += " " + format_dims(input.dims);
    if (!program.parameters.empty()) text += "\nparameters:";
    for (const Tensor& parameter : program.parameters) text += " " + format_dims(parameter.dims);
    for (const Call& call : program.graph.calls) {
      if (!call.convolution) continue;
      text += fmt::format("\n{}: {} groups={}", call.name, call.attributes.text("data_format", ""),
                          call.convolution->groups);
      for (const char* name : {"strides", "dilations", "paddings"}) {
        text += fmt::format(" {}={}", name, format_dims(call.attributes.integers(name)));
      }
    }
    return text + "\n" +
           (!program.graph.calls.empty() ? text_of_what_is_used(program.graph)
                                         : to_text(program.whole));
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
    if (!checker.find_fault(recipe).empty()) {
      ++failures;
      Checker shrinker;
      if (setting("GRAPHC_PROPERTY_SHRINK", 1) != 0) recipe = shrink(recipe, shrinker);
      fmt::print("GRAPHC_PROPERTY_SEED={} fails: {}\n{}\n", seed, shrinker.find_fault(recipe),
                 describe(recipe));
    }
    if (const uint64_t done = seed - first + 1; done % 100 == 0 || done == count) {
      fmt::print("{} programs, {} failures, {:.0f}% of output elements judged; kernels:{}\n", done,
                 failures, 100 * checker.evidence().share(), checker.describe_kernels());
    }
    std::fflush(stdout);
  }
  CHECK(failures == 0);
  if (count >= 50) CHECK(checker.evidence().share() > 0.7);
}

TEST_CASE("random programs use every primitive that a kernel can compute") {
  std::set<Prim> used;
  for (uint64_t seed = 1; seed <= 1000; ++seed) {
    Recipe recipe = draw_recipe(seed);
    for (Recipe::Extent& extent : recipe.shape) extent.value = std::min<int64_t>(extent.value, 4);
    for (const Node& node : build_program(recipe).graph.nodes) used.insert(node.prim);
  }
  for (auto prim = Prim::constant; prim <= Prim::matmul;
       prim = static_cast<Prim>(static_cast<int>(prim) + 1)) {
    CAPTURE(std::string(prim_name(prim)));
    // Fusion makes these out of others.
    if (prim != Prim::copy && prim != Prim::product && prim != Prim::fault)
      CHECK(used.contains(prim));
  }
  CHECK(used.contains(Prim::branch));
  CHECK(used.contains(Prim::loop));
}

TEST_CASE("random programs have setup steps, rounded products and tuned tiles") {
  int setup_steps = 0;
  int tuned_tiles = 0;
  std::set<Precision> rounding;
  for (uint64_t seed = 1; seed <= 300; ++seed) {
    const Recipe recipe = draw_recipe(seed);
    const Graph graph = build_program(recipe).graph;
    const Plan plan = build_plan(graph, recipe.fusion).plan;
    for_each_step(plan.steps, [&](const Step& step) { setup_steps += step.is_setup ? 1 : 0; });
    for (const PlanGroup& group : plan.groups) {
      const Key key = key_of(group);
      const std::string config = codegen_options(recipe, key).config;
      if (config.starts_with("tile=") && config != candidates(key, recipe.codegen)[0])
        ++tuned_tiles;
    }
    FusionOptions declared = recipe.fusion;
    declared.precision = Precision::declared;
    const auto text_of = [](const PlanGroup& group) { return group.key.text; };
    if (!std::ranges::equal(plan.groups, build_plan(graph, declared).plan.groups, {}, text_of,
                            text_of)) {
      rounding.insert(recipe.fusion.precision);
    }
  }
  CHECK(setup_steps >= 20);
  CHECK(tuned_tiles >= 5);
  CHECK(rounding == std::set{Precision::tf32, Precision::float16, Precision::bfloat16});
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
           build_program(recipe).graph.calls.empty() && !checker.find_fault(recipe).empty();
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

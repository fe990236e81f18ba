#include "random_program.h"

#include <fmt/core.h>

#include <cmath>

#include "check/verify/test_inputs.h"
#include "inliner.h"
#include "workshop.h"

namespace graphc::property {
namespace {

using Mode = Recipe::Instruction::Mode;

Value follow(Workshop& shop, const Recipe::Instruction& instruction,
             const std::vector<Value>& values) {
  const Value x = values[instruction.operands[0]];
  const Value other = values[instruction.operands[1]];
  if (instruction.mode == Mode::bypass) return x;

  shop.random() = Random(instruction.seed);
  const RandomOp op = draw_op(shop.random(), {arithmetic_ops(), movement_ops(), product_ops(),
                                              indexing_ops(), control_ops()});
  Builder& builder = shop.builder();
  builder.set_source(static_cast<int32_t>(builder.graph().ops.size()));
  builder.graph().ops.push_back({op.name});
  shop.symbols();
  const bool is_denied = instruction.is_denied && op.may_be_denied;
  const BlockId block = is_denied ? builder.open_block() : root_block;
  Value result = op.build(shop, x, other);
  if (is_denied) result = shop.close_denied_op(block, {x, other}, result);
  return instruction.mode == Mode::as_input ? shop.input(result.dtype(), result.shape()) : result;
}

/// Few floats are replaced, since one NaN spoils a whole row.
void add_extremes(Tensor& tensor, Random& random) {
  const int64_t count = tensor.element_count();
  const int64_t extremes = is_float(tensor.dtype) ? random.integer(1, 8) : 1 + count / 4;
  for (int64_t i = 0; i < extremes && count > 0; ++i) {
    const int64_t index = random.integer(0, count - 1);
    if (is_float(tensor.dtype)) {
      tensor.set_real(index, random.pick<double>({NAN, INFINITY, -INFINITY, 0.0, -0.0, 100, -100,
                                                  65504, 3e9, -1e19, 1e-40}));
    } else if (random.one_in(4)) {
      const int64_t highest = INT64_MAX >> (64 - 8 * dtype_size(tensor.dtype));
      tensor.set_integer(index, random.one_in(2) ? highest : -highest - 1);
    } else {
      tensor.set_integer(index, static_cast<int64_t>(random.bits()));
    }
  }
}

}  // namespace

RandomProgram build_program(const Recipe& recipe) {
  Workshop shop(recipe.has_symbols,
                recipe.has_parameters ? std::optional(recipe.seed) : std::nullopt);
  Shape shape;
  for (const Recipe::Extent& extent : recipe.shape) {
    shape.push_back(extent.is_symbolic ? shop.symbol(extent.value) : extent.value);
  }
  std::vector<Value> values = {shop.input(recipe.dtype, shape)};
  for (const Recipe::Instruction& instruction : recipe.instructions) {
    values.push_back(follow(shop, instruction, values));
  }

  RandomProgram program{shop.builder().graph(), shop.symbols()};
  for (const size_t output : recipe.outputs) {
    program.graph.outputs.push_back({fmt::format("y{}", output), values[output].id()});
  }
  const Inliner inliner(program.graph, shop.definitions());
  program.whole = inliner.whole();
  program.literals = inliner.literals();
  // Indices are in range, but floats take any sign, whatever follows.
  const std::vector<InputRange> ranges = input_ranges(program.whole, program.symbols);
  const size_t inputs = program.graph.inputs.size();
  for (size_t i = 0; i < inputs + program.graph.parameters.size(); ++i) {
    const Node& node = program.whole.nodes[program.whole.inputs[i]];
    Tensor tensor = draw_test_input(
        {.index_limit = ranges[i].index_limit, .scale = ranges[i].scale}, node.dtype,
        program.symbols.evaluate(node.shape), random_stream(recipe.seed, static_cast<int64_t>(i)));
    if (recipe.has_extremes) add_extremes(tensor, shop.random());
    (i < inputs ? program.inputs : program.parameters).push_back(std::move(tensor));
  }
  return program;
}

}  // namespace graphc::property

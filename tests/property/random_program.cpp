#include "random_program.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "runtime/check/test_inputs.h"
#include "workshop.h"

namespace graphc::property {
namespace {

using Mode = Recipe::Instruction::Mode;

RandomOp draw_op(Random& random) {
  std::vector<RandomOp> weighted;
  for (const std::vector<RandomOp>& family : {arithmetic_ops(), movement_ops()}) {
    for (const RandomOp& op : family) weighted.insert(weighted.end(), op.weight, op);
  }
  return random.pick(weighted);
}

Value follow(Workshop& shop, const Recipe::Instruction& instruction,
             const std::vector<Value>& values) {
  const Value x = values[instruction.operands[0]];
  const Value other = values[instruction.operands[1]];
  if (instruction.mode == Mode::bypass) return x;

  shop.random() = Random(instruction.seed);
  const RandomOp op = draw_op(shop.random());
  Builder& builder = shop.builder();
  builder.set_source(static_cast<int32_t>(builder.graph().ops.size()));
  builder.graph().ops.push_back({op.name});
  shop.symbols();
  const BlockId block = instruction.is_denied ? builder.open_block() : root_block;
  Value result = op.build(shop, x, other);
  if (instruction.is_denied) result = shop.close_denied_op(block, {x, other}, result);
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

class Inliner {
public:
  explicit Inliner(const Graph& graph) : graph_(graph) {
    for (const NamedNode& input : graph.inputs) whole_.inputs.push_back(add(input.node));
    for (const NamedNode& output : graph.outputs) whole_.outputs.push_back(add(output.node));
  }

  const Function& whole() const { return whole_; }
  const std::vector<Tensor>& literals() const { return literals_; }

private:
  NodeId add(NodeId id) {
    if (const auto known = added_.find(id); known != added_.end()) return known->second;
    Node node = graph_.nodes[id];
    if (node.prim == Prim::literal) {
      literals_.push_back(graph_.literals[node.bits]);
      whole_.inputs.push_back(static_cast<NodeId>(whole_.nodes.size()));
      node = {Prim::input, node.dtype, node.shape};
    }
    if (node.prim == Prim::result) {
      const Block& block = graph_.blocks[graph_.call_of(node.operands[0]).blocks[0]];
      node = {Prim::reshape, node.dtype, node.shape, {block.yields[0]}};
    }
    for (NodeId& operand : node.operands) operand = add(operand);
    whole_.nodes.push_back(node);
    return added_[id] = static_cast<NodeId>(whole_.nodes.size() - 1);
  }

  const Graph& graph_;
  Function whole_;
  std::vector<Tensor> literals_;
  std::map<NodeId, NodeId> added_;
};

}  // namespace

RandomProgram build_program(const Recipe& recipe) {
  Workshop shop(recipe.has_symbols);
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
  const Inliner inliner(program.graph);
  program.whole = inliner.whole();
  program.literals = inliner.literals();
  // Indices are in range, but floats take any sign, whatever follows.
  const std::vector<Domain> domains = input_domains(program.whole, program.symbols);
  for (size_t i = 0; i < program.graph.inputs.size(); ++i) {
    const Node& node = program.whole.nodes[program.whole.inputs[i]];
    program.inputs.push_back(draw_test_input({.index_limit = domains[i].index_limit}, node.dtype,
                                             program.symbols.evaluate(node.shape),
                                             random_stream(recipe.seed, static_cast<int64_t>(i))));
  }
  if (recipe.has_extremes) {
    for (Tensor& input : program.inputs) add_extremes(input, shop.random());
  }
  return program;
}

}  // namespace graphc::property

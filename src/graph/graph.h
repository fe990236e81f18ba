#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/node.h"
#include "shape/constraint.h"
#include "tensor/attributes.h"
#include "tensor/tensor.h"

namespace graphc {

using BlockId = int32_t;
inline constexpr BlockId root_block = 0;

/// Nodes may use the nodes of enclosing blocks.
struct Block {
  std::vector<NodeId> arguments;  ///< A loop's values, as `input` nodes that are not in `nodes`.
  std::vector<NodeId> nodes;      ///< Each after all that it depends on.
  std::vector<NodeId> yields;
  std::vector<Constraint> constraints;  ///< Each after those that define its symbols.
};

/// A convolution of `input` with `filter`, which has [channels, channels, sizes...].
struct Convolution {
  /// Its output is the input gradient of the plain convolution that has this geometry.
  bool is_transposed = false;
  bool channel_last = false;
  int64_t groups = 1;
  // For each spatial axis.
  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::vector<Dim> padding_before;
  /// Either makes it a gradient: the third operand is the output's, and the results are these.
  bool gives_input_gradient = false;
  bool gives_filter_gradient = false;
};

/// What a `call`, `branch` or `loop` node runs.
struct Call {
  std::string name;  ///< The PIR name, by which the runtime finds host code.
  Attributes attributes;
  /// Why it is not fused: "library", "denied", "not_allowed", "unsupported" or another word.
  std::string reason;
  std::string detail;  ///< A sentence that says more; may be empty.
  /// For a `call`, nothing or one block that computes its results, as a denied op has.
  std::vector<BlockId> blocks;
  /// Runs although no result is used, because graphc does not know what else it does.
  bool has_effects = false;
  /// For a `call` that fusion may turn into products.
  std::optional<Convolution> convolution;
};

/// An op of the source program.
struct OpRecord {
  std::string name;
  std::string layer_path;
  bool counted = true;  ///< False for control flow, which reports leave out.
  Dim bytes;            ///< What it would read and write as a kernel of its own.
  /// A filter leaves it out, so its products and convolutions stay library steps.
  bool is_filtered_out = false;
};

struct NamedNode {
  std::string name;
  NodeId node = no_node;
};

/// A whole program as primitives.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Block> blocks = {Block{}};
  std::vector<Call> calls;
  std::vector<Tensor> literals;
  std::vector<OpRecord> ops;  ///< Parallel to Program::source_ops.

  // Inputs, parameters and the generator are `input` nodes that are in no block's list.
  std::vector<NamedNode> inputs;
  std::vector<NamedNode> parameters;  ///< In the order of the weights file.
  /// An int64 scalar that differs for each seed and step; no_node if nothing is random.
  NodeId generator = no_node;
  std::vector<NamedNode> outputs;
  /// The value that a parameter, or an input that is written in place, has after a run.
  std::vector<NamedNode> updates;

  /// For a symbol that is bound during a run, the nodes that must have run first: a `read`, a
  /// `result` or a loop's argument. Symbols that follow from the inputs' shapes are absent.
  std::map<Symbol, std::vector<NodeId>> binders;

  const Call& call_of(NodeId node) const { return calls[nodes[node].bits]; }
};

/// The graph as text, for tests and debugging.
std::string to_text(const Graph& graph);

}  // namespace graphc

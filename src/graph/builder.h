#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace graphc {

class Builder;

/// A tensor of a graph that is being built. values.h has the functions that make more.
class Value {
public:
  Value() = default;
  Value(Builder& builder, NodeId id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return builder_ != nullptr; }
  Builder& builder() const { return *builder_; }
  NodeId id() const { return id_; }

  /// Valid only until the next node is added.
  const Node& node() const;
  DType dtype() const { return node().dtype; }
  Shape shape() const { return node().shape; }
  int rank() const { return static_cast<int>(node().shape.size()); }
  /// A negative axis counts from the end. Throws InputError if there is no such axis.
  Dim dim(int64_t axis) const;

  bool operator==(const Value&) const = default;

private:
  Builder* builder_ = nullptr;
  NodeId id_ = no_node;
};

/// The type of a step's result or of a loop value. A dim left empty gets a fresh symbol, which is
/// bound from the tensor at run time.
struct ResultType {
  DType dtype = DType::opaque;
  std::vector<std::optional<Dim>> dims;

  static ResultType of(DType dtype, const Shape& shape) {
    return {dtype, {shape.begin(), shape.end()}};
  }
};

/// Grows a Graph. It checks each node, shares equal nodes, and follows the contents of small
/// integer tensors. Whatever cannot hold, such as shapes that disagree, is an InputError.
class Builder {
public:
  Builder();
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// The caller fills in `ops`, `inputs`, `parameters`, `outputs` and `updates`.
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }

  /// The entry of Graph::ops that new nodes and constraints come from.
  void set_source(int32_t source) { source_ = source; }

  /// Adds a fusible primitive or a matmul as it is, or finds its twin. Prefer values.h.
  Value add(Node node);

  /// A program input or parameter.
  Value input(DType dtype, Shape shape);
  Value literal(Tensor tensor);
  Value generator();

  // Symbols and constraints. A constraint that is provably true is dropped.

  /// For a dim of a program input.
  Dim new_symbol();
  /// Returns the simpler of the two.
  Dim require_equal(const Dim& a, const Dim& b);
  void require_at_least(const Dim& a, const Dim& b);
  /// Adds it as it is. Without an origin, it takes the current op's name.
  void add_constraint(Constraint constraint);
  /// The extent that two dims broadcast to.
  Dim broadcast_dim(const Dim& a, const Dim& b);
  /// `dim`, or a symbol for it if it is long, which keeps expressions from growing without bound.
  Dim shorten(const Dim& dim);

  // Contents.

  /// The elements of a small integer or bool tensor, if they follow from constants and shapes.
  std::optional<std::vector<Dim>> known_contents(Value value) const;
  /// The same, but what is not known is read to the host at run time and becomes `V` symbols.
  std::vector<Dim> contents(Value value);
  /// The value that every element has, if it is a constant.
  std::optional<double> constant_value(Value value) const;

  // Steps and blocks.

  /// Makes a new block current, until close_block.
  BlockId open_block();
  /// Adds a loop value to the current block.
  Value block_argument(const ResultType& type);
  void close_block(const std::vector<Value>& yields);

  /// Adds a `call`, `branch` or `loop` and returns its results. The results of a call that has a
  /// block keep the known contents and constant values of its yields.
  std::vector<Value> step(Prim prim, Call call, const std::vector<Value>& operands,
                          const std::vector<ResultType>& results);

  /// Whether every symbol of `dim` is bound in the current block, and not only in a closed one.
  bool is_visible(const Dim& dim) const;

  /// A point to come back to, when an op turns out to be unsupported or a loop body must be
  /// lowered again. Both calls are cheap. Blocks opened since are closed and forgotten.
  struct Checkpoint {
    size_t nodes, blocks, calls, literals, open_blocks, journal;
  };
  Checkpoint checkpoint() const;
  void roll_back(const Checkpoint& checkpoint);

private:
  struct State;

  NodeId append(Node node, BlockId block);
  Shape bind_fresh_dims(const ResultType& type, NodeId binder);
  Symbol new_symbol_in(Symbol::Kind kind, BlockId block);
  Dim define_symbol(Constraint::Kind kind, const Dim& left, const Dim& right);
  void remember_contents(NodeId node, std::vector<Dim> contents);
  std::vector<Dim> read_contents(NodeId node, int depth);

  Graph graph_;
  int32_t source_ = -1;
  std::unique_ptr<State> state_;
};

inline const Node& Value::node() const { return builder_->graph().nodes[id_]; }

}  // namespace graphc

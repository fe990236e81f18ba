// Nodes, blocks and steps. Symbols are in builder_symbols.cpp and contents in builder_contents.cpp.

#include "graph/builder.h"

#include <algorithm>

#include "graph/builder_state.h"
#include "graph/values.h"
#include "graph/verifier.h"
#include "support/digest.h"
#include "support/error.h"

namespace graphc {
namespace {

uint64_t hash_of(const Node& node) {
  uint64_t hash = hash_combine(static_cast<uint64_t>(node.prim), static_cast<uint64_t>(node.dtype));
  for (const Dim& dim : node.shape) hash = hash_combine(hash, dim.hash());
  for (const Dim& dim : node.dims) hash = hash_combine(hash, dim.hash());
  for (const NodeId operand : node.operands) hash = hash_combine(hash, operand);
  for (const int64_t number : node.ints) hash = hash_combine(hash, number);
  return hash_combine(hash, node.bits);
}

bool are_twins(const Node& a, const Node& b) {
  return a.prim == b.prim && a.dtype == b.dtype && a.bits == b.bits && a.operands == b.operands &&
         a.ints == b.ints && a.shape == b.shape && a.dims == b.dims;
}

std::string operand_types(const Node& node, const std::vector<Node>& nodes) {
  std::string text;
  for (const NodeId id : node.operands) {
    text += fmt::format("{}{}{}", text.empty() ? " of " : ", ", dtype_name(nodes[id].dtype),
                        to_string(nodes[id].shape));
  }
  return text;
}

}  // namespace

Dim Value::dim(int64_t axis) const { return node().shape[normalize_axis(axis, rank())]; }

Builder::Builder() : state_(std::make_unique<State>()) {}

Builder::~Builder() = default;

/// A negative `block` lists the node nowhere, and makes it visible in the current block.
NodeId Builder::append(Node node, BlockId block) {
  const auto id = static_cast<NodeId>(graph_.nodes.size());
  node.source = source_;
  graph_.nodes.push_back(std::move(node));
  state_->block_of_node.push_back(block < 0 ? state_->current_block() : block);
  if (block >= 0) graph_.blocks[block].nodes.push_back(id);
  return id;
}

Value Builder::add(Node node) {
  const uint64_t hash = hash_of(node);
  const auto [begin, end] = state_->nodes_by_hash.equal_range(hash);
  for (auto twin = begin; twin != end; ++twin) {
    // Not from an enclosing block: an op that a filter leaves out must keep its own nodes.
    if (state_->block_of_node[twin->second] == state_->current_block() &&
        are_twins(graph_.nodes[twin->second], node)) {
      return {*this, twin->second};
    }
  }
  if (const std::string fault = find_fault(node, graph_.nodes); !fault.empty()) {
    throw InputError("{}{} to {}{}: {}", prim_name(node.prim), operand_types(node, graph_.nodes),
                     dtype_name(node.dtype), to_string(node.shape), fault);
  }
  auto derived = derive_contents(node, graph_.nodes, [&](NodeId operand) {
    const auto found = state_->contents.find(operand);
    return found != state_->contents.end() ? &found->second : nullptr;
  });
  const NodeId id = append(std::move(node), state_->current_block());
  state_->nodes_by_hash.emplace(hash, id);
  if (derived) remember_contents(id, std::move(*derived));
  return {*this, id};
}

Value Builder::input(DType dtype, Shape shape) {
  const NodeId id = append({Prim::input, dtype, std::move(shape)}, -1);
  state_->block_of_node[id] = root_block;
  graph_.nodes[id].source = -1;
  return {*this, id};
}

Value Builder::literal(Tensor tensor) {
  const Shape shape = to_shape(tensor.dims);
  const int size = dtype_size(tensor.dtype);
  if (tensor.bytes.empty()) return integer_constant(*this, tensor.dtype, 0, shape);
  if (std::equal(tensor.bytes.begin() + size, tensor.bytes.end(), tensor.bytes.begin())) {
    return is_float(tensor.dtype)
               ? real_constant(*this, tensor.dtype, tensor.real_at(0), shape)
               : integer_constant(*this, tensor.dtype, tensor.integer_at(0), shape);
  }

  Node node{Prim::literal, tensor.dtype, shape};
  node.bits = static_cast<int64_t>(graph_.literals.size());
  std::vector<Dim> elements;
  if (has_small_contents(node)) {
    for (int64_t i = 0; i < tensor.element_count(); ++i)
      elements.emplace_back(tensor.integer_at(i));
  }
  graph_.literals.push_back(std::move(tensor));
  const NodeId id = append(std::move(node), root_block);
  if (!elements.empty()) remember_contents(id, std::move(elements));
  return {*this, id};
}

Value Builder::generator() {
  if (graph_.generator == no_node) graph_.generator = input(DType::i64, {}).id();
  return {*this, graph_.generator};
}

BlockId Builder::open_block() {
  const auto id = static_cast<BlockId>(graph_.blocks.size());
  graph_.blocks.emplace_back();
  state_->open_blocks.push_back(id);
  state_->is_open.push_back(true);
  return id;
}

Value Builder::block_argument(const ResultType& type) {
  const NodeId id = append({Prim::input, type.dtype}, -1);
  graph_.nodes[id].shape = bind_fresh_dims(type, id);
  graph_.blocks[state_->current_block()].arguments.push_back(id);
  return {*this, id};
}

void Builder::close_block(const std::vector<Value>& yields) {
  const BlockId id = state_->current_block();
  ensure(id != root_block, "the root block stays open");
  for (const Value yield : yields) graph_.blocks[id].yields.push_back(yield.id());
  state_->is_open[id] = false;
  state_->open_blocks.pop_back();
}

std::vector<Value> Builder::step(Prim prim, Call call, const std::vector<Value>& operands,
                                 const std::vector<ResultType>& results) {
  std::vector<NodeId> yields;
  if (prim == Prim::call && !call.blocks.empty()) yields = graph_.blocks[call.blocks[0]].yields;

  Node node{prim};
  for (const Value operand : operands) node.operands.push_back(operand.id());
  node.bits = static_cast<int64_t>(graph_.calls.size());
  graph_.calls.push_back(std::move(call));
  const NodeId step = append(std::move(node), state_->current_block());

  std::vector<Value> values;
  for (size_t i = 0; i < results.size(); ++i) {
    Node result{Prim::result, results[i].dtype, {}, {step}};
    result.bits = static_cast<int64_t>(i);
    const NodeId id = append(std::move(result), state_->current_block());
    graph_.nodes[id].shape = bind_fresh_dims(results[i], id);
    values.emplace_back(*this, id);
    if (i >= yields.size()) continue;

    const Value yield(*this, yields[i]);
    if (const auto constant = constant_value(yield)) state_->constant_results[id] = *constant;
    auto known = known_contents(yield);
    if (known && std::all_of(known->begin(), known->end(),
                             [&](const Dim& element) { return is_visible(element); })) {
      remember_contents(id, std::move(*known));
    }
  }
  return values;
}

Builder::Checkpoint Builder::checkpoint() const {
  return {graph_.nodes.size(),    graph_.blocks.size(),       graph_.calls.size(),
          graph_.literals.size(), state_->open_blocks.size(), state_->journal.size()};
}

void Builder::roll_back(const Checkpoint& checkpoint) {
  for (; state_->journal.size() > checkpoint.journal; state_->journal.pop_back()) {
    state_->journal.back()();
  }
  for (; graph_.nodes.size() > checkpoint.nodes; graph_.nodes.pop_back()) {
    const auto id = static_cast<NodeId>(graph_.nodes.size() - 1);
    Block& block = graph_.blocks[state_->block_of_node[id]];
    for (std::vector<NodeId>* list : {&block.nodes, &block.arguments}) {
      if (!list->empty() && list->back() == id) list->pop_back();
    }
    const auto twins = state_->nodes_by_hash.equal_range(hash_of(graph_.nodes[id]));
    const auto own = std::find_if(twins.first, twins.second,
                                  [&](const auto& entry) { return entry.second == id; });
    if (own != twins.second) state_->nodes_by_hash.erase(own);
    state_->constant_results.erase(id);
    if (graph_.generator == id) graph_.generator = no_node;
  }
  state_->block_of_node.resize(checkpoint.nodes);
  graph_.blocks.resize(checkpoint.blocks);
  state_->is_open.resize(checkpoint.blocks);
  state_->open_blocks.resize(checkpoint.open_blocks);
  graph_.calls.resize(checkpoint.calls);
  graph_.literals.resize(checkpoint.literals);
}

}  // namespace graphc

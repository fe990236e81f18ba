#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>

#include "graph/builder.h"

namespace graphc {

/// What a Builder remembers beside its graph. Only the builder's own files include this.
struct Builder::State {
  using Relation = std::tuple<Constraint::Kind, Dim, Dim>;
  struct KnownRelation {
    BlockId block = root_block;
    std::optional<Symbol> defined;
  };

  std::vector<BlockId> open_blocks = {root_block};
  std::vector<bool> is_open = {true};  ///< By block.
  std::vector<BlockId> block_of_node;
  /// By symbol id. Sizes and values are numbered together.
  std::vector<BlockId> block_of_symbol;

  std::unordered_multimap<uint64_t, NodeId> nodes_by_hash;
  std::unordered_map<NodeId, std::vector<Dim>> contents;
  std::unordered_map<NodeId, double> constant_results;
  std::multimap<Relation, KnownRelation> relations;
  /// For a broadcast's symbol, the dims that it is known to cover.
  std::map<Symbol, std::vector<Dim>> covered_dims;

  /// How to undo each change that truncating the graph's tables does not.
  std::vector<std::function<void()>> journal;

  BlockId current_block() const { return open_blocks.back(); }

  const KnownRelation* find_relation(const Relation& relation) const {
    const auto [begin, end] = relations.equal_range(relation);
    for (auto known = begin; known != end; ++known) {
      if (is_open[known->second.block]) return &known->second;
    }
    return nullptr;
  }
};

/// The elements of `node`, where its primitive and its operands' elements give them.
/// `contents_of` gives an operand's elements, or nullptr if they are unknown.
std::optional<std::vector<Dim>> derive_contents(
    const Node& node, const std::vector<Node>& nodes,
    const std::function<const std::vector<Dim>*(NodeId)>& contents_of);

/// Whether `node` is an integer or bool tensor small enough to follow element by element.
bool has_small_contents(const Node& node);

}  // namespace graphc

#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/node.h"

namespace graphc {

/// The code for one value.
struct Code {
  /// A thread may work on a vector of neighbouring elements, its lanes.
  enum class Level : uint8_t {
    shared,  ///< The same for all lanes.
    array,   ///< An element of an array that is indexed by the lane, `l`.
    lane,    ///< Declared inside the loop over the lanes.
  };

  std::string text;
  Level level = Level::shared;
};

/// A pair of braces in a kernel. Its statements come in three runs: those before its loop over the
/// lanes, those in that loop, and those after. Each run can still grow while the others do, which
/// is how vector loads and lane-invariant work get ahead of the loop.
struct Scope {
  struct Statement {
    std::string text;  ///< For a nested scope, what stands before its brace.
    std::unique_ptr<Scope> body;
  };

  Scope* parent = nullptr;
  int lanes = 1;                 ///< 1 where it has no loop over lanes.
  bool is_in_lane_loop = false;  ///< Of its parent.
  std::vector<Statement> before, in_lanes, after;

  /// What is already computed here: a node at a position, or (no_node) a piece of an index.
  std::map<std::pair<NodeId, Dim>, Code> known;

  /// Looks here and in the enclosing scopes, as far as their declarations are visible.
  const Code* find(NodeId node, const Dim& position) const;
  void print(std::string& out, int depth) const;
};

}  // namespace graphc

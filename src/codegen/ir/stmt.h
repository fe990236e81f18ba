#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "codegen/ir/expr.h"
#include "graph/node.h"

// The statements of a kernel.
namespace graphc::ir {

/// Declares a constant.
struct Let {
  Expr variable;
  Expr value;
};

/// Declares a variable, or with `extents` an array of them.
struct Alloc {
  Expr variable;
  std::vector<int> extents;
  Expr initial;  ///< Of every element; may be nothing.
};

struct Store {
  Expr target;
  Expr value;
};

/// Calls an intrinsic for its effect.
struct Call {
  Expr call;
};

struct Barrier {};
struct Return {};

struct For {
  static constexpr int unroll_all = -1;
  static constexpr int compiler_decides = 0;

  Expr variable;
  Expr start;
  Expr condition;
  Expr next;  ///< The variable's value in the following round.
  int unroll = compiler_decides;
};

/// With no condition, a plain `else` or a plain pair of braces.
struct If {
  Expr condition;
  bool is_else = false;
};

struct Scope;

struct Stmt {
  using What = std::variant<Let, Alloc, Store, Call, Barrier, Return, For, If>;

  What what;
  std::unique_ptr<Scope> body;  ///< Of a For or an If.
};

/// A pair of braces. Its statements come in runs: declarations, those before its loop over the
/// lanes, those in that loop, and those after. Each run can still grow while the others do, which
/// is how vector loads and lane-invariant work get ahead of the loop.
struct Scope {
  Scope* parent = nullptr;
  int lanes = 1;                 ///< 1 where it has no loop over lanes.
  bool is_in_lane_loop = false;  ///< Of its parent.
  std::vector<Stmt> declarations, before, in_lanes, after;

  /// What is already computed here: a node at a position, or (no_node) a piece of an index.
  std::map<std::pair<NodeId, Dim>, Expr> known;

  /// Looks here and in the enclosing scopes, as far as their declarations are visible.
  const Expr* find(NodeId node, const Dim& position) const;
};

/// With no extents, it is the launch's dynamic shared memory.
struct SharedArray {
  Expr variable;
  std::vector<int> extents;
  int alignment = 0;  ///< In bytes; 0 for that of its type.
};

struct Parameter {
  Expr variable;
  std::string comment;
};

/// One `__global__` function.
struct KernelFunction {
  std::string name;
  std::vector<std::string> comments;
  std::vector<Parameter> parameters;
  int most_threads = 0;
  /// How many blocks ptxas must fit on a multiprocessor; 0 leaves that to it.
  int least_blocks = 0;
  std::vector<SharedArray> shared;
  std::shared_ptr<const Scope> body;
};

}  // namespace graphc::ir

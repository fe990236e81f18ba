#pragma once

#include <optional>
#include <vector>

#include "graph/function.h"
#include "kernel/axis_split.h"

// The one rule for what may share a kernel. Fusion merges by it, and code generation picks its
// schedule by it, so the two cannot disagree.
namespace graphc {

/// The work that decides how a kernel's threads are laid out. All else is computed around it.
struct Anchor {
  enum class Kind : uint8_t { none, reduction, scan, sort, product };

  Kind kind = Kind::none;
  /// With no anchor, how many elements the threads go over.
  Dim elements;
  std::optional<AxisSplit> split;  ///< That of all its reductions.
  std::vector<NodeId> nodes;       ///< Its reductions, its scan, its sort or its products.
  /// Some element is computed from two of its products, so a thread must have both.
  bool links_products = false;
};

/// Whether threads must compute the node together, so that it is never computed where it is read.
bool is_anchor(const Node& node, const std::vector<Node>& nodes);

/// Of a kernel that computes just this node.
Anchor anchor_at(NodeId id, const std::vector<Node>& nodes);

/// Makes `anchor` that of a kernel which does the other's work too, or says why there is none.
/// `exchange` says that one reads the other's results.
const char* absorb(Anchor& anchor, const Anchor& other, bool exchange,
                   const std::vector<Node>& nodes);

/// Nothing for a function that fusion would not have made, such as a key written by hand.
std::optional<Anchor> anchor_of(const Function& function);

}  // namespace graphc

#pragma once

#include <optional>
#include <vector>

#include "kernel/axis_split.h"

namespace graphc {

/// A sum over a row of f(x - c), where `c` has one value for the row. It can be taken in parts
/// before `c` is known, each part around a centre of its own, and moved to `c` afterwards.
struct CentredSum {
  enum class Kind : uint8_t { differences, squares, exponentials };

  Kind kind = Kind::differences;
  NodeId elements = no_node;  ///< x
  NodeId centre = no_node;    ///< c, before it is broadcast.
};

std::optional<CentredSum> as_centred_sum(const Node& reduction, const std::vector<Node>& nodes);

}  // namespace graphc

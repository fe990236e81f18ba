#pragma once

#include <optional>
#include <vector>

#include "graph/node.h"

namespace graphc {

/// How a reduction divides a tensor's axes into kept and reduced ones, with neighbours of one kind
/// joined and axes of extent 1 dropped. It is the same however the tensor is reshaped, and a
/// broadcast with the same split spreads each result back over the elements that it came from.
struct AxisSplit {
  struct Run {
    Dim extent;
    bool reduced = false;
    auto operator<=>(const Run&) const = default;
  };
  std::vector<Run> runs;

  /// The number of results. Each is called a row, whichever axes are reduced.
  Dim row_count() const;
  Dim row_length() const;
  bool reduces_innermost() const { return !runs.empty() && runs.back().reduced; }

  /// The position in the whole tensor of element `column` of row `row`.
  Dim position(const Dim& row, const Dim& column) const;

  auto operator<=>(const AxisSplit&) const = default;
};

AxisSplit split_of_reduction(const Node& reduction, const std::vector<Node>& nodes);
/// Nothing if it is not known until run time which axes it repeats.
std::optional<AxisSplit> split_of_broadcast(const Node& broadcast, const std::vector<Node>& nodes);

/// Whether `node` is a reduction that threads share. A small pooling window is not: one thread
/// loops over it, so it fuses like an elementwise primitive.
bool is_shared_reduction(const Node& node, const std::vector<Node>& nodes);

/// Whether `node` reads its operand number `position` at the same row-major position as its own.
bool reads_in_place(const Node& node, size_t position);

}  // namespace graphc

#pragma once

#include <utility>

#include "graph/indexing.h"
#include "ops/op_context.h"

// Writing where indices say, for the scatter ops and for the gradients of gathers.
namespace graphc::movement {

/// Checked indices for the gathers and scatters that have counted negative ones from the end since
/// Paddle 3.0. Before that, they refused them.
Value signed_index(const OpContext& op, Value indices, const Dim& extent);

/// The places of a table that some items go to. Items that share one are taken in order.
class Destination {
public:
  /// One tensor of checked indices for each of the table's axes from `first` on. They have one
  /// shape, which takes the place of those axes in the items'.
  static Destination at_layers(const Shape& table, int first, const Tensors& indices);
  /// Each item goes to its own index on `axis`. The checked indices have the items' shape, which
  /// is the table's on the other axes.
  static Destination along_axis(const Shape& table, int axis, Value indices);

  /// `prim` is one of the scatter primitives.
  Value scatter(Prim prim, Value initial, Value items) const;
  /// How many items go to each element of the table, as int32.
  Value counts() const;

private:
  Destination(const Shape& table, Value indices, Shape layers, int moved_axis)
      : table_(table),
        targets_(indices, layers[1]),
        item_count_(indices.dim(1)),
        layers_(std::move(layers)),
        moved_axis_(moved_axis) {}

  Value as_table(Value layers) const;

  Shape table_;
  ScatterTargets targets_;
  Dim item_count_;
  Shape layers_;    ///< The table as the primitives see it.
  int moved_axis_;  ///< Goes last for that; negative if none does.
};

/// The tensor for each axis that the last axis of `coordinates` lists an index for, checked.
Tensors split_coordinates(const OpContext& op, Value coordinates, const Shape& table);

}  // namespace graphc::movement

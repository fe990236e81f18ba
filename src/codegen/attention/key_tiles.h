#pragma once

#include "codegen/attention/attention_tiles.h"
#include "codegen/attention/causal_bound.h"

namespace graphc {

/// The tiles of keys that a block's queries go over. A causal mask hides the last ones, and leaves
/// the first ones whole. As a source of values, it stands in for the mask's comparison in those.
class KeyTiles final : public ValueWriter::Source {
public:
  /// Writes the code that counts them.
  KeyTiles(const Function& function, const AttentionNodes& nodes, const AttentionTile& tile,
           const Dim& batch, const Expr& row_tile, FunctionWriter& writer);

  const Expr& count() const { return count_; }
  /// How many come before any masked key and before the end; nothing if that is not known.
  const Expr& whole_count() const { return whole_count_; }

private:
  std::optional<Expr> provide(NodeId id, const Dim& position) override;
  std::optional<Dim> source_of_broadcast(const Node&, const Dim&) override { return std::nullopt; }
  Shape swept_shape() const override { return scores_; }

  Shape scores_;
  std::optional<CausalBound> bound_;
  Expr count_, whole_count_;
};

}  // namespace graphc

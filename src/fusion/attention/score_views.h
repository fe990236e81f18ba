#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "fusion/attention/recognition.h"
#include "fusion/attention/score_operands.h"

namespace graphc {

/// Moves the views of an attention's scores back to what they are computed from.
/// Every node from the first product to the softmax then has one shape, [B, M, keys], and a thread
/// can take a score from one to the other in a register.
class ScoreViews {
public:
  ScoreViews(GraphEditor& editor, const AttentionPattern& pattern);

  /// Nothing if the views mix rows or keys in a way that the operands cannot express.
  std::optional<ScoreOperands> operands();

  /// The scores, from the first product's float32 sums, with no rounding to 16 bits on the way.
  /// `finish` takes a mask or a bias as [B, M, keys], and gives it the product's shape.
  NodeId scores(NodeId product, const std::function<NodeId(NodeId)>& finish);

  /// For a pattern with `zeroed`: whether each row sees any key, as [B, M, 1].
  NodeId rows_that_see_keys();

private:
  using Views = std::vector<ViewStep>;  ///< In the order in which they apply.

  bool collect_operands(NodeId id, const Views& views, std::optional<ScoreOperands>& found);
  NodeId rebuild(NodeId id, const Views& views, NodeId product,
                 const std::function<NodeId(NodeId)>& finish);

  GraphEditor& editor_;
  const AttentionPattern& pattern_;
  Shape matrices_;
  std::set<std::pair<NodeId, Views>> visited_;
  std::map<std::pair<NodeId, Views>, NodeId> rebuilt_;
};

}  // namespace graphc

#pragma once

#include <optional>
#include <vector>

#include "fusion/attention/view_step.h"

namespace graphc {

/// [B, M, width] and [B, width, keys].
struct ScoreOperands {
  NodeId queries = no_node, keys = no_node;
  bool operator==(const ScoreOperands&) const = default;
};

/// The operands whose product is `matmul` after `views`, as `matrices`: [B, M, keys]. The softmax
/// comes after the first `before_softmax` views. Nothing if they mix rows or keys in a way that the
/// operands cannot express.
std::optional<ScoreOperands> operands_through(GraphEditor& editor, NodeId matmul,
                                              const std::vector<ViewStep>& views,
                                              size_t before_softmax, const Shape& matrices);

}  // namespace graphc

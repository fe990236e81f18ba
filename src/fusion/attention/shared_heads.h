#pragma once

#include "graph/node.h"

namespace graphc {

/// For a batch of matrices: how many neighbours in a row are provably one matrix, repeated. That is
/// how several query heads come to share a head of keys. 1 if none are.
int64_t repeats_in_batch(NodeId matrices, const std::vector<Node>& nodes);

}  // namespace graphc

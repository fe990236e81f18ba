#pragma once

#include "fusion/fuse.h"

namespace graphc {

/// Splits the sums of products that have an unknown extent, at just those sizes at which it pays.
///
/// Such a product's kernel gets another before it, which computes the pieces and has no blocks at
/// other sizes. Where there are pieces, the product's own kernel adds them up and does not
/// multiply. This follows fusion, so that the kernel keeps its prologue, epilogue and sibling
/// products.
void add_optional_splits(FusedGraph& fused, const FusionOptions& options);

}  // namespace graphc

#pragma once

#include "fusion/rewrites.h"

namespace graphc {

/// Makes each attention one `product`, whose kernel keeps the scores in registers. A few queries
/// over many keys become pieces of the keys and a second launch that joins them. Says whether it
/// found any, and notes why it left one as it was.
bool fuse_attention(Graph& graph, const LiveOrder& order, const FusionOptions& options,
                    RewriteNotes& notes);

}  // namespace graphc

#pragma once

#include "viz/drawing.h"

namespace graphc {

/// A few long edges show a network's skip connections, but many bury it, as in a training step,
/// whose backward half reads all of the forward half. If many span more than `longest` levels,
/// their sources are numbered, and each reader gets a tag that says "from #3, #7" in their place.
void tag_long_edges(Drawing& drawing, int longest);

}  // namespace graphc

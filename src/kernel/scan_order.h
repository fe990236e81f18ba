#pragma once

#include "graph/node.h"

namespace graphc {

/// Whether a scan must take its elements one by one. A part of a running product can overflow where
/// the whole is 0 or tiny, and joining the two would then give NaN or infinity.
inline bool must_scan_in_order(const Node& scan) {
  return scan.prim == Prim::scan_prod && is_float(scan.dtype);
}

}  // namespace graphc

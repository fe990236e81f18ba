#pragma once

#include "shape/dim.h"

namespace graphc {

bool mentions(const Dim& dim, Symbol symbol);

/// The greatest power of two, up to `most`, that is known to divide `extent`.
int widest_divisor(const Dim& extent, int most);

/// With `typical` for each symbol. It only ever guides a choice.
int64_t typical_value(const Dim& dim, int64_t typical);

}  // namespace graphc

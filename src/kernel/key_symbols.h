#pragma once

#include <vector>

#include "graph/function.h"

namespace graphc {

/// Rewrites the function's dims over symbols of its own, numbered in the order of first use, and
/// returns what each stands for. A compound dim becomes one symbol, unless it is a product of the
/// function's other dims: that is the one relation that index arithmetic gains from.
std::vector<Dim> localize_symbols(Function& function);

/// Whether `dim` is a constant that is not negative, times any number of size symbols.
bool is_product_of_sizes(const Dim& dim);

}  // namespace graphc

#pragma once

#include <string>

#include "tensor/attributes.h"

namespace graphc {

/// Why an op with these attributes must be left out: one that counts or places elements is beyond
/// the size of any tensor. Empty if none is. Lowerings may then add and negate them freely.
std::string find_oversized_attribute(const Attributes& attributes);

}  // namespace graphc

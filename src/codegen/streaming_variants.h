#pragma once

#include "codegen/variant_list.h"

namespace graphc {

/// For the kernels that memory bounds, which are all that have no product. With `may_shrink`,
/// blocks become smaller where there would be too few. Returns their kind.
std::string add_streaming_variants(VariantList& variants, const Function& function,
                                   const GpuTarget& target, int block_size, bool may_shrink);

}  // namespace graphc

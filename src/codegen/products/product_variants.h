#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/variant_list.h"
#include "kernel/product_cost.h"

// The variants of a key whose anchor is a product.
namespace graphc {

/// The tiles to choose from, best first; for unknown sizes, those for large ones. None if the
/// product takes another form.
std::vector<TileConfig> candidate_tiles(const Function& function, const GpuTarget& target);
/// Whether not even the size of a block can be chosen, as for a few rows.
bool has_one_schedule(const Function& function, const GpuTarget& target);

/// `choice` is a place among the candidate tiles. Returns the kernel's kind.
std::string add_product_variants(VariantList& variants, const Function& function,
                                 const GpuTarget& target, int block_size, size_t choice);

}  // namespace graphc

#pragma once

#include "codegen/attention/attention_tiles.h"
#include "codegen/variant_list.h"

namespace graphc {

/// For a function whose anchor is an attention.
Schedule schedule_attention(const ScheduleRequest& request, const AttentionTile& tile);

/// The tiles to choose from, best first.
std::vector<AttentionTile> candidate_attention_tiles(const Function& function,
                                                     const GpuTarget& target);

/// `choice` is a place among the candidates.
void add_attention_variants(VariantList& variants, const Function& function,
                            const GpuTarget& target, size_t choice);

}  // namespace graphc

#include "codegen/attention/attention_variants.h"

#include <algorithm>

namespace graphc {

std::vector<AttentionTile> candidate_attention_tiles(const Function& function,
                                                     const GpuTarget& target) {
  return ranked_attention_tiles(usual_case(function).function(), target);
}

void add_attention_variants(VariantList& variants, const Function& function,
                            const GpuTarget& target, size_t choice) {
  Specialization usual = usual_case(function);
  const std::vector<AttentionTile> tiles = ranked_attention_tiles(usual.function(), target);
  const ScheduleRequest request{.function = usual.function(),
                                .target = target,
                                .index_bits = usual.assume_narrow_indices() ? 32 : 64,
                                .lanes = GpuTarget::widest_access_bytes};
  // A warp's rows at the fewest, and then the best of those: quick to compile, and many blocks.
  const AttentionTile& small = *std::min_element(
      tiles.begin(), tiles.end(),
      [](const AttentionTile& a, const AttentionTile& b) { return a.warp_rows < b.warp_rows; });

  const AttentionTile& large = tiles.at(choice);
  Schedule schedule = schedule_attention(request, large);
  const bool has_two_sizes = !schedule.blocks.is_constant() && small.rows() < large.rows();
  if (has_two_sizes) {
    const Dim rows = AttentionNodes(usual.function()).queries.breadth;
    schedule.conditions.push_back(
        {Constraint::Kind::at_least, schedule.blocks, target.multiprocessors / 2});
    if (!rows.is_constant())
      schedule.conditions.push_back({Constraint::Kind::at_least, rows, large.rows() / 2 + 1});
  }
  variants.add(has_two_sizes ? "large" : "usual", usual, schedule);
  if (has_two_sizes) variants.add("usual", usual, schedule_attention(request, small));
  if (!variants.is_complete())
    variants.add("general", Specialization(function),
                 schedule_attention({function, target, 64}, large));
}

}  // namespace graphc

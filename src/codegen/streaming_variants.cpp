#include "codegen/streaming_variants.h"

#include <algorithm>

namespace graphc {
namespace {

bool has_scatter(const Function& function) {
  return std::ranges::any_of(
      function.nodes, [](const Node& node) { return family_of(node.prim) == Family::scatter; });
}

Schedule choose_schedule(const ScheduleRequest& request) {
  const std::optional<Anchor> anchor = anchor_of(request.function);
  if (anchor) {
    switch (anchor->kind) {
      case Anchor::Kind::none: return schedule_elementwise(request);
      case Anchor::Kind::reduction: return schedule_reduction(request, *anchor->split);
      case Anchor::Kind::scan: return schedule_scan(request);
      case Anchor::Kind::sort: return schedule_sort(request);
      case Anchor::Kind::product: break;
    }
  }
  if (auto packed = schedule_reductions_side_by_side(request)) return std::move(*packed);
  // Right for any function, but each thread does every sum that it needs alone.
  Schedule schedule = schedule_elementwise(request);
  schedule.kind = "serial";
  return schedule;
}

/// A kernel of a few blocks is over in a launch's time however it is laid out.
bool leaves_gpu_idle(const Schedule& schedule, const GpuTarget& target) {
  return schedule.blocks.is_constant() && schedule.blocks.constant() >= 8 &&
         schedule.blocks.constant() < target.multiprocessors && schedule.conditions.empty();
}

}  // namespace

std::string add_streaming_variants(VariantList& variants, const Function& function,
                                   const GpuTarget& target, int block_size, bool may_shrink) {
  Specialization usual = usual_case(function);
  const int index_bits = usual.assume_narrow_indices() ? 32 : 64;
  const auto schedule_for = [&](const Specialization& specialization, bool resident) {
    return choose_schedule({specialization.function(), target, index_bits, block_size,
                            GpuTarget::widest_access_bytes, resident});
  };
  Schedule any_size = schedule_for(usual, true);
  while (may_shrink && block_size > smallest_block && leaves_gpu_idle(any_size, target)) {
    block_size /= 2;
    Schedule finer = schedule_for(usual, true);
    may_shrink = finer.blocks.is_constant() && finer.blocks.constant() > any_size.blocks.constant();
    if (may_shrink) any_size = std::move(finer);
  }

  Specialization aligned = usual;
  if (any_size.wants_alignment && aligned.assume_aligned()) {
    const Schedule resident = schedule_for(aligned, true);
    variants.add("aligned", aligned, resident);
    if (!resident.conditions.empty())
      variants.add("streamed", aligned, schedule_for(aligned, false));
  }
  variants.add("usual", usual, any_size);
  if (!variants.is_complete()) {
    // Only tensors past 2^31 elements, broadcasts of an unknown 1 and very long odd rows come
    // here, so it is kept small: every variant adds to the compile time.
    const bool fits_usual_sizes = any_size.conditions.empty() || variants.size() > 1;
    const int lanes = fits_usual_sizes ? 1 : GpuTarget::widest_access_bytes;
    variants.add("general", Specialization(function),
                 choose_schedule({function, target, 64, block_size, lanes, false}));
  }
  const std::vector<InPlace> writes = find_in_place_writes(function);
  if (!writes.empty() && (any_size.kind == "elementwise" || any_size.kind == "transpose")) {
    variants.add("in_place", usual,
                 schedule_elementwise({usual.function(), target, index_bits, block_size,
                                       GpuTarget::widest_access_bytes, true, writes}));
  }
  return has_scatter(function) ? "scatter" : any_size.kind;
}

}  // namespace graphc

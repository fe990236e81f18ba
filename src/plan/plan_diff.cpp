#include "plan/plan_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "plan/plan_json.h"
#include "support/text.h"

namespace graphc {
namespace {

struct GroupUse {
  const PlanGroup* group;
  std::vector<std::string> ops;
};
using GroupsByKey = std::map<Digest, GroupUse>;

GroupsByKey groups_by_key(const Plan& plan) {
  GroupsByKey groups;
  for (const Step* launch : first_launches(plan)) {
    const PlanGroup& group = plan.groups[launch->group];
    groups[group.key.digest] = {&group, op_names(plan, *launch)};
  }
  return groups;
}

std::string launch_data(const CompiledKernel& kernel) {
  return write_json([&](JsonWriter& json) { write_kernel_fields(json, kernel); });
}

std::vector<std::string> differing_parts(const CompiledKernel& a, const CompiledKernel& b) {
  std::vector<std::string> parts;
  if (a.kind != b.kind) parts.push_back(fmt::format("kind ({} became {})", a.kind, b.kind));
  if (a.source != b.source) parts.emplace_back("source");
  if (a.ptx != b.ptx) parts.emplace_back("PTX");
  if (a.cubin != b.cubin) parts.emplace_back("cubin");
  if (launch_data(a) != launch_data(b)) parts.emplace_back("launch data");
  return parts;
}

/// How a group's kernels differ, on the architectures that both plans have.
std::vector<std::string> kernel_changes(const Plan& before, const PlanGroup& old_group,
                                        const Plan& after, const PlanGroup& new_group) {
  std::vector<std::string> changes;
  for (size_t old_arch = 0; old_arch < before.architectures.size(); ++old_arch) {
    for (size_t new_arch = 0; new_arch < after.architectures.size(); ++new_arch) {
      const std::string& arch = after.architectures[new_arch];
      if (before.architectures[old_arch] != arch) continue;
      const auto parts = differing_parts(old_group.kernels[old_arch], new_group.kernels[new_arch]);
      if (!parts.empty()) changes.push_back(fmt::format("{}: new {}", arch, join(parts, ", ")));
    }
  }
  return changes;
}

std::string first_departure(const GroupKey& before, const GroupKey& after) {
  const std::vector<std::string> old_lines = split(before.text, "\n");
  const std::vector<std::string> new_lines = split(after.text, "\n");
  const auto [old_line, new_line] =
      std::mismatch(old_lines.begin(), old_lines.end(), new_lines.begin(), new_lines.end());
  return fmt::format("`{}` became `{}`", old_line == old_lines.end() ? "" : *old_line,
                     new_line == new_lines.end() ? "" : *new_line);
}

void pair_replacements(PlanDiff& diff, const GroupsByKey& before, const GroupsByKey& after) {
  std::multimap<std::pair<std::vector<std::string>, int>, Digest> unpaired;
  for (const GroupChange& gone : diff.vanished) {
    unpaired.insert({{gone.ops, gone.uses_before}, gone.key});
  }
  for (GroupChange& fresh : diff.appeared) {
    const auto found = unpaired.find({fresh.ops, fresh.uses_after});
    if (found == unpaired.end()) continue;
    fresh.replaces = found->second;
    fresh.details = {
        first_departure(before.at(found->second).group->key, after.at(fresh.key).group->key)};
    unpaired.erase(found);
  }
}

void count_as_launches(std::vector<Step>& steps, const std::vector<PlanOp>& ops) {
  for (Step& step : steps) {
    const auto is_library = [&](int32_t op) { return ops[op].op_class == PlanOp::Class::library; };
    if (step.kind == Step::Kind::gemm ||
        (step.kind == Step::Kind::call &&
         std::any_of(step.ops.begin(), step.ops.end(), is_library))) {
      step.kind = Step::Kind::kernel;
      std::erase_if(step.inputs, [](const View& view) { return view.buffer == no_buffer; });
      std::erase(step.outputs, no_buffer);
    }
    for (StepBlock& block : step.blocks) count_as_launches(block.steps, ops);
  }
}

PlanStatistics with_library_steps(Plan plan) {
  count_as_launches(plan.steps, plan.ops);
  return statistics_of(plan);
}

void compare_costs(PlanDiff& diff, const PlanStatistics& before, const PlanStatistics& after) {
  // A library splits its sums too, and that is not counted.
  const auto launches = [](const PlanStatistics& of) { return of.launches - of.split_launches; };
  const auto bytes = [](const PlanStatistics& of) {
    return __int128_t{of.nominal_bytes->fused} - of.nominal_split_traffic;
  };
  diff.has_more_launches = launches(after) > launches(before);
  // A sum is absent only if it overflows.
  diff.moves_more_bytes =
      before.nominal_bytes && (!after.nominal_bytes || bytes(after) > bytes(before));
}

}  // namespace

PlanDiff diff_plans(const Plan& before, const Plan& after) {
  PlanDiff diff{.before = statistics_of(before),
                .after = statistics_of(after),
                .differing_fields = differing_fields(before, after)};
  compare_costs(diff, with_library_steps(before), with_library_steps(after));
  const GroupsByKey old_groups = groups_by_key(before);
  const GroupsByKey new_groups = groups_by_key(after);
  for (const auto& [key, use] : old_groups) {
    if (!new_groups.contains(key)) diff.vanished.push_back({key, use.ops, use.group->uses, 0});
  }
  for (const auto& [key, use] : new_groups) {
    GroupChange change{key, use.ops, 0, use.group->uses};
    if (!old_groups.contains(key)) {
      diff.appeared.push_back(change);
      continue;
    }
    const PlanGroup& old_group = *old_groups.at(key).group;
    change.uses_before = old_group.uses;
    change.details = kernel_changes(before, old_group, after, *use.group);
    if (change.uses_before != change.uses_after || !change.details.empty()) {
      diff.changed.push_back(change);
    }
  }
  pair_replacements(diff, old_groups, new_groups);
  return diff;
}

}  // namespace graphc

#include "driver/execution/profile_program.h"

#include <algorithm>

#include "driver/execution/input_sizes.h"
#include "plan/statistics.h"
#include "support/error.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

using Row = ProfileReport::Row;

std::string format_time(const Row& row) {
  if (!row.time) return "";
  return fmt::format("{:>10.1f}{:>8.0f}{:>7.0f}%{}", row.time->seconds * 1e6,
                     static_cast<double>(row.bytes) / row.time->seconds / 1e9,
                     100 * row.time->copy_seconds / row.time->seconds,
                     row.time->exceeds_cache ? ' ' : '+');
}

std::string format_row(const Row& row, size_t kind_width) {
  const LaunchCounts& counts = row.counts;
  return fmt::format(
      "{:<13}{:<{}}{:>5}{:>9}{}{:>9}{:>8}{:>6.2f}{:>8.2f}{:>6.2f}{:>7.2f}{:>6.2f}{:>8.1f}{}  {}\n",
      row.key.substr(0, 12), row.kind, kind_width, row.uses, format_bytes(row.bytes),
      row.sizes_are_assumed ? '*' : ' ', counts.blocks, counts.threads, counts.occupancy,
      counts.sector_efficiency, counts.wide_fraction, counts.read_passes,
      counts.bank_conflict_factor, counts.instructions_per_element, format_time(row),
      printable(describe_ops(row.ops, 4)));
}

void write_row(JsonWriter& json, const Row& row) {
  const LaunchCounts& counts = row.counts;
  json.field("key", row.key);
  json.field("kind", row.kind);
  json.field("variant", row.variant.function);
  json.field("ops", row.ops);
  json.field("uses", row.uses);
  json.field("sizes", row.sizes);
  json.field("sizes_assumed", row.sizes_are_assumed);
  json.field("bytes", row.bytes);
  json.field("blocks", counts.blocks);
  json.field("blocks_run", counts.blocks_run);
  json.field("threads", counts.threads);
  json.field("registers", row.variant.registers);
  json.field("spill_bytes", row.variant.spill_bytes);
  json.field("shared_bytes", row.variant.shared_bytes);
  json.field("occupancy", counts.occupancy);
  json.field("sector_efficiency", counts.sector_efficiency);
  json.field("wide_fraction", counts.wide_fraction);
  json.field("read_passes", counts.read_passes);
  json.field("bank_conflict_factor", counts.bank_conflict_factor);
  json.field("instructions_per_element", counts.instructions_per_element);
  json.field("integer_divisions_per_element", counts.integer_divisions_per_element);
  if (!row.time) return;
  json.field("seconds", row.time->seconds);
  json.field("bytes_per_second", static_cast<double>(row.bytes) / row.time->seconds);
  json.field("copy_seconds", row.time->copy_seconds);
  json.field("fraction_of_copy", row.time->copy_seconds / row.time->seconds);
  json.field("exceeds_l2", row.time->exceeds_cache);
}

}  // namespace

ProfileReport profile_program(const std::string& model, bool every_block, const Target& target,
                              const Options& options, BuildLog& log,
                              const std::function<void(int, int)>& on_progress) {
  const Plan plan = load_plan(model, target, options, log);
  const size_t architecture = choose_architecture(plan, *target.device);
  Launcher launcher(plan, *target.device, architecture);
  const LaunchList list = distinct_launches(plan, launcher, size_inputs(plan, {}, options.shapes));
  if (list.steps_left_out > 0) {
    log.warn(fmt::format("{} launches cannot happen at these sizes and are left out",
                         list.steps_left_out));
  }

  const PassTimer timer(log, "profile");
  ProfileReport report{target.kind, launcher.architecture()};
  for (const DistinctLaunch& launch : list.launches) {
    const int32_t group = launch.step->group;
    Row row{plan.groups[group].key.digest.hex(),
            launcher.kernel_of(group).kind,
            op_names(plan, *launch.step),
            *launch.variant,
            launch.sizes,
            launch.sizes_are_assumed,
            launch.uses,
            launch.bytes(),
            count_launch(plan, architecture, launch, every_block, options.run.seed)};
    if (target.kind == "cuda") row.time = time_launch(launcher, launch, options.run.seed);
    report.rows.push_back(std::move(row));
    on_progress(static_cast<int>(report.rows.size()), static_cast<int>(list.launches.size()));
  }
  return report;
}

std::string to_text(const ProfileReport& report, const Style& style) {
  if (report.rows.empty()) return "The program launches no generated kernel.\n";
  size_t kind_width = 4;
  for (const Row& row : report.rows) kind_width = std::max(kind_width, row.kind.size());
  const std::string times =
      report.rows[0].time ? fmt::format("{:>10}{:>8}{:>8} ", "us", "GB/s", "of copy") : "";
  std::string text = style.strong(
      fmt::format("{:<13}{:<{}}{:>5}{:>9} {:>9}{:>8}{:>6}{:>8}{:>6}{:>7}{:>6}{:>8}{}  ops", "key",
                  "kind", kind_width, "uses", "bytes", "blocks", "threads", "occ.", "sectors",
                  "wide", "passes", "banks", "instr.", times));
  text += "\n";

  bool any_is_assumed = false;
  bool any_is_cached = false;
  for (const Row& row : report.rows) {
    text += format_row(row, kind_width);
    any_is_assumed = any_is_assumed || row.sizes_are_assumed;
    any_is_cached = any_is_cached || (row.time && !row.time->exceeds_cache);
  }
  if (any_is_assumed) text += "* A size depends on the data, so a small one was assumed.\n";
  if (any_is_cached) text += "+ Too small to time outside the L2 cache.\n";
  return text;
}

std::string to_json(const ProfileReport& report) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("device", report.device);
    json.field("arch", report.architecture);
    json.key("kernels").rows(report.rows, [&](const Row& row) { write_row(json, row); });
  });
}

}  // namespace graphc

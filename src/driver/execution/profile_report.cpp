#include <fmt/core.h>

#include <algorithm>

#include "driver/execution/profile_program.h"
#include "plan/statistics.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

using Row = ProfileReport::Row;

double over_roofline(double seconds, double roofline) {
  return roofline > 0 ? seconds / roofline : 0;
}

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
      "{:<13}{:<{}}{:>5}{:>9}{}{:>9}{:>8}{:>6.2f}{:>8.2f}{:>6.2f}{:>7.2f}{:>6.2f}{:>8.1f}{:>10.1f}{"
      "}{:>9.1f}  {:<18}{}  {}\n",
      row.key.substr(0, 12), row.kind, kind_width, row.uses, format_bytes(row.bytes),
      row.sizes_are_assumed ? '*' : ' ', counts.blocks, counts.threads, counts.occupancy,
      counts.sector_efficiency, counts.wide_fraction, counts.read_passes,
      counts.bank_conflict_factor, counts.instructions_per_element, row.estimate.seconds * 1e6,
      row.is_setup ? 's' : ' ', over_roofline(row.estimate.seconds, row.estimate.roofline_seconds),
      row.estimate.limit, format_time(row), printable(describe_ops(row.ops, 4)));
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
  json.field("dynamic_shared_bytes", row.variant.dynamic_shared_bytes);
  json.field("setup", row.is_setup);
  json.field("for_split", row.is_for_split);
  write_counts(json, counts.counted, row.estimate);
  if (!row.time) return;
  json.field("seconds", row.time->seconds);
  json.field("bytes_per_second", static_cast<double>(row.bytes) / row.time->seconds);
  json.field("copy_seconds", row.time->copy_seconds);
  json.field("fraction_of_copy", row.time->copy_seconds / row.time->seconds);
  json.field("exceeds_l2", row.time->exceeds_cache);
}

}  // namespace

std::string describe_estimate(const ProfileReport& report) {
  const ProfileReport::Totals totals = report.totals();
  std::string text = fmt::format(
      "Estimate for the {}, not a measurement: {:.1f} us for {} {}, {:.1f} times the roofline.\n",
      report.gpu, totals.estimated_seconds * 1e6, totals.launches,
      totals.launches == 1 ? "launch" : "launches",
      over_roofline(totals.estimated_seconds, totals.roofline_seconds));
  if (report.steps_not_estimated > 0) {
    text += fmt::format("It leaves out {} that a library or the CPU computes.\n",
                        counted(report.steps_not_estimated, "step"));
  }
  if (report.has_control_flow)
    text += "It counts each loop's body and both arms of a branch once.\n";
  return text;
}

void write_estimate(JsonWriter& json, const ProfileReport& report) {
  const ProfileReport::Totals totals = report.totals();
  json.field("gpu", report.gpu);
  json.field("launches", totals.launches);
  json.field("bytes", totals.bytes);
  json.field("estimated_seconds", totals.estimated_seconds);
  json.field("roofline_seconds", totals.roofline_seconds);
  json.field("steps_not_estimated", report.steps_not_estimated);
}

std::string to_text(const ProfileReport& report, const Style& style) {
  if (report.rows.empty()) return "The program launches no generated kernel.\n";
  size_t kind_width = 4;
  for (const Row& row : report.rows) kind_width = std::max(kind_width, row.kind.size());
  const std::string times =
      report.rows[0].time ? fmt::format("{:>10}{:>8}{:>8} ", "us", "GB/s", "of copy") : "";
  std::string text = style.strong(fmt::format(
      "{:<13}{:<{}}{:>5}{:>9} {:>9}{:>8}{:>6}{:>8}{:>6}{:>7}{:>6}{:>8}{:>10} {:>9}  {:<18}{}  ops",
      "key", "kind", kind_width, "uses", "bytes", "blocks", "threads", "occ.", "sectors", "wide",
      "passes", "banks", "instr.", "est. us", "roofline", "limit", times));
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
  if (std::ranges::any_of(report.rows, &Row::is_setup)) {
    text += "s Runs once, when the weights are loaded, and is left out of the total.\n";
  }
  return text + describe_estimate(report);
}

std::string to_json(const ProfileReport& report) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("device", report.device);
    json.field("arch", report.architecture);
    write_estimate(json, report);
    json.key("kernels").rows(report.rows, [&](const Row& row) { write_row(json, row); });
  });
}

}  // namespace graphc

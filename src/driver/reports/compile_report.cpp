#include "driver/reports/compile_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace graphc {
namespace {

/// The first few pieces, and how many more there are.
std::string abridged(std::vector<std::string> pieces) {
  constexpr size_t most = 4;
  if (pieces.size() > most + 1) {
    const size_t hidden = pieces.size() - most;
    pieces.resize(most);
    pieces.push_back(fmt::format("{} others", hidden));
  }
  return pieces.empty() ? "none" : join(pieces, ", ");
}

std::string describe_values(const std::vector<ProgramSummary::Value>& values) {
  std::vector<std::string> pieces;
  for (const auto& [name, dtype, shape] : values) {
    pieces.push_back(fmt::format("{} {}{}", printable(name), printable(dtype), to_string(shape)));
  }
  return abridged(pieces);
}

std::string describe_left_out(const PlanStatistics& statistics, bool library) {
  std::vector<LeftOutOps> rows = statistics.left_out;
  std::erase_if(rows, [&](const LeftOutOps& row) { return (row.reason == "library") != library; });
  if (rows.empty()) return "none";
  std::stable_sort(rows.begin(), rows.end(),
                   [](const LeftOutOps& a, const LeftOutOps& b) { return a.count > b.count; });
  std::vector<std::string> pieces;
  for (const LeftOutOps& row : rows) {
    pieces.push_back(printable(row.op) + (row.count > 1 ? fmt::format(" x{}", row.count) : "") +
                     (library ? "" : " (" + printable(row.reason) + ")"));
  }
  return counted(library ? statistics.library : statistics.unfused, "op") + ": " + abridged(pieces);
}

std::string describe_traffic(const PlanStatistics& statistics, const Style& style) {
  if (!statistics.nominal_bytes) return "unknown; --shape fixes the dims";
  const auto [fused, unfused] = *statistics.nominal_bytes;
  std::string text = format_bytes(fused);
  if (unfused - fused > unfused / 100) {
    const double saved = 1 - static_cast<double>(fused) / static_cast<double>(unfused);
    text += fmt::format(" instead of {} unfused, {}", format_bytes(unfused),
                        style.good(fmt::format("{}% less", static_cast<int>(100 * saved))));
  }
  if (!statistics.bytes) text += style.faint(fmt::format(" (unknown dims at {})", nominal_dim));
  return text;
}

std::string describe_cache(const CompiledProgram& program, const Options& options,
                           const Style& style) {
  const KernelReport& kernels = program.kernels;
  const std::string compiled =
      kernels.compiled == 0
          ? style.good("nothing compiled")
          : fmt::format("{} compiled on {}", kernels.compiled, counted(kernels.threads, "thread"));
  if (!options.cache.enabled) return "off; " + compiled;
  return fmt::format("{}, {}{}; {}", counted(kernels.hits, "hit"), counted(kernels.misses, "miss"),
                     program.program_hit ? ", and the plan too was cached" : "", compiled);
}

/// The most used kernels of the first architecture.
std::string kernel_table(const ProgramSummary& summary, const Style& style) {
  constexpr size_t most_rows = 12;
  constexpr size_t most_ops = 4;
  std::vector<const ProgramSummary::Kernel*> kernels;
  size_t width = 0;
  for (const ProgramSummary::Kernel& kernel : summary.kernels) {
    if (kernel.arch == summary.kernels.front().arch) kernels.push_back(&kernel);
    width = std::max(width, kernel.kind.size());
  }
  if (kernels.empty()) return "";
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto* a, const auto* b) { return a->uses > b->uses; });

  std::string table =
      "\n" + style.faint(fmt::format("  key       uses  {:<{}}  ops", "kind", width)) + "\n";
  for (size_t row = 0; row < std::min(kernels.size(), most_rows); ++row) {
    const ProgramSummary::Kernel& kernel = *kernels[row];
    table += fmt::format("  {:.8}  {:>4}  {:<{}}  {}\n", printable(kernel.key), kernel.uses,
                         printable(kernel.kind), width, describe_ops(kernel.ops, most_ops));
  }
  if (kernels.size() > most_rows) {
    table +=
        style.faint(fmt::format("  and {} more; --json lists all", kernels.size() - most_rows));
    table += '\n';
  }
  return table;
}

}  // namespace

std::string why_not_runnable(const ProgramSummary& summary) {
  std::vector<std::string> lacking;
  for (const LeftOutOps& row : summary.statistics.left_out) {
    if (row.reason == "unsupported") lacking.push_back(printable(row.op));
  }
  if (lacking.empty()) return "";
  return fmt::format(
      "graphc cannot run this program, as it cannot execute {}; `graphc explain` says why",
      abridged(lacking));
}

std::string compile_text(const CompiledProgram& program, const std::string& label,
                         const Options& options, const Style& style) {
  const ProgramSummary& summary = program.summary;
  const PlanStatistics& statistics = summary.statistics;
  std::string text =
      fmt::format("{}: {}, for {}\n", style.strong(label), counted(statistics.total_ops(), "op"),
                  printable(join(summary.architectures, " and ")));
  const auto add_row = [&](std::string_view name, const std::string& content) {
    text += fmt::format("  {}{}\n", style.faint(fmt::format("{:<10}", name)), content);
  };
  add_row("inputs", describe_values(summary.inputs));
  add_row("outputs", describe_values(summary.outputs));
  add_row("fused", fmt::format("{} into {} of {}", counted(statistics.fused, "op"),
                               style.good(counted(statistics.launches, "launch")),
                               counted(statistics.unique_groups, "unique kernel")));
  if (statistics.split_launches > 0) {
    add_row("split", fmt::format("{} of those launches for sums that are cut into pieces",
                                 statistics.split_launches));
  }
  if (statistics.setup_launches > 0) {
    add_row("setup", counted(statistics.setup_launches, "more launch") +
                         " of those kernels, once for each set of weights");
  }
  add_row("folded", counted(statistics.folded, "op") + " with no need of a kernel");
  add_row("library", describe_left_out(statistics, true));
  const std::string unfused = describe_left_out(statistics, false);
  add_row("unfused", statistics.unfused > 0 ? style.notable(unfused) : unfused);
  add_row("traffic", describe_traffic(statistics, style));
  add_row("cache", describe_cache(program, options, style));
  return text + kernel_table(summary, style);
}

std::string compile_json(const CompiledProgram& program, const Options& options) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    write_summary_fields(json, program.summary, &program.kernels);
    json.field("runnable", why_not_runnable(program.summary).empty());
    json.field("compiled", program.kernels.compiled);
    json.field("threads", program.kernels.threads);
    json.key("cache").object([&] {
      json.field("enabled", options.cache.enabled);
      json.field("program_hit", program.program_hit);
      json.field("hits", program.kernels.hits);
      json.field("misses", program.kernels.misses);
    });
  });
}

}  // namespace graphc

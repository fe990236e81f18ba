#include "driver/program_summary.h"

#include <algorithm>

#include "plan/json_values.h"

namespace graphc {
namespace {

using Bytes = std::optional<PlanStatistics::Bytes>;

std::vector<ProgramSummary::Value> values_of(const Plan& plan,
                                             const std::vector<NamedView>& views) {
  std::vector<ProgramSummary::Value> values;
  for (const auto& [name, view] : views) {
    values.push_back({name, std::string(dtype_name(plan.buffers[view.buffer].dtype)), view.shape});
  }
  return values;
}

ProgramSummary::Kernel summarise_kernel(const Plan& plan, const Step& launch, size_t arch) {
  const PlanGroup& group = plan.groups[launch.group];
  const CompiledKernel& compiled = group.kernels.at(arch);
  ProgramSummary::Kernel kernel{.key = group.key.digest.hex(),
                                .arch = plan.architectures[arch],
                                .uses = group.uses,
                                .ops = op_names(plan, launch),
                                .kind = compiled.kind,
                                .variants = static_cast<int64_t>(compiled.variants.size())};
  for (const Variant& variant : compiled.variants) {
    kernel.registers = std::max<int64_t>(kernel.registers, variant.registers);
    kernel.spill_bytes = std::max<int64_t>(kernel.spill_bytes, variant.spill_bytes);
    kernel.shared_bytes = std::max<int64_t>(kernel.shared_bytes, variant.shared_bytes);
  }
  return kernel;
}

void write_values(JsonWriter& json, const std::vector<ProgramSummary::Value>& values) {
  json.rows(values, [&](const ProgramSummary::Value& value) {
    json.field("name", value.name);
    json.field("dtype", value.dtype);
    write_dims(json.key("shape"), value.shape);
  });
}

ProgramSummary::Value read_value(JsonValue object) {
  return {read_text(object["name"]), read_text(object["dtype"]), read_dims(object["shape"])};
}

void write_byte_counts(JsonWriter& json, const Bytes& bytes) {
  if (!bytes) return json.null();
  json.object([&] {
    json.field("fused", bytes->fused);
    json.field("unfused", bytes->unfused);
  });
}

Bytes read_byte_counts(JsonValue value) {
  if (value.is(JsonValue::Kind::null)) return std::nullopt;
  return PlanStatistics::Bytes{value["fused"].integer(), value["unfused"].integer()};
}

void write_statistics_fields(JsonWriter& json, const PlanStatistics& statistics) {
  json.key("ops").object([&] {
    json.field("total", statistics.total_ops());
    json.field("fused", statistics.fused);
    json.field("folded", statistics.folded);
    json.field("library", statistics.library);
    json.field("unfused", statistics.unfused);
  });
  json.field("subgraphs", statistics.subgraphs);
  json.field("groups", statistics.launches);  // Each group is one launch.
  json.field("unique_groups", statistics.unique_groups);
  json.field("launches", statistics.launches);
  json.field("setup_launches", statistics.setup_launches);
  json.field("split_launches", statistics.split_launches);
  write_byte_counts(json.key("bytes"), statistics.bytes);
  write_byte_counts(json.key("nominal_bytes"), statistics.nominal_bytes);
  json.key("left_out").rows(statistics.left_out, [&](const LeftOutOps& row) {
    json.field("op", row.op);
    json.field("count", row.count);
    json.field("reason", row.reason);
  });
}

LeftOutOps read_left_out(JsonValue row) {
  return {read_text(row["op"]), read_text(row["reason"]), row["count"].integer()};
}

PlanStatistics read_statistics(JsonValue root) {
  const JsonValue ops = root["ops"];
  return {.fused = ops["fused"].integer(),
          .folded = ops["folded"].integer(),
          .library = ops["library"].integer(),
          .unfused = ops["unfused"].integer(),
          .left_out = read_list(root["left_out"], read_left_out),
          .subgraphs = root["subgraphs"].integer(),
          .unique_groups = root["unique_groups"].integer(),
          .launches = root["launches"].integer(),
          .setup_launches = root["setup_launches"].integer(),
          .split_launches = root["split_launches"].integer(),
          .bytes = read_byte_counts(root["bytes"]),
          .nominal_bytes = read_byte_counts(root["nominal_bytes"])};
}

void write_kernels(JsonWriter& json, const std::vector<ProgramSummary::Kernel>& kernels,
                   const KernelReport* report) {
  size_t row = 0;
  json.rows(kernels, [&](const ProgramSummary::Kernel& kernel) {
    json.field("key", kernel.key);
    json.field("arch", kernel.arch);
    if (report != nullptr) json.field("entry", report->rows.at(row++).entry.hex());
    json.field("uses", kernel.uses);
    json.field("ops", kernel.ops);
    json.field("kind", kernel.kind);
    json.field("variants", kernel.variants);
    json.field("registers", kernel.registers);
    json.field("spill_bytes", kernel.spill_bytes);
    json.field("shared_bytes", kernel.shared_bytes);
  });
}

ProgramSummary::Kernel read_kernel(JsonValue row) {
  return {.key = read_text(row["key"]),
          .arch = read_text(row["arch"]),
          .uses = row["uses"].integer(),
          .ops = read_list(row["ops"], read_text),
          .kind = read_text(row["kind"]),
          .variants = row["variants"].integer(),
          .registers = row["registers"].integer(),
          .spill_bytes = row["spill_bytes"].integer(),
          .shared_bytes = row["shared_bytes"].integer()};
}

}  // namespace

ProgramSummary summarise(const PlannedProgram& program) {
  const Plan& plan = program.built.plan;
  ProgramSummary summary{.format = program.format == ProgramFormat::pir ? "pir" : "program_desc",
                         .architectures = plan.architectures,
                         .inputs = values_of(plan, plan.inputs),
                         .outputs = values_of(plan, plan.outputs),
                         .statistics = statistics_of(plan),
                         .shape_cache_hits = program.shape_cache_hits};
  for (const Step* launch : first_launches(plan)) {
    for (size_t arch = 0; arch < plan.architectures.size(); ++arch) {
      summary.kernels.push_back(summarise_kernel(plan, *launch, arch));
    }
  }
  return summary;
}

void write_summary_fields(JsonWriter& json, const ProgramSummary& summary,
                          const KernelReport* report) {
  json.field("format", summary.format);
  json.field("arch", summary.architectures);
  write_values(json.key("inputs"), summary.inputs);
  write_values(json.key("outputs"), summary.outputs);
  write_statistics_fields(json, summary.statistics);
  json.field("shape_cache_hits", summary.shape_cache_hits);
  write_kernels(json.key("kernels"), summary.kernels, report);
}

ProgramSummary parse_summary(std::string_view text) {
  const JsonTape document = parse_json(text);
  const JsonValue root(document, 0);
  return {.format = read_text(root["format"]),
          .architectures = read_list(root["arch"], read_text),
          .inputs = read_list(root["inputs"], read_value),
          .outputs = read_list(root["outputs"], read_value),
          .statistics = read_statistics(root),
          .shape_cache_hits = root["shape_cache_hits"].integer(),
          .kernels = read_list(root["kernels"], read_kernel)};
}

}  // namespace graphc

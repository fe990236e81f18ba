#include <functional>

#include "plan/plan_json.h"
#include "plan/plan_json_names.h"

namespace graphc {
namespace {

void write_variant_fields(JsonWriter& json, const Variant& variant) {
  json.field("function", variant.function);
  json.field("registers", variant.registers);
  json.field("spill_bytes", variant.spill_bytes);
  json.field("shared_bytes", variant.shared_bytes);
  write_dim(json.key("blocks"), variant.blocks);
  write_dims(json.key("threads"), {variant.threads.begin(), variant.threads.end()});
  write_constraints(json.key("conditions"), variant.conditions);
  json.key("scalars").rows(variant.scalars, [&](const ScalarArgument& scalar) {
    json.field("kind", scalar_kinds[scalar.kind]);
    write_dim(json.key("value"), scalar.value);
    json.field("bits", scalar.bits);
  });
  if (variant.dynamic_shared_bytes > 0) {
    json.field("dynamic_shared_bytes", variant.dynamic_shared_bytes);
  }
  if (variant.in_place.empty()) return;
  json.key("in_place").rows(variant.in_place, [&](const InPlace& pair) {
    json.field("input", pair.input);
    json.field("output", pair.output);
  });
}

class PlanWriter {
public:
  struct Field {
    const char* name;
    std::function<void()> write_value;
  };

  PlanWriter(JsonWriter& json, const Plan& plan) : json_(json), plan_(plan) {}

  std::vector<Field> fields() {
    return {{"format", [&] { json_.value(plan_format_name); }},
            {"version", [&] { json_.value(plan_.version); }},
            {"architectures", [&] { json_.value(plan_.architectures); }},
            {"inputs", [&] { named_views(plan_.inputs); }},
            {"outputs", [&] { named_views(plan_.outputs); }},
            {"parameters", [&] { named_views(plan_.parameters); }},
            {"updates", [&] { named_views(plan_.updates); }},
            {"generator", [&] { index(plan_.generator); }},
            {"reuse_buffers", [&] { json_.value(plan_.reuse_buffers); }},
            {"constants", [&] { constants(); }},
            {"buffers", [&] { buffers(); }},
            {"steps", [&] { steps(plan_.steps); }},
            {"groups", [&] { groups(); }},
            {"ops", [&] { ops(); }},
            {"subgraphs", [&] { json_.value(plan_.subgraph_count); }},
            {"unfused_bytes", [&] { write_dim(json_, plan_.unfused_bytes); }}};
  }

private:
  void index(int32_t value) { value < 0 ? json_.null() : json_.value(value); }

  void indices(std::string_view name, const std::vector<int32_t>& values) {
    json_.key(name).list(values, [&](int32_t value) { index(value); });
  }

  void view_fields(const View& view) {
    json_.field("buffer", view.buffer);
    write_dims(json_.key("shape"), view.shape);
  }

  void views(std::string_view name, const std::vector<View>& values) {
    json_.key(name).list(values, [&](const View& view) {
      view.buffer == no_buffer ? json_.null() : json_.object([&] { view_fields(view); });
    });
  }

  void named_views(const std::vector<NamedView>& values) {
    json_.rows(values, [&](const NamedView& named) {
      json_.field("name", named.name);
      json_.field("dtype", dtype_name(plan_.buffers.at(named.view.buffer).dtype));
      view_fields(named.view);
    });
  }

  void buffers() {
    json_.rows(plan_.buffers, [&](const Buffer& buffer) {
      json_.field("dtype", dtype_name(buffer.dtype));
      write_dims(json_.key("shape"), buffer.shape);
    });
  }

  void constants() {
    json_.rows(plan_.constants, [&](const PlanConstant& constant) {
      json_.field("buffer", constant.buffer);
      json_.field("dtype", dtype_name(constant.tensor.dtype));
      json_.field("shape", constant.tensor.dims);
      write_bytes(json_.key("data"), constant.tensor.bytes);
    });
  }

  void matrix(std::string_view name, const Gemm::Matrix& value) {
    json_.key(name).object([&] {
      json_.field("transposed", value.transposed);
      write_dim(json_.key("offset"), value.offset);
      write_dim(json_.key("leading"), value.leading);
      write_dim(json_.key("batch_stride"), value.batch_stride);
    });
  }

  void gemm_fields(const Gemm& gemm) {
    json_.field("dtype", dtype_name(gemm.dtype));
    write_dim(json_.key("m"), gemm.m);
    write_dim(json_.key("n"), gemm.n);
    write_dim(json_.key("k"), gemm.k);
    write_dim(json_.key("batch_count"), gemm.batch_count);
    matrix("a", gemm.a);
    matrix("b", gemm.b);
    matrix("c", gemm.c);
  }

  void block_fields(const StepBlock& block) {
    indices("arguments", block.arguments);
    write_symbols(json_.key("binds"), block.binds);
    views("yields", block.yields);
    json_.key("steps");
    steps(block.steps);
  }

  void faults(const std::vector<IndexFault>& values) {
    json_.key("faults").rows(values, [&](const IndexFault& fault) {
      json_.field("output", fault.output);
      json_.key("op");
      index(fault.op);
      write_dim(json_.key("size"), fault.size);
    });
  }

  void step_fields(const Step& step) {
    json_.field("kind", step_kinds[step.kind]);
    if (!step.name.empty()) json_.field("name", step.name);
    if (step.kind == Step::Kind::kernel) {
      json_.field("group", step.group);
      write_dims(json_.key("symbols"), step.symbols);
    }
    if (step.subgraph >= 0) json_.field("subgraph", step.subgraph);
    views("inputs", step.inputs);
    indices("outputs", step.outputs);
    if (!step.binds.empty()) write_symbols(json_.key("binds"), step.binds);
    indices("ops", step.ops);
    if (step.is_setup) json_.field("setup", true);
    if (step.split_bytes) write_dim(json_.key("split_bytes"), *step.split_bytes);
    if (step.bytes) write_dim(json_.key("bytes"), *step.bytes);
    if (!step.faults.empty()) faults(step.faults);

    if (step.kind == Step::Kind::gemm) gemm_fields(step.gemm);
    if (step.kind == Step::Kind::call) write_attributes(json_.key("attributes"), step.attributes);
    if (step.kind == Step::Kind::evaluate) write_lines(json_.key("text"), step.text);
    if (!step.constraints.empty()) write_constraints(json_.key("constraints"), step.constraints);
    if (!step.blocks.empty()) {
      json_.key("blocks").rows(step.blocks, [&](const StepBlock& block) { block_fields(block); });
    }
  }

  void steps(const std::vector<Step>& values) {
    json_.rows(values, [&](const Step& step) { step_fields(step); });
  }

  void groups() {
    json_.rows(plan_.groups, [&](const PlanGroup& group) {
      json_.field("key", group.key.digest.hex());
      json_.field("uses", group.uses);
      write_symbols(json_.key("symbols"), group.key.symbols);
      write_lines(json_.key("text"), group.key.text);
      auto arch = plan_.architectures.begin();
      json_.key("kernels").rows(group.kernels, [&](const CompiledKernel& kernel) {
        json_.field("arch", *arch++);
        write_kernel_fields(json_, kernel);
      });
    });
  }

  void ops() {
    json_.rows(plan_.ops, [&](const PlanOp& op) {
      json_.field("name", op.name);
      json_.field("class", op_classes[op.op_class]);
      if (!op.reason.empty()) json_.field("reason", op.reason);
      if (!op.detail.empty()) json_.field("detail", op.detail);
      if (!op.layer_path.empty()) json_.field("layer", op.layer_path);
    });
  }

  JsonWriter& json_;
  const Plan& plan_;
};

/// The JSON of each top-level field, with its name.
std::vector<std::pair<std::string, std::string>> field_texts(const Plan& plan) {
  JsonWriter json;
  PlanWriter writer(json, plan);
  std::vector<std::pair<std::string, std::string>> texts;
  for (const PlanWriter::Field& field : writer.fields()) {
    json = {};
    field.write_value();
    texts.emplace_back(field.name, json.text());
  }
  return texts;
}

}  // namespace

void write_kernel_fields(JsonWriter& json, const CompiledKernel& kernel) {
  json.field("kind", kernel.kind);
  const auto write_variant = [&](const Variant& variant) { write_variant_fields(json, variant); };
  json.key("variants").rows(kernel.variants, write_variant);
  if (kernel.in_place_variants.empty()) return;
  json.key("in_place_variants").rows(kernel.in_place_variants, write_variant);
}

void write_plan_fields(JsonWriter& json, const Plan& plan) {
  PlanWriter writer(json, plan);
  for (const PlanWriter::Field& field : writer.fields()) {
    json.key(field.name);
    field.write_value();
  }
}

std::string plan_to_json(const Plan& plan) {
  return write_json([&](JsonWriter& json) { write_plan_fields(json, plan); });
}

std::vector<std::string> differing_fields(const Plan& a, const Plan& b) {
  const auto first = field_texts(a);
  const auto second = field_texts(b);
  std::vector<std::string> names;
  for (size_t index = 0; index < first.size(); ++index) {
    if (first[index] != second[index]) names.push_back(first[index].first);
  }
  return names;
}

}  // namespace graphc

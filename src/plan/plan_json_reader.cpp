#include "plan/plan_json.h"
#include "plan/plan_json_names.h"
#include "plan/validate_plan.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Reads the list `name`, and says in an error which element it was reading.
template <typename Read>
auto read_rows(JsonValue object, std::string_view name, const Read& read) {
  size_t index = 0;
  return read_list(object[name], [&](JsonValue row) {
    try {
      ++index;
      return read(row);
    } catch (const InputError& error) {
      throw InputError("{}[{}]: {}", name, index - 1, error.what());
    }
  });
}

std::string optional_text(JsonValue object, std::string_view name) {
  const std::optional<JsonValue> value = object.find(name);
  return value ? read_text(*value) : "";
}

ScalarArgument read_scalar(JsonValue object) {
  const int bits = read_index(object["bits"]);
  if (bits != 32 && bits != 64) throw InputError("\"bits\" should be 32 or 64");
  return {scalar_kinds.read(object["kind"]), read_dim(object["value"]), bits};
}

InPlace read_in_place(JsonValue object) {
  return {read_index(object["input"]), read_index(object["output"])};
}

Variant read_variant(JsonValue object) {
  Variant variant{.function = read_text(object["function"]),
                  .conditions = read_constraints(object["conditions"]),
                  .blocks = read_dim(object["blocks"]),
                  .threads = {read_dim(object["threads"].at(0)), read_dim(object["threads"].at(1))},
                  .scalars = read_rows(object, "scalars", read_scalar),
                  .registers = read_index(object["registers"]),
                  .spill_bytes = read_index(object["spill_bytes"]),
                  .shared_bytes = read_index(object["shared_bytes"])};
  if (const auto bytes = object.find("dynamic_shared_bytes")) {
    variant.dynamic_shared_bytes = read_index(*bytes);
  }
  if (object.find("in_place")) variant.in_place = read_rows(object, "in_place", read_in_place);
  return variant;
}

View read_view(JsonValue value) {
  if (value.is(JsonValue::Kind::null)) return {};
  return {read_index(value["buffer"]), read_dims(value["shape"])};
}

NamedView read_named_view(JsonValue object) {
  return {read_text(object["name"]), read_view(object)};
}

Buffer read_buffer(JsonValue object) {
  return {read_dtype(object["dtype"]), read_dims(object["shape"])};
}

PlanConstant read_constant(JsonValue object) {
  return {read_index(object["buffer"]),
          {read_dtype(object["dtype"]),
           read_list(object["shape"], [](JsonValue dim) { return dim.integer(); }),
           read_bytes(object["data"])}};
}

Gemm::Matrix read_matrix(JsonValue object) {
  return {object["transposed"].boolean(), read_dim(object["offset"]), read_dim(object["leading"]),
          read_dim(object["batch_stride"])};
}

Gemm read_gemm(JsonValue object) {
  return {.dtype = read_dtype(object["dtype"]),
          .m = read_dim(object["m"]),
          .n = read_dim(object["n"]),
          .k = read_dim(object["k"]),
          .batch_count = read_dim(object["batch_count"]),
          .a = read_matrix(object["a"]),
          .b = read_matrix(object["b"]),
          .c = read_matrix(object["c"])};
}

IndexFault read_fault(JsonValue object) {
  return {read_index(object["output"]), read_index(object["op"]), read_dim(object["size"])};
}

Step read_step(JsonValue object);

StepBlock read_block(JsonValue object) {
  return {read_list(object["arguments"], read_index), read_symbols(object["binds"]),
          read_rows(object, "steps", read_step), read_rows(object, "yields", read_view)};
}

Step read_step(JsonValue object) {
  Step step{.kind = step_kinds.read(object["kind"]),
            .inputs = read_rows(object, "inputs", read_view),
            .outputs = read_list(object["outputs"], read_index),
            .ops = read_list(object["ops"], read_index),
            .name = optional_text(object, "name")};
  if (const auto binds = object.find("binds")) step.binds = read_symbols(*binds);
  if (const auto subgraph = object.find("subgraph")) step.subgraph = read_index(*subgraph);
  if (const auto list = object.find("constraints")) step.constraints = read_constraints(*list);
  if (object.find("blocks")) step.blocks = read_rows(object, "blocks", read_block);
  if (const auto mark = object.find("setup")) step.is_setup = mark->boolean();
  if (const auto bytes = object.find("split_bytes")) step.split_bytes = read_dim(*bytes);
  if (const auto bytes = object.find("bytes")) step.bytes = read_dim(*bytes);
  if (object.find("faults")) step.faults = read_rows(object, "faults", read_fault);

  if (step.kind == Step::Kind::kernel) {
    step.group = read_index(object["group"]);
    step.symbols = read_dims(object["symbols"]);
  }
  if (step.kind == Step::Kind::gemm) step.gemm = read_gemm(object);
  if (step.kind == Step::Kind::call) step.attributes = read_attributes(object["attributes"]);
  if (step.kind == Step::Kind::evaluate) step.text = read_lines(object["text"]);
  return step;
}

GroupKey read_key(JsonValue group) {
  GroupKey key{.text = read_lines(group["text"])};
  key.digest = digest_of(key.text);
  if (key.digest.hex() != group["key"].text()) throw InputError("its text does not match its key");
  key.symbols = read_symbols(group["symbols"]);
  return key;
}

PlanGroup read_group(JsonValue object) {
  return {read_key(object), read_index(object["uses"]),
          read_rows(object, "kernels", read_kernel_fields)};
}

PlanOp read_op(JsonValue object) {
  return {read_text(object["name"]), optional_text(object, "layer"),
          op_classes.read(object["class"]), optional_text(object, "reason"),
          optional_text(object, "detail")};
}

/// The format records this on a call's ops.
void mark_unsupported_calls(std::vector<Step>& steps, const std::vector<PlanOp>& ops) {
  for (Step& step : steps) {
    for (const int32_t op : step.ops) {
      if (step.kind == Step::Kind::call && ops[op].reason == "unsupported")
        step.is_supported = false;
    }
    for (StepBlock& block : step.blocks) mark_unsupported_calls(block.steps, ops);
  }
}

/// A named view repeats its buffer's dtype.
void check_named_dtypes(JsonValue object, const Plan& plan) {
  for (const char* list : {"inputs", "outputs", "parameters", "updates"}) {
    read_rows(object, list, [&](JsonValue row) {
      const std::optional<JsonValue> dtype = row.find("dtype");
      if (dtype && read_dtype(*dtype) != plan.buffers[read_index(row["buffer"])].dtype) {
        throw InputError("its dtype is not its buffer's");
      }
      return true;
    });
  }
}

int read_version(JsonValue object) {
  if (!object.is(JsonValue::Kind::object) || optional_text(object, "format") != plan_format_name) {
    throw InputError("it is not a plan of graphc's");
  }
  const int64_t version = object["version"].integer();
  if (version < 1 || version > newest_plan_version) {
    throw InputError(
        "its format is version {}, and this graphc reads up to version {}. Update graphc, or "
        "compile the bundle again",
        version, newest_plan_version);
  }
  return static_cast<int>(version);
}

}  // namespace

CompiledKernel read_kernel_fields(JsonValue object) {
  CompiledKernel kernel{read_text(object["kind"]), read_rows(object, "variants", read_variant)};
  if (kernel.variants.empty()) throw InputError("a kernel needs a variant");
  if (object.find("in_place_variants")) {
    kernel.in_place_variants = read_rows(object, "in_place_variants", read_variant);
  }
  return kernel;
}

Plan read_plan_fields(JsonValue object) {
  Plan plan;
  plan.version = read_version(object);
  plan.architectures = read_list(object["architectures"], read_text);
  plan.inputs = read_rows(object, "inputs", read_named_view);
  plan.outputs = read_rows(object, "outputs", read_named_view);
  plan.parameters = read_rows(object, "parameters", read_named_view);
  plan.updates = read_rows(object, "updates", read_named_view);
  plan.generator = read_index(object["generator"]);
  plan.reuse_buffers = object["reuse_buffers"].boolean();
  plan.constants = read_rows(object, "constants", read_constant);
  plan.buffers = read_rows(object, "buffers", read_buffer);
  plan.steps = read_rows(object, "steps", read_step);
  plan.groups = read_rows(object, "groups", read_group);
  plan.ops = read_rows(object, "ops", read_op);
  plan.subgraph_count = read_index(object["subgraphs"]);
  plan.unfused_bytes = read_dim(object["unfused_bytes"]);
  validate_plan(plan);
  check_named_dtypes(object, plan);
  mark_unsupported_calls(plan.steps, plan.ops);
  return plan;
}

Plan parse_plan(std::string_view text) {
  const JsonTape document = parse_json(text);
  return read_plan_fields({document, 0});
}

}  // namespace graphc

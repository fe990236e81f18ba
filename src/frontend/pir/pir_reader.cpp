#include "frontend/pir/pir_reader.h"

#include <algorithm>
#include <unordered_map>

#include "frontend/attribute_limits.h"
#include "frontend/pir/signatures.h"
#include "frontend/pir/tagged_values.h"
#include "frontend/program_builder.h"
#include "program/limits.h"
#include "support/error.h"
#include "support/json_reader.h"
#include "support/text.h"

namespace graphc {
namespace {

/// "add" for "1.add", "builtin.combine" for "0.combine".
std::string op_name_of(std::string_view tag) {
  constexpr std::pair<std::string_view, std::string_view> dialects[] = {
      {"1.", ""},           {"0.", "builtin."}, {"2.", "cf."},
      {"3.", "custom_op."}, {"4.", "pd_dist."}, {"pd_op.", ""}};
  for (const auto& [prefix, dialect] : dialects) {
    if (tag.starts_with(prefix)) return std::string(dialect).append(tag.substr(prefix.size()));
  }
  return std::string(tag);
}

/// Attributes that say where an op came from or where it runs, not what it computes.
bool is_bookkeeping(std::string_view attribute) {
  constexpr std::string_view names[] = {"place",         "op_callstack", "op_role",   "op_role_var",
                                        "op_dist_attr",  "op_namescope", "op_device", "origin_id",
                                        "stop_gradient", "persistable",  "trainable", "chunk_id",
                                        "sym_shape_str"};
  return std::find(std::begin(names), std::end(names), attribute) != std::end(names);
}

template <typename Visit>
void for_each_in(JsonValue object, std::string_view key, Visit visit) {
  const auto list = object.find(key);
  if (!list || list->is(JsonValue::Kind::null)) return;
  for (const JsonValue element : *list) visit(element);
}

bool is_persistable(JsonValue op) {
  bool persistable = false;
  for (const char* list : {"OA", "A"}) {
    for_each_in(op, list, [&](JsonValue entry) {
      if (entry["N"].text() != "persistable") return;
      const std::optional<Attribute> flags = read_pir_attribute(entry["AT"]);
      persistable = flags == Attribute(std::vector<int64_t>{1}) || flags == Attribute(true);
    });
  }
  return persistable;
}

/// Whether `id` is one of the results of `op`.
bool defines(JsonValue op, int64_t id) {
  if (op["#"].text() == "p") return op["O"]["%"].integer() == id;
  bool found = false;
  for_each_in(op, "O", [&](JsonValue result) { found |= result["%"].integer() == id; });
  return found;
}

/// The format's version went up once with each release. A development build writes 0.
Release release_of(JsonValue header) {
  const auto version = header.find("version");
  for (const int64_t minor_release : {0, 1, 2}) {
    const auto number = static_cast<double>(minor_release + 1);
    if (version && version->is(JsonValue::Kind::number) && version->real() == number)
      return {3, minor_release};
  }
  return newest_release;
}

class PirReader {
public:
  Program read(std::string_view text) {
    const JsonTape tape = parse_json(text, {"program", "regions", "", "blocks", "", "ops"},
                                     [this](JsonValue op) { read_top_level_op(op); });
    check_envelope(JsonValue(tape, 0));
    if (!failure_.empty()) throw InputError("{}", failure_);
    builder_.set_release(release_of(JsonValue(tape, 0)["base_code"]));
    resolve_named_results();
    return builder_.finish(std::move(body_));
  }

private:
  static void check_envelope(JsonValue root) {
    const bool is_object = root.is(JsonValue::Kind::object);
    if (is_object && root.find("kernels") && !root.find("program")) {
      throw InputError("it is a graphc plan or report, not a Paddle program");
    }
    if (!is_object || !root.find("base_code") || !root.find("program")) {
      throw InputError(
          "it is JSON, but not a Paddle program: \"base_code\" or \"program\" is missing");
    }
    const std::string_view magic = root["base_code"]["magic"].text();
    if (magic != "pir") throw InputError("its magic is '{}', not 'pir'", printable(magic));
    root["program"]["regions"].at(0)["blocks"].at(0)["ops"].begin();
  }

  /// A faulty op is reported only once the whole text has parsed: a wrong or cut-off file is the
  /// likelier cause, and only the later ops tell a cycle from an undefined value.
  void read_top_level_op(JsonValue op) {
    try {
      if (failure_.empty()) read_op(op, body_, 0);
    } catch (const InputError& error) {
      failure_ = fmt::format("{}: {}", place(), error.what());
    }
    try {
      if (undefined_id_ != 0 && defines(op, undefined_id_)) {
        failure_ = fmt::format(
            "{}: value %{} is used before the op that defines it: the ops form a cycle or are out "
            "of order",
            place(), undefined_id_);
        undefined_id_ = 0;
      }
    } catch (const InputError&) {
      undefined_id_ = 0;  // The first fault stands.
    }
  }

  std::string place() const {
    return fmt::format("op {} ({})", current_.position, printable(current_.name.substr(0, 80)));
  }

  void read_op(JsonValue json, OpBlock& block, int depth) {
    current_ = {ops_seen_++, "unnamed"};
    current_.name = op_name_of(json["#"].text());
    if (current_.name == "p") return read_parameter(json, block);

    Op op{current_.name};
    std::string layer_path = read_attributes(json, op);
    for_each_in(json, "I", [&](JsonValue operand) { op.operands.push_back(use(operand)); });
    if (read_boundary_op(json, op, block, depth)) return;
    if (op.name == "builtin.constant") spell_as_full(json, op);

    op.source = builder_.add_source_op({op.name, op.name, std::move(layer_path)});
    const Place own_place = current_;
    for_each_in(json, "regions", [&](JsonValue region) {
      for_each_in(region, "blocks",
                  [&](JsonValue nested) { op.blocks.push_back(read_block(nested, depth + 1)); });
    });
    current_ = own_place;
    for_each_in(json, "O", [&](JsonValue result) {
      std::optional<ValueType> type = read_pir_type(result["TT"]);
      op.results.push_back(type ? builder_.add_value(std::move(*type)) : no_value);
      define(result["%"].integer(), op.results.back());
    });
    check_control_flow(op);
    if (op.refusal.empty()) op.refusal = find_oversized_attribute(op.attributes);
    settle_signature(op, builder_);
    block.ops.push_back(std::move(op));
  }

  /// Returns the layer path.
  static std::string read_attributes(JsonValue json, Op& op) {
    std::string layer_path;
    for_each_in(json, "A", [&](JsonValue entry) {
      const std::string_view name = entry["N"].text();
      const JsonValue tagged = entry["AT"];
      if (name == "struct_name") {
        layer_path = tagged["D"].text();
      } else if (is_bookkeeping(name) || tagged["#"].text() == "NULL") {
        return;
      } else if (std::optional<Attribute> value = read_pir_attribute(tagged)) {
        op.attributes.set(name, std::move(*value));
      } else {
        op.refusal =
            fmt::format("attribute '{}' has a type that graphc does not read", printable(name));
      }
    });
    return layer_path;
  }

  void read_parameter(JsonValue json, OpBlock& block) {
    const JsonValue result = json["O"];
    const std::string name(json["A"].at(3).text());
    const auto flags = json.find("OA");
    const bool has_flags =
        flags && flags->is(JsonValue::Kind::array) && flags->begin() != flags->end();
    const bool is_saved =
        has_flags ? flags->at(0).integer() != 0 : !name.ends_with("__non_persistable");
    ValueType type = required_type(result);
    if (is_saved)
      return define(result["%"].integer(), builder_.add_parameter(name, std::move(type)));

    // The weights file lacks it. That is harmless for the scratch space of a recurrent layer.
    Op op{"full"};
    op.attributes.set("shape", std::vector<int64_t>{});
    if (name.find("dropout_state") == name.npos) {
      op.refusal = fmt::format("Paddle did not save the value of '{}'", printable(name));
    }
    op.source = builder_.add_source_op({"parameter", "parameter", ""});
    op.results = {builder_.add_value(std::move(type))};
    define(result["%"].integer(), op.results[0]);
    block.ops.push_back(std::move(op));
  }

  /// Takes the ops that Program keeps as lists, and those that only rename a value.
  bool read_boundary_op(JsonValue json, Op& op, OpBlock& block, int depth) {
    const Attributes& attributes = op.attributes;
    if (op.name == "data" || op.name == "feed") {
      declare(json, attributes.text("name"), is_persistable(json));
    } else if (op.name == "builtin.parameter") {
      declare(json, attributes.text("parameter_name"), true);
    } else if (op.name == "builtin.constant" && names_a_tensor(attributes)) {
      declare(json, attributes.text("value"), true);
    } else if (op.name == "cf.yield") {
      block.yields = std::move(op.operands);
    } else if (op.name == "shadow_feed" || op.name == "shadow_feed_tensors") {
      pass_through(json, op);
    } else if (op.name == "fetch" && depth == 0) {
      builder_.add_output(attributes.integer("col", 0), attributes.text("name", ""),
                          pass_through(json, op));
    } else if (op.name == "builtin.shadow_output" && depth == 0) {
      named_results_.push_back({attributes.text("output_name"), pass_through(json, op)});
    } else if (op.name == "builtin.set_parameter" && depth == 0) {
      named_results_.push_back({attributes.text("parameter_name"), pass_through(json, op)});
    } else {
      return false;
    }
    return true;
  }

  static bool names_a_tensor(const Attributes& attributes) {
    return attributes.has("value") &&
           std::holds_alternative<std::string>(*attributes.find("value"));
  }

  static void spell_as_full(JsonValue json, Op& op) {
    const ValueType type = required_type(json["O"].at(0));
    op.name = "full";
    op.attributes.set("shape", type.dims);
    op.attributes.set("dtype", std::string(dtype_name(type.dtype)));
  }

  void declare(JsonValue json, const std::string& name, bool is_parameter) {
    const JsonValue result = json["O"].at(0);
    ValueType type = required_type(result);
    define(result["%"].integer(), is_parameter ? builder_.add_parameter(name, std::move(type))
                                               : builder_.add_input(name, std::move(type)));
  }

  /// Returns the op's one operand, and makes its result another name for it.
  ValueId pass_through(JsonValue json, const Op& op) {
    if (op.operands.size() != 1 || op.operands[0] == no_value) {
      throw InputError("it needs exactly one operand");
    }
    for_each_in(json, "O",
                [&](JsonValue result) { define(result["%"].integer(), op.operands[0]); });
    return op.operands[0];
  }

  /// A value that is stored under a name updates the parameter of that name. The others are the
  /// outputs of a program that fetches nothing.
  void resolve_named_results() {
    const bool fetches = builder_.has_outputs();
    for (NamedValue& result : named_results_) {
      if (builder_.has_parameter(result.name)) {
        builder_.set_update(result.name, result.value);
      } else if (!fetches) {
        builder_.add_output(0, std::move(result.name), result.value);
      }
    }
  }

  OpBlock read_block(JsonValue json, int depth) {
    if (depth > max_block_depth) {
      throw InputError("it is nested too deeply; the limit is {} nested blocks", max_block_depth);
    }
    const size_t scope_start = visible_ids_.size();
    OpBlock block;
    for_each_in(json, "args", [&](JsonValue argument) {
      block.arguments.push_back(builder_.add_value(required_type(argument)));
      define(argument["#"].integer(), block.arguments.back());
    });
    for_each_in(json, "ops", [&](JsonValue op) { read_op(op, block, depth); });

    for (size_t i = scope_start; i < visible_ids_.size(); ++i) {
      values_[visible_ids_[i]].visible = false;
    }
    visible_ids_.resize(scope_start);
    return block;
  }

  static void check_control_flow(Op& op) {
    if (op.name == "if") {
      // An `if` without results may leave its second region empty.
      if (op.blocks.size() == 1 && op.results.empty()) op.blocks.emplace_back();
      if (op.operands.size() != 1 || op.operands[0] == no_value || op.blocks.size() != 2 ||
          op.blocks[0].yields.size() != op.results.size() ||
          op.blocks[1].yields.size() != op.results.size()) {
        throw InputError("it needs a condition, and two blocks that each yield its results");
      }
    } else if (op.name == "while") {
      const size_t carried = op.results.size();
      if (op.operands.size() != carried + 1 || op.operands[0] == no_value ||
          op.blocks.size() != 1 || op.blocks[0].arguments.size() != carried ||
          op.blocks[0].yields.size() != carried + 1) {
        throw InputError(
            "its operands, block arguments, yields and results do not match in number");
      }
    }
  }

  static ValueType required_type(JsonValue value) {
    return read_pir_type(value["TT"]).value_or(ValueType{ValueType::Kind::other});
  }

  void define(int64_t id, ValueId value) {
    if (id == 0) return;
    if (!values_.emplace(id, Definition{value, true}).second) {
      throw InputError("value %{} is defined twice", id);
    }
    visible_ids_.push_back(id);
  }

  ValueId use(JsonValue operand) {
    const int64_t id = operand["%"].integer();
    if (id == 0) return no_value;
    const auto found = values_.find(id);
    if (found == values_.end()) {
      undefined_id_ = id;
      throw InputError("value %{} is undefined: no op produces it", id);
    }
    if (!found->second.visible) {
      throw InputError("value %{} is undefined here: it belongs to a block that has ended", id);
    }
    return found->second.value;
  }

  struct Definition {
    ValueId value;
    bool visible;
  };
  struct Place {
    size_t position = 0;  ///< Among all ops, in file order.
    std::string name;
  };

  ProgramBuilder builder_{ProgramFormat::pir};
  OpBlock body_;
  std::unordered_map<int64_t, Definition> values_;
  std::vector<int64_t> visible_ids_;
  std::vector<NamedValue> named_results_;
  size_t ops_seen_ = 0;
  Place current_;
  std::string failure_;
  int64_t undefined_id_ = 0;
};

}  // namespace

Program read_pir(std::string_view text) { return PirReader().read(text); }

}  // namespace graphc

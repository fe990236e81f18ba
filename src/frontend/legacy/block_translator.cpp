#include "frontend/legacy/block_translator.h"

#include <algorithm>
#include <map>

#include "frontend/attribute_limits.h"
#include "frontend/legacy/legacy_reader.h"
#include "frontend/legacy/op_rule.h"
#include "support/error.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace legacy {
namespace {

ValueType exact_type(const Variable& variable) {
  ValueType type = variable.type;
  type.exact = true;
  try {
    check_shape_limits(type.dims);
  } catch (const InputError& error) {
    throw InputError("'{}': {}", printable(variable.name), error.what());
  }
  return type;
}

std::string reason_without_rule(const LegacyOp& op) {
  constexpr std::string_view sequence_ops[] = {
      "gru",       "lstm",        "lstmp",       "crf_decoding",
      "ctc_align", "im2sequence", "beam_search", "beam_search_decode"};
  const bool is_sequence_op =
      op.type.starts_with("sequence_") || op.type.starts_with("lod_") ||
      std::count(std::begin(sequence_ops), std::end(sequence_ops), op.type) > 0;
  return is_sequence_op ? "it works on sequences (LoD), which graphc does not have"
                        : "it is a custom op, or a legacy op that graphc does not translate";
}

}  // namespace

Program BlockTranslator::translate_program() {
  declare_parameters();
  declare_inputs();
  OpBlock body;
  try {
    translate_block({0, body});
  } catch (const InputError& error) {
    throw InputError("block {}, op {} ({}): {}", current_block_,
                     current_op_ - blocks_[current_block_].ops.data(),
                     printable(current_op_->type.substr(0, 80)), error.what());
  }
  record_updates();
  return builder_.finish(std::move(body));
}

void BlockTranslator::declare_parameters() {
  for (const LegacyBlock& block : blocks_) {
    for (const Variable& variable : block.variables) {
      if (!variable.is_weight || builder_.has_parameter(variable.name)) continue;
      const ValueId value = builder_.add_parameter(variable.name, exact_type(variable));
      parameters_.push_back({variable.name, value});
      bindings_.set(variable.name, value);
    }
  }
}

void BlockTranslator::declare_inputs() {
  std::multimap<int64_t, std::string_view> fed;
  for (const LegacyOp& op : blocks_[0].ops) {
    const Slot* slot = op.type == "feed" ? find_slot(op.outputs, "Out") : nullptr;
    if (slot != nullptr) fed.emplace(op.attributes.integer("col", 0), slot->variables[0]);
  }
  has_feeds_ = !fed.empty();
  for (const auto& [column, name] : fed) {
    const Variable* variable = variables_.find(0, name);
    if (variable == nullptr) throw InputError("the input '{}' is not declared", printable(name));
    bindings_.set(name, declare_input(name, *variable));
  }
  if (has_feeds_) return;
  for (const Variable& variable : blocks_[0].variables) {
    if (variable.is_declared_input && !variable.is_weight &&
        !variables_.is_written(variable.name)) {
      declare_input(variable.name, variable);
    }
  }
}

ValueId BlockTranslator::declare_input(std::string_view name, const Variable& variable) {
  return inputs_[name] = builder_.add_input(variable.name, exact_type(variable));
}

void BlockTranslator::record_updates() {
  for (const NamedValue& parameter : parameters_) {
    const ValueId last = bindings_.find(parameter.name);
    if (last != parameter.value && last != no_value) builder_.set_update(parameter.name, last);
  }
}

void BlockTranslator::translate_block(Scope scope) {
  const LegacyOp* owner = current_op_;
  const int owner_block = current_block_;
  for (std::span<const LegacyOp> ops = blocks_[scope.index].ops; !ops.empty();) {
    current_op_ = &ops[0];
    current_block_ = scope.index;
    ops = ops.subspan(translate_next(ops, scope));
  }
  current_op_ = owner;
  current_block_ = owner_block;
}

size_t BlockTranslator::translate_next(std::span<const LegacyOp> ops, Scope scope) {
  const LegacyOp& op = ops[0];
  if (op.type.empty()) throw InputError("it has no type");
  if (op.type == "feed" && scope.index == 0) return 1;
  if (op.sub_block && op.type.starts_with("conditional_block") && !op.type.ends_with("_grad") &&
      op.attributes.flag("is_scalar_condition")) {
    return translate_conditional(ops, scope);
  }
  if (op.sub_block && op.type == "while") {
    translate_while(op, scope);
  } else if (op.sub_block && op.type == "pylayer") {
    translate_block({*op.sub_block, scope.out});
  } else if (op.type == "select_input") {
    translate_select(op, scope);
  } else if ((op.type == "fetch" || op.type == "fetch_v2") && scope.index == 0) {
    translate_fetch(op, scope);
  } else {
    translate_by_rule(op, scope);
  }
  return 1;
}

void BlockTranslator::translate_fetch(const LegacyOp& op, Scope scope) {
  const ValueId value = read_slot(op, "X", scope);
  builder_.add_output(op.attributes.integer("col", 0), find_slot(op.inputs, "X")->variables[0],
                      value);
}

void BlockTranslator::translate_by_rule(const LegacyOp& op, Scope scope) {
  const std::optional<FoundRule> rule = find_rule(op.type);
  const int32_t source = add_source(op, rule ? rule->signature.pir_name : op.type);
  if (!rule || op.sub_block) return leave_out(op, reason_without_rule(op), source, scope);
  if (!op.unreadable_attribute.empty()) {
    return leave_out(op,
                     fmt::format("attribute '{}' has a type that graphc does not read",
                                 printable(op.unreadable_attribute)),
                     source, scope);
  }
  if (std::string reason = find_oversized_attribute(op.attributes); !reason.empty()) {
    return leave_out(op, std::move(reason), source, scope);
  }

  OpWriter writer(builder_, scope.out.ops, source);
  std::vector<BoundInput> inputs;
  for (const Slot& slot : op.inputs) {
    inputs.push_back({slot.name});
    for (const std::string& name : slot.variables) {
      const ValueId value = read(name, scope);
      const bool is_new_list =
          value == no_value && declared_type(name, scope).kind == ValueType::Kind::list;
      inputs.back().values.push_back(
          is_new_list ? writer.emit("create_array", {}, {}, declared_type(name, scope)) : value);
    }
  }
  std::vector<BoundOutput> outputs;
  for (const Slot& slot : op.outputs) {
    BoundOutput& output = outputs.emplace_back();
    output.slot = slot.name;
    output.is_weight = builder_.has_parameter(slot.variables[0]);
    for (const std::string& name : slot.variables)
      output.types.push_back(declared_type(name, scope));
    if (op.type == "write_to_array") {
      // The array is read too, and exists without an op to create it.
      const ValueId array = bindings_.find(slot.variables[0]);
      inputs.push_back(
          {slot.name,
           {array != no_value ? array : writer.emit("create_array", {}, {}, output.types[0])}});
    }
  }

  const size_t op_count = scope.out.ops.size();
  const size_t value_count = builder_.value_count();
  OpTranslation translation(writer, op.attributes, std::move(inputs), std::move(outputs));
  try {
    rule->translate(translation, rule->signature);
    translation.check_nothing_ignored();
  } catch (const InputError& refusal) {
    scope.out.ops.resize(op_count);
    builder_.forget_values_from(value_count);
    return leave_out(op, refusal.what(), source, scope);
  }

  if (is_self_assignment(op)) return;
  for (size_t slot = 0; slot < op.outputs.size(); ++slot) {
    const std::vector<ValueId>& values = translation.outputs()[slot].values;
    for (size_t i = 0; i < values.size(); ++i) write(op.outputs[slot].variables[i], values[i]);
  }
}

void BlockTranslator::leave_out(const LegacyOp& op, std::string reason, int32_t source,
                                Scope scope) {
  // Its operands are not in PIR's order, so it must not pass for the PIR op of the same name.
  Op opaque{find_rule(op.type) || op.type == "if" || op.type == "while" ||
                    op.type.find('.') != op.type.npos
                ? "legacy." + op.type
                : op.type};
  opaque.attributes = op.attributes;
  opaque.refusal = std::move(reason);
  for (const Slot& slot : op.inputs) {
    for (const std::string& name : slot.variables) {
      // An op with a block also lists variables that the block has yet to write.
      opaque.operands.push_back(op.sub_block ? bindings_.find(name) : read(name, scope));
    }
  }
  for (const Slot& slot : op.outputs) {
    for (const std::string& name : slot.variables) {
      opaque.results.push_back(name.empty() ? no_value
                                            : builder_.add_value(declared_type(name, scope)));
      write(name, opaque.results.back());
    }
  }
  OpWriter(builder_, scope.out.ops, source).append(std::move(opaque));
}

int32_t BlockTranslator::add_source(const LegacyOp& op, std::string_view pir_name) {
  return builder_.add_source_op({op.type, std::string(pir_name), op.layer_path});
}

ValueType BlockTranslator::declared_type(std::string_view name, Scope scope) const {
  const Variable* variable = variables_.find(scope.index, name);
  if (variable == nullptr) {
    if (name.empty()) return hint(DType::f32, {});
    throw InputError("the variable '{}' is not declared", printable(name));
  }
  ValueType type = variable->type;
  // Old shape inference took a slice's open end for a size, so huge dims here mean nothing.
  if (exceeds_element_limit(type.dims)) std::fill(type.dims.begin(), type.dims.end(), -1);
  check_shape_limits(type.dims);
  return type;
}

ValueId BlockTranslator::read(std::string_view name, Scope scope) {
  if (name.empty() || bindings_.was_set(name)) return bindings_.find(name);
  if (const auto input = inputs_.find(name); input != inputs_.end()) return input->second;

  const Variable* variable = variables_.find(scope.index, name);
  if (variable != nullptr && variable->type.kind != ValueType::Kind::tensor) return no_value;
  // A program that was saved for training has no feed ops: whatever it only reads is an input.
  const bool is_written = variables_.is_written(name);
  if (variable != nullptr && !has_feeds_ && (variable->is_declared_input || !is_written)) {
    return declare_input(name, *variable);
  }
  if (is_written) {
    throw InputError(
        "'{}' is used before the op that defines it: the ops form a cycle or are out of order",
        printable(name));
  }
  throw InputError("'{}' is undefined: no op produces it", printable(name));
}

ValueId BlockTranslator::read_slot(const LegacyOp& op, std::string_view slot, Scope scope) {
  const Slot* found = find_slot(op.inputs, slot);
  if (found == nullptr || found->variables.size() != 1) {
    throw InputError("input '{}' must be one tensor", slot);
  }
  const ValueId value = read(found->variables[0], scope);
  if (value == no_value) {
    throw InputError("'{}' is undefined: it holds no tensor", printable(found->variables[0]));
  }
  return value;
}

/// Writing `no_value` keeps what the variable holds, and lets later ops list it.
void BlockTranslator::write(std::string_view name, ValueId value) {
  if (name.empty() || (value == no_value && bindings_.was_set(name))) return;
  bindings_.set(name, value);
  if (value != no_value) builder_.name_value(value, name);
}

}  // namespace legacy

Program read_program_desc(std::string_view bytes) {
  const legacy::LegacyProgram program = legacy::decode_program_desc(bytes);
  return legacy::BlockTranslator(program).translate_program();
}

}  // namespace graphc

#include <algorithm>
#include <charconv>

#include "frontend/legacy/op_rule.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::legacy {
namespace {

bool strip_suffix(std::string_view& text, char suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(1);
  return true;
}

/// The text before the first `separator`, and the text after it if there is one.
std::pair<std::string_view, std::optional<std::string_view>> cut(std::string_view text,
                                                                 std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == text.npos) return {text, std::nullopt};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

std::string slot_name(std::string_view spelling) {
  return strip_suffix(spelling, '\'') ? std::string(spelling) + "@GRAD" : std::string(spelling);
}

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto parsed = std::from_chars(text.begin(), text.end(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.end()) return std::nullopt;
  return number;
}

Attribute parse_default(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  if (const auto integer = parse_number<int64_t>(text)) return *integer;
  if (const auto real = parse_number<float>(text)) return double{*real};
  if (!text.starts_with('[')) return std::string(text);
  Ints integers;
  for (const std::string& digits : split(text, "[],")) integers.push_back(std::stoll(digits));
  return integers;
}

/// The attribute in the kind of its default: old files hold flags as integers, and axes bare.
Attribute converted(const Attributes& attributes, std::string_view name, const Attribute& like) {
  if (std::holds_alternative<bool>(like)) return attributes.flag(name);
  if (std::holds_alternative<int64_t>(like)) return attributes.integer(name);
  if (std::holds_alternative<double>(like)) return attributes.real(name);
  if (std::holds_alternative<std::string>(like)) {
    return attributes.text(name) == "AnyLayout" ? like : attributes.text(name);
  }
  const Attribute& held = *attributes.find(name);
  return std::holds_alternative<std::vector<double>>(held) ? held : attributes.integers(name);
}

/// Reads "axis|dims=0".
Attribute read_attribute(OpTranslation& op, std::string_view spelling) {
  const auto [names, fallback] = cut(spelling, "=");
  for (const std::string& name : split(names, "|")) {
    if (!op.has_attribute(name)) continue;
    const Attributes& attributes = op.take(name);
    return fallback ? converted(attributes, name, parse_default(*fallback))
                    : *attributes.find(name);
  }
  if (!fallback) throw InputError("attribute '{}' is missing", names);
  return parse_default(*fallback);
}

/// Legacy files give a dtype by number. -1 is the default, or else the first operand's.
std::string read_dtype(OpTranslation& op, std::string_view spelling, const Op& pir) {
  const auto [name, fallback] = cut(spelling, "=");
  DType dtype = DType::opaque;
  if (fallback) {
    dtype = dtype_from_name(*fallback).value();
  } else if (!pir.operands.empty() && pir.operands[0] != no_value) {
    dtype = op.dtype(pir.operands[0]);
  }
  return std::string(dtype_name(op.dtype_attribute(name, dtype)));
}

void add_attribute(OpTranslation& op, std::string_view spelling, Op& pir) {
  if (spelling.starts_with('-')) {
    op.take(spelling.substr(1));
    return;
  }
  const auto [head, renamed] = cut(spelling, ":");
  const std::string_view name = cut(head, "=").first;
  const std::string_view source = renamed.value_or(spelling);
  const bool is_dtype = name == "dtype" || name == "out_dtype";
  pir.attributes.set(name, is_dtype ? read_dtype(op, source, pir) : read_attribute(op, source));
}

/// Splits "axes=[1,2],A*,B" at the commas outside brackets.
std::vector<std::string> constant_sources(std::string_view arguments) {
  const size_t bracket = arguments.find(']');
  const size_t comma = arguments.find(',', bracket == arguments.npos ? 0 : bracket);
  std::vector<std::string> sources =
      split(arguments.substr(std::min(comma, arguments.size())), ",");
  sources.emplace(sources.begin(), arguments.substr(0, comma));
  return sources;
}

/// The tensor that stands in for a constant operand, if there is one. It overrides the others.
ValueId tensor_for_constant(OpTranslation& op, const std::vector<std::string>& sources) {
  const std::string attribute(cut(sources[0], "=").first);
  std::vector<std::string> slots(sources.begin() + 1, sources.end());
  slots.push_back(attribute);
  ValueId value = no_value;
  for (std::string_view slot : slots) {
    const bool is_list = strip_suffix(slot, '*');
    if (value == no_value && op.has_input(slot)) {
      const std::vector<ValueId> values = op.inputs(slot);
      value = is_list || values.size() > 1 ? op.int_array_of(values) : values[0];
      op.take(attribute);
    }
    if (value != no_value) op.skip_input(slot);
  }
  return value;
}

ValueId constant_operand(OpTranslation& op, std::string_view kind, std::string_view arguments) {
  const std::vector<std::string> sources = constant_sources(arguments);
  if (const ValueId tensor = tensor_for_constant(op, sources); tensor != no_value) return tensor;

  const std::string_view name = cut(sources[0], "=").first;
  Attributes held;
  held.set(name, read_attribute(op, sources[0]));
  if (kind == "ints") return op.int_array(held.integers(name));
  if (kind == "int") return op.full({1}, held.real(name), DType::i64);
  const double real = held.real(name);
  const bool is_wide = op.has_input("X") && dtype_size(op.dtype(op.input("X"))) == 8;
  return op.full({1}, real, is_wide ? DType::f64 : DType::f32);
}

/// Returns the op's result, and adds to `after` the split that unpacks it if it is a list.
ValueId add_result(OpTranslation& op, std::string_view spelling, std::vector<Op>& after) {
  const bool is_list = strip_suffix(spelling, '*');
  const std::string slot = slot_name(spelling);
  BoundOutput* output = op.find_output(slot);
  if (output == nullptr) return no_value;
  if (!is_list) {
    op.set_output(slot, op.new_value(output->types[0]));
    return op.output(slot);
  }
  ValueType tuple{ValueType::Kind::tuple, DType::opaque, {}, output->types, false};
  Op unpack{"builtin.split", {op.new_value(std::move(tuple))}};
  for (const ValueType& type : output->types) unpack.results.push_back(op.new_value(type));
  output->values = unpack.results;
  after.push_back(std::move(unpack));
  return after.back().operands[0];
}

void keep_old_scalar_shapes(OpTranslation& op, std::string_view spelling) {
  strip_suffix(spelling, '*');
  BoundOutput* output = op.find_output(spelling);
  for (size_t i = 0; output != nullptr && i < output->values.size(); ++i) {
    if (output->types[i].dims != Ints{1}) continue;
    output->values[i] =
        op.emit("reshape", {output->values[i], op.int_array({-1})}, {}, output->types[i]);
  }
}

/// At inference an op names its running statistics as outputs, but leaves them as they are.
void keep_state_at_inference(OpTranslation& op, const Op& pir) {
  if (!op.flag("is_test")) return;
  for (const BoundOutput& output : op.outputs()) {
    if (output.is_weight && op.output(output.slot) != pir.results[0]) {
      op.set_output(output.slot, no_value);
    }
  }
}

}  // namespace

ValueId signature_operand(OpTranslation& op, std::string_view spelling) {
  if (strip_suffix(spelling, ')')) {
    const auto [kind, arguments] = cut(spelling, "(");
    return constant_operand(op, kind, arguments.value());
  }
  const bool is_optional = strip_suffix(spelling, '?') || spelling == "_";
  const bool is_list = strip_suffix(spelling, '*');
  const std::vector<std::string> choices = split(spelling, "|");
  for (const std::string& choice : choices) op.skip_input(slot_name(choice));
  for (const std::string& choice : choices) {
    const std::string slot = slot_name(choice);
    if (op.has_input(slot)) return is_list ? op.combine(op.inputs(slot)) : op.input(slot);
  }
  return is_optional ? no_value : op.input(slot_name(choices[0]));
}

void apply_signature(OpTranslation& op, const Signature& signature) {
  const auto [operands, results] = cut(signature.slots, "->");
  Op pir{signature.pir_name};
  for (const std::string& operand : split(operands, " ")) {
    if (operand[0] == '-') {
      op.skip_input(slot_name(operand.substr(1)));
    } else {
      pir.operands.push_back(signature_operand(op, operand));
    }
  }
  for (const std::string& attribute : split(signature.attributes, " ")) {
    add_attribute(op, attribute, pir);
  }

  const std::vector<std::string> result_spellings = split(results.value(), " ");
  std::vector<Op> after;
  std::vector<std::string_view> scalars;
  for (std::string_view result : result_spellings) {
    if (strip_suffix(result, '^')) scalars.push_back(result);
    if (result[0] == '-') {
      op.set_output(slot_name(result.substr(1)), no_value);
    } else {
      pir.results.push_back(add_result(op, result, after));
    }
  }
  if (std::count(pir.results.begin(), pir.results.end(), no_value) == std::ssize(pir.results)) {
    throw InputError("it has none of its outputs");
  }
  keep_state_at_inference(op, pir);

  op.append(std::move(pir));
  for (Op& unpack : after) op.append(std::move(unpack));
  for (const std::string_view result : scalars) keep_old_scalar_shapes(op, result);
}

}  // namespace graphc::legacy

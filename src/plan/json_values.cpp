#include "plan/json_values.h"

#include <charconv>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

constexpr EnumNames<Constraint::Kind, 4> constraint_kinds = {
    {"equal", "at_least", "define", "broadcast"}};

/// In the order of Attribute's alternatives.
constexpr std::array<std::string_view, std::variant_size_v<Attribute>> attribute_types = {
    "bool", "int", "float", "string", "ints", "floats", "strings"};

Symbol read_symbol(JsonValue value) {
  const std::optional<Symbol> symbol = parse_dim(value.text()).as_symbol();
  if (!symbol) throw InputError("'{}' should be a symbol", printable(value.text()));
  return *symbol;
}

/// JSON has no number for infinity or NaN, so those are strings.
void write_payload(JsonWriter& json, double number) {
  if (std::isfinite(number)) return json.value(number);
  json.value(std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
}

void write_payload(JsonWriter& json, const std::vector<double>& numbers) {
  json.list(numbers, [&](double number) { write_payload(json, number); });
}

template <typename Other>
void write_payload(JsonWriter& json, const Other& content) {
  json.value(content);
}

double read_real(JsonValue value) {
  if (!value.is(JsonValue::Kind::string)) return value.real();
  if (value.text() == "nan") return NAN;
  if (value.text() == "inf") return INFINITY;
  if (value.text() == "-inf") return -INFINITY;
  throw_unknown_name(value);
}

Attribute read_attribute(JsonValue object) {
  const std::vector<JsonValue> members = object.members();
  const std::string_view type = members.size() == 1 ? members[0].key() : "";
  if (type == "bool") return members[0].boolean();
  if (type == "int") return members[0].integer();
  if (type == "float") return read_real(members[0]);
  if (type == "string") return read_text(members[0]);
  if (type == "ints") return read_list(members[0], [](JsonValue item) { return item.integer(); });
  if (type == "floats") return read_list(members[0], read_real);
  if (type == "strings") return read_list(members[0], read_text);
  throw InputError("the attribute \"{}\" has no known type", printable(object.key()));
}

}  // namespace

void write_dim(JsonWriter& json, const Dim& dim) {
  if (dim.is_constant()) return json.value(dim.constant());
  json.value(to_string(dim));
}

Dim read_dim(JsonValue value) {
  return value.is(JsonValue::Kind::string) ? parse_dim(value.text()) : Dim(value.integer());
}

void write_dims(JsonWriter& json, const std::vector<Dim>& dims) {
  json.list(dims, [&](const Dim& dim) { write_dim(json, dim); });
}

std::vector<Dim> read_dims(JsonValue list) { return read_list(list, read_dim); }

void write_symbols(JsonWriter& json, const std::vector<Symbol>& symbols) {
  json.list(symbols, [&](Symbol symbol) { json.value(symbol.name()); });
}

std::vector<Symbol> read_symbols(JsonValue list) { return read_list(list, read_symbol); }

void write_constraints(JsonWriter& json, const std::vector<Constraint>& constraints) {
  json.rows(constraints, [&](const Constraint& constraint) {
    json.field("kind", constraint_kinds[constraint.kind]);
    write_dim(json.key("left"), constraint.left);
    write_dim(json.key("right"), constraint.right);
    if (constraint.defined) json.field("defines", constraint.defined->name());
    if (!constraint.origin.empty()) json.field("origin", constraint.origin);
  });
}

std::vector<Constraint> read_constraints(JsonValue list) {
  return read_list(list, [](JsonValue object) {
    Constraint constraint{constraint_kinds.read(object["kind"]), read_dim(object["left"]),
                          read_dim(object["right"])};
    if (constraint.kind == Constraint::Kind::define || object.find("defines")) {
      constraint.defined = read_symbol(object["defines"]);
    }
    if (const auto origin = object.find("origin")) constraint.origin = origin->text();
    return constraint;
  });
}

void write_attributes(JsonWriter& json, const Attributes& attributes) {
  json.object([&] {
    for (const Attributes::Entry& entry : attributes.entries()) {
      json.key(entry.first).object([&] {
        json.key(attribute_types[entry.second.index()]);
        std::visit([&](const auto& content) { write_payload(json, content); }, entry.second);
      });
    }
  });
}

Attributes read_attributes(JsonValue object) {
  Attributes attributes;
  for (const JsonValue entry : object.members()) attributes.set(entry.key(), read_attribute(entry));
  return attributes;
}

void write_lines(JsonWriter& json, std::string_view text) {
  json.lines(split(text, "\n"), [&](const std::string& line) { json.value(line); });
}

std::string read_lines(JsonValue list) { return join(read_list(list, read_text), "\n") + '\n'; }

void write_bytes(JsonWriter& json, const std::vector<uint8_t>& bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {digits[byte >> 4], digits[byte & 15]};
  json.value(text);
}

std::vector<uint8_t> read_bytes(JsonValue value) {
  const std::string_view text = value.text();
  std::vector<uint8_t> bytes(text.size() / 2);
  bool valid = text.size() % 2 == 0;
  for (size_t index = 0; index < bytes.size() && valid; ++index) {
    const char* pair = text.data() + 2 * index;
    valid = std::from_chars(pair, pair + 2, bytes[index], 16).ptr == pair + 2;
  }
  if (!valid) throw InputError("\"{}\" should be hexadecimal bytes", printable(value.key()));
  return bytes;
}

DType read_dtype(JsonValue value) {
  if (value.text() == dtype_name(DType::opaque)) return DType::opaque;
  if (const auto dtype = dtype_from_name(value.text())) return *dtype;
  throw_unknown_name(value);
}

int32_t read_index(JsonValue value) {
  if (value.is(JsonValue::Kind::null)) return -1;
  const int64_t index = value.integer();
  if (index < 0 || index > INT32_MAX) throw InputError("{} is out of range", index);
  return static_cast<int32_t>(index);
}

std::string read_text(JsonValue value) { return std::string(value.text()); }

void throw_unknown_name(JsonValue value) {
  throw InputError("\"{}\" cannot be \"{}\"", printable(value.key()),
                   printable(value.text().substr(0, 60)));
}

}  // namespace graphc

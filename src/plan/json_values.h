#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "shape/constraint.h"
#include "support/json_reader.h"
#include "support/json_writer.h"
#include "tensor/attributes.h"
#include "tensor/dtype.h"

// How plans and reports spell small values in JSON. The readers throw InputError.
namespace graphc {

/// A number, or an expression as a string.
void write_dim(JsonWriter& json, const Dim& dim);
Dim read_dim(JsonValue value);
void write_dims(JsonWriter& json, const std::vector<Dim>& dims);
std::vector<Dim> read_dims(JsonValue list);

void write_symbols(JsonWriter& json, const std::vector<Symbol>& symbols);
std::vector<Symbol> read_symbols(JsonValue list);

void write_constraints(JsonWriter& json, const std::vector<Constraint>& constraints);
std::vector<Constraint> read_constraints(JsonValue list);

/// An object whose values name their own type, as in `{"strides": {"ints": [1, 1]}}`.
void write_attributes(JsonWriter& json, const Attributes& attributes);
Attributes read_attributes(JsonValue object);

/// A list with each line of `text`, which ends in a newline.
void write_lines(JsonWriter& json, std::string_view text);
std::string read_lines(JsonValue list);

/// Two hexadecimal digits for each byte.
void write_bytes(JsonWriter& json, const std::vector<uint8_t>& bytes);
std::vector<uint8_t> read_bytes(JsonValue value);

DType read_dtype(JsonValue value);
/// From 0 to INT32_MAX; null is -1.
int32_t read_index(JsonValue value);
std::string read_text(JsonValue value);

template <typename Read>
auto read_list(JsonValue list, const Read& read) {
  std::vector<decltype(read(list))> elements;
  for (const JsonValue element : list) elements.push_back(read(element));
  return elements;
}

[[noreturn]] void throw_unknown_name(JsonValue value);

/// The names of an enumeration's values, in their order.
template <typename Enum, size_t Count>
struct EnumNames {
  std::array<std::string_view, Count> names;

  std::string_view operator[](Enum value) const { return names.at(static_cast<size_t>(value)); }
  Enum read(JsonValue value) const {
    for (size_t index = 0; index < Count; ++index) {
      if (names[index] == value.text()) return static_cast<Enum>(index);
    }
    throw_unknown_name(value);
  }
};

}  // namespace graphc

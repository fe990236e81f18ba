#include "frontend/pir/tagged_values.h"

#include <algorithm>
#include <limits>

#include "support/error.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

/// The tag without its dialect: "t_f32" for "0.t_f32".
std::string_view tag_of(JsonValue tagged) {
  const std::string_view tag = tagged["#"].text();
  return tag.substr(tag.find('.') + 1);
}

DType element_type(JsonValue tagged) {
  constexpr std::pair<std::string_view, DType> tags[] = {
      {"t_f32", DType::f32}, {"t_i64", DType::i64},   {"t_i32", DType::i32},
      {"t_f16", DType::f16}, {"t_bf16", DType::bf16}, {"t_bool", DType::boolean},
      {"t_f64", DType::f64}, {"t_ui8", DType::u8},    {"t_i8", DType::i8},
      {"t_i16", DType::i16}, {"t_index", DType::i64}};
  const std::string_view tag = tag_of(tagged);
  for (const auto& [known, dtype] : tags) {
    if (known == tag) return dtype;
  }
  return DType::opaque;
}

std::vector<int64_t> integers_of(JsonValue list) {
  std::vector<int64_t> integers;
  for (const JsonValue element : list) integers.push_back(element.integer());
  return integers;
}

ValueType tensor_type(JsonValue payload) {
  ValueType type{ValueType::Kind::tensor, element_type(payload.at(0)), integers_of(payload.at(1))};
  // Paddle's shape inference multiplies -1 into some dims, and so writes other negative numbers.
  for (int64_t& dim : type.dims) dim = std::max<int64_t>(dim, -1);
  check_shape_limits(type.dims);
  return type;
}

double real_of(JsonValue tagged) {
  const auto special = tagged.find("VD");
  if (!special) return tagged["D"].real();
  const std::string_view name = special->text();
  if (name == "INF") return std::numeric_limits<double>::infinity();
  if (name == "-INF") return -std::numeric_limits<double>::infinity();
  if (name == "NaN" || name == "NAN") return std::numeric_limits<double>::quiet_NaN();
  throw InputError("'{}' is not a number", printable(name));
}

std::optional<Attribute> scalar_of(JsonValue payload) {
  const DType dtype = dtype_from_name(payload.at(0).text()).value_or(DType::opaque);
  if (dtype == DType::boolean) return payload.at(1).integer() != 0;
  if (is_integer(dtype)) return payload.at(1).integer();
  if (is_float(dtype)) return payload.at(1).real();
  return std::nullopt;
}

/// A list of numbers is of integers unless one of them is a float.
std::optional<Attribute> list_of(JsonValue payload) {
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<std::string> strings;
  for (const JsonValue tagged : payload) {
    std::optional<Attribute> element = read_pir_attribute(tagged);
    if (!element) return std::nullopt;
    if (const auto* flag = std::get_if<bool>(&*element)) element = int64_t{*flag};
    if (const auto* integer = std::get_if<int64_t>(&*element)) {
      integers.push_back(*integer);
      reals.push_back(static_cast<double>(*integer));
    } else if (const auto* real = std::get_if<double>(&*element)) {
      reals.push_back(*real);
    } else if (auto* text = std::get_if<std::string>(&*element)) {
      strings.push_back(std::move(*text));
    } else {
      return std::nullopt;
    }
  }
  if (!strings.empty()) return reals.empty() ? std::optional<Attribute>(strings) : std::nullopt;
  if (integers.size() == reals.size()) return integers;
  return reals;
}

}  // namespace

std::optional<ValueType> read_pir_type(JsonValue tagged) {
  const std::string_view tag = tag_of(tagged);
  if (tag == "t_dtensor") return tensor_type(tagged["D"]);
  if (tag == "NULL") return std::nullopt;
  if (tag == "t_dense_tensor_array") {
    return ValueType{ValueType::Kind::list, element_type(tagged["D"].at(0))};
  }
  ValueType type{ValueType::Kind::other};
  if (tag == "t_vec") {
    type.kind = ValueType::Kind::tuple;
    for (const JsonValue element : tagged["D"]) {
      type.elements.push_back(read_pir_type(element).value_or(ValueType{ValueType::Kind::other}));
    }
  }
  return type;
}

std::optional<Attribute> read_pir_attribute(JsonValue tagged) {
  const std::string_view tag = tag_of(tagged);
  if (tag == "a_bool") return tagged["D"].integer() != 0;
  if (tag == "a_i32" || tag == "a_i64" || tag == "a_index") return tagged["D"].integer();
  if (tag == "a_f32") return round_to(DType::f32, real_of(tagged));
  if (tag == "a_f64") return real_of(tagged);
  if (tag == "a_str" || tag == "a_dtype" || tag == "a_layout" || tag == "a_tensorname") {
    return std::string(tagged["D"].text());
  }
  if (tag == "a_array") return list_of(tagged["D"]);
  if (tag == "a_intarray") return integers_of(tagged["D"]);
  if (tag == "a_scalar") return scalar_of(tagged["D"]);
  if (tag == "a_type") return std::string(dtype_name(element_type(tagged["D"])));
  return std::nullopt;
}

}  // namespace graphc

#include "testing/pir_writer.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "support/file.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc::testing {
namespace {

template <typename Content>
std::string json_of(const Content& content) {
  JsonWriter json;
  json.value(content);
  return json.text();
}

std::string tagged(std::string_view tag, const std::string& payload) {
  return fmt::format(R"({{"#":"{}","D":{}}})", tag, payload);
}

std::string encode(bool value) { return tagged("0.a_bool", json_of(value)); }
std::string encode(int64_t value) { return tagged("0.a_i64", json_of(value)); }
std::string encode(double value) { return tagged("0.a_f64", fmt::format("{:.17e}", value)); }
std::string encode(const std::string& value) { return tagged("0.a_str", json_of(value)); }
template <typename Element>
std::string encode(const std::vector<Element>& values) {
  std::vector<std::string> elements;
  for (const Element& value : values) elements.push_back(encode(value));
  return tagged("0.a_array", "[" + join(elements, ",") + "]");
}

std::string encode_attributes(const PirWriter::NamedAttributes& attributes) {
  std::vector<std::string> entries;
  for (const auto& [name, attribute] : attributes) {
    const std::string encoded =
        std::visit([](const auto& held) { return encode(held); }, attribute);
    entries.push_back(fmt::format(R"({{"AT":{},"N":"{}"}})", encoded, name));
  }
  return join(entries, ",");
}

std::string encode_type(const PirWriter::Type& type) {
  const std::map<std::string, std::string> tags = {
      {"bool", "bool"},   {"int8", "i8"},       {"int32", "i32"},   {"int64", "i64"},
      {"float16", "f16"}, {"bfloat16", "bf16"}, {"float32", "f32"}, {"float64", "f64"}};
  return tagged("0.t_dtensor", fmt::format(R"([{{"#":"0.t_{}"}},{},"NCHW",[],0])",
                                           tags.at(type.dtype), json_of(type.dims)));
}

std::string encode_region(const std::vector<std::string>& ops) {
  return R"({"#":"region_0","blocks":[{"#":"block_0","args":[],"ops":[)" + join(ops, ",") + "]}]}";
}

}  // namespace

PirWriter::Value PirWriter::input(const std::string& name, std::vector<int64_t> dims,
                                  std::string dtype) {
  const Type type{std::move(dims), std::move(dtype)};
  return op("data", {}, {{"name", name}, {"shape", type.dims}, {"dtype", type.dtype}}, type);
}

void PirWriter::output(const Value& value) {
  const int64_t column = output_count_++;
  op("fetch", {value}, {{"name", fmt::format("fetch_name_{}", column)}, {"col", column}});
}

PirWriter::Value PirWriter::op(const std::string& name, const std::vector<Value>& operands,
                               const NamedAttributes& attributes) {
  return op(name, operands, attributes, operands.at(0).type);
}

PirWriter::Value PirWriter::op(const std::string& name, const std::vector<Value>& operands,
                               const NamedAttributes& attributes, const Type& result) {
  return append(name, operands, attributes, result, "");
}

PirWriter::Value PirWriter::full(double value, std::vector<int64_t> dims,
                                 const std::string& dtype) {
  const Type type{std::move(dims), dtype};
  return op("full", {}, {{"shape", type.dims}, {"value", value}, {"dtype", dtype}}, type);
}

PirWriter::Value PirWriter::integers(const std::vector<int64_t>& values) {
  const Type type{{static_cast<int64_t>(values.size())}, "int64"};
  return op("full_int_array", {}, {{"value", values}, {"dtype", type.dtype}}, type);
}

PirWriter::Value PirWriter::scale(const Value& x, double factor) {
  return op("scale", {x, full(factor)}, {{"bias", 0.0}, {"bias_after_scale", true}});
}

PirWriter::Value PirWriter::branch(const Value& condition, const std::function<Value()>& if_true,
                                   const std::function<Value()>& if_false) {
  Value yielded;
  const std::string first = region([&] { return yielded = if_true(); });
  const std::string second = region(if_false);
  return append("if", {condition}, {}, yielded.type,
                fmt::format(R"(,"regions":[{},{}])", first, second));
}

std::string PirWriter::text() const {
  return R"({"base_code":{"magic":"pir","trainable":false,"version":4},"program":{"regions":[)" +
         encode_region(ops_) + "]}}";
}

std::string PirWriter::save(const std::string& path) const {
  write_file_atomically(path, text());
  return path;
}

std::string PirWriter::region(const std::function<Value()>& body) {
  std::vector<std::string> outer = std::exchange(ops_, {});
  const Value result = body();
  ops_.push_back(fmt::format(R"({{"#":"2.yield","A":[],"I":[{{"%":{}}}],"O":[]}})", result.id));
  return encode_region(std::exchange(ops_, std::move(outer)));
}

PirWriter::Value PirWriter::append(const std::string& name, const std::vector<Value>& operands,
                                   const NamedAttributes& attributes, const Type& result,
                                   const std::string& regions) {
  std::vector<std::string> uses;
  for (const Value& operand : operands) uses.push_back(fmt::format(R"({{"%":{}}})", operand.id));
  Value value{next_id_++, result};
  ops_.push_back(fmt::format(R"({{"#":{},"A":[{}],"I":[{}],"O":[{{"%":{},"TT":{}}}]{}}})",
                             json_of("1." + name), encode_attributes(attributes), join(uses, ","),
                             value.id, encode_type(result), regions));
  return value;
}

}  // namespace graphc::testing

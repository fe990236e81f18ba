#include "support/json_reader.h"

// RapidJSON 1.1 checks for room on its stack by adding to a pointer that is null at first.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

using Kind = JsonTape::Kind;

/// Enough for the most deeply nested program that is read, whose blocks add six levels each.
constexpr size_t max_json_depth = 512;
/// Bounds the memory that a long list of tiny values can take.
constexpr size_t max_json_values = size_t{1} << 25;

/// RapidJSON's handler. The method names are the library's.
class TapeWriter : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TapeWriter> {
public:
  TapeWriter(const std::vector<std::string_view>& path,
             const std::function<void(JsonValue)>& consume)
      : path_(path), consume_(consume) {}

  bool Null() { return scalar(Kind::null, {}); }
  bool Bool(bool value) { return scalar(Kind::boolean, value ? "1" : "0"); }
  bool RawNumber(const char* text, unsigned size, bool) {
    return scalar(Kind::number, {text, size});
  }
  bool String(const char* text, unsigned size, bool) { return scalar(Kind::string, {text, size}); }
  bool Key(const char* text, unsigned size, bool) {
    key_ = store({text, size});
    return true;
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::array); }
  bool EndObject(unsigned) { return close(); }
  bool EndArray(unsigned) { return close(); }

  JsonTape take_tape() { return std::move(tape_); }

private:
  uint32_t next_index() const { return static_cast<uint32_t>(tape_.nodes.size()); }

  JsonTape::Span store(std::string_view text) {
    const auto start = static_cast<uint32_t>(tape_.strings.size());
    tape_.strings.append(text);
    return {start, static_cast<uint32_t>(text.size())};
  }

  uint32_t append(Kind kind, std::string_view text) {
    const uint32_t index = next_index();
    if (index == max_json_values) {
      throw InputError("it holds too many JSON values; the limit is {}", max_json_values);
    }
    tape_.nodes.push_back({kind, index + 1, key_, store(text)});
    key_ = {};
    return index;
  }

  bool scalar(Kind kind, std::string_view text) { return completed(append(kind, text)); }

  bool open(Kind kind) {
    open_.push_back(append(kind, {}));
    return open_.size() <= max_json_depth;
  }

  bool close() {
    const uint32_t index = open_.back();
    open_.pop_back();
    tape_.nodes[index].end = next_index();
    return completed(index);
  }

  bool completed(uint32_t index) {
    if (consume_ && open_.size() == path_.size() + 1 && inside_streamed_array()) {
      consume_(JsonValue(tape_, index));
      tape_.strings.resize(tape_.nodes[index].text.start);
      tape_.nodes.resize(index);
    }
    return true;
  }

  bool inside_streamed_array() const {
    for (size_t depth = 0; depth < path_.size(); ++depth) {
      const uint32_t step = open_[depth + 1];
      if (tape_.view(tape_.nodes[step].key) != path_[depth]) return false;
      if (path_[depth].empty() && step != open_[depth] + 1) return false;
    }
    return tape_.nodes[open_.back()].kind == Kind::array;
  }

  const std::vector<std::string_view>& path_;
  const std::function<void(JsonValue)>& consume_;
  JsonTape tape_;
  JsonTape::Span key_;
  std::vector<uint32_t> open_;
};

[[noreturn]] void throw_syntax_error(std::string_view text, size_t stopped_at,
                                     const rapidjson::ParseResult& result) {
  if (result.Code() == rapidjson::kParseErrorTermination) {
    throw InputError("it is nested too deeply at offset {}; the limit is {} levels",
                     result.Offset(), max_json_depth);
  }
  if (stopped_at >= text.size()) {
    throw InputError("it is cut off: the JSON ends unfinished at offset {}", text.size());
  }
  const auto line = std::count(text.begin(), text.begin() + result.Offset(), '\n') + 1;
  throw InputError("it is not valid JSON at offset {} (line {}): {}", result.Offset(), line,
                   rapidjson::GetParseError_En(result.Code()));
}

}  // namespace

void JsonValue::expect(Kind kind, std::string_view description) const {
  if (is(kind)) return;
  if (node().key.size == 0) throw InputError("an element should be {}", description);
  throw InputError("\"{}\" should be {}", printable(tape_->view(node().key)), description);
}

std::string_view JsonValue::text() const {
  expect(Kind::string, "a string");
  return tape_->view(node().text);
}

bool JsonValue::boolean() const {
  expect(Kind::boolean, "true or false");
  return integer() != 0;
}

int64_t JsonValue::integer() const {
  if (!is(Kind::boolean)) expect(Kind::number, "an integer");
  const std::string_view digits = tape_->view(node().text);
  int64_t value = 0;
  const auto parsed = std::from_chars(digits.begin(), digits.end(), value);
  if (parsed.ec == std::errc() && parsed.ptr == digits.end()) return value;

  // Tools that hold all numbers as doubles write 2 as 2.0, and round the extremes of int64 up.
  const double rounded = real();
  if (rounded != std::trunc(rounded) || std::abs(rounded) > 0x1p63) {
    throw InputError("{} should be a 64-bit integer", printable(digits.substr(0, 40)));
  }
  return rounded == 0x1p63 ? INT64_MAX : static_cast<int64_t>(rounded);
}

double JsonValue::real() const {
  if (!is(Kind::boolean)) expect(Kind::number, "a number");
  const std::string_view digits = tape_->view(node().text);
  double value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc()) {
    throw InputError("the number {} is out of range", printable(digits.substr(0, 40)));
  }
  return value;
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  expect(Kind::object, "an object");
  for (uint32_t member = index_ + 1; member != node().end; member = tape_->nodes[member].end) {
    if (tape_->view(tape_->nodes[member].key) == key) return JsonValue(*tape_, member);
  }
  return std::nullopt;
}

JsonValue JsonValue::operator[](std::string_view key) const {
  if (const auto member = find(key)) return *member;
  throw InputError("the field \"{}\" is missing", key);
}

std::vector<JsonValue> JsonValue::members() const {
  expect(Kind::object, "an object");
  std::vector<JsonValue> members;
  for (uint32_t member = index_ + 1; member != node().end; member = tape_->nodes[member].end) {
    members.emplace_back(*tape_, member);
  }
  return members;
}

JsonValue JsonValue::at(size_t position) const {
  size_t count = 0;
  for (const JsonValue element : *this) {
    if (count++ == position) return element;
  }
  throw InputError("a list has {} elements, but needs at least {}", count, position + 1);
}

JsonValue JsonValue::begin() const {
  expect(Kind::array, "a list");
  return {*tape_, index_ + 1};
}

JsonTape parse_json(std::string_view text, const std::vector<std::string_view>& path,
                    const std::function<void(JsonValue)>& consume) {
  constexpr unsigned flags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  TapeWriter writer(path, consume);
  rapidjson::MemoryStream stream(text.data(), text.size());
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, writer);
  if (result.IsError()) throw_syntax_error(text, stream.Tell(), result);
  return writer.take_tape();
}

JsonTape parse_json(std::string_view text) { return parse_json(text, {}, nullptr); }

}  // namespace graphc

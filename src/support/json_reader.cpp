#include "support/json_reader.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/json_input.h"
#include "support/text.h"

namespace graphc {
namespace {

using Kind = JsonTape::Kind;

/// Enough for the most deeply nested program that is read, whose blocks add six levels each.
constexpr size_t max_json_depth = 512;
/// Bounds the memory that a long list of tiny values can take.
constexpr size_t max_json_values = size_t{1} << 25;

/// The library's message without its own idea of the place, and without its copy of the input.
std::string cause_of(const std::exception& error) {
  std::string_view cause = error.what();
  cause = cause.substr(0, std::min(cause.find("; last read"), cause.find(" parsing '")));
  const size_t dash = cause.find(" - ");
  return printable(cause.substr(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2));
}

/// nlohmann/json's SAX handler. The public method names are the library's.
class TapeWriter {
public:
  TapeWriter(std::string_view text, const std::vector<std::string_view>& path,
             const std::function<void(JsonValue)>& consume)
      : text_(text), input_(text), path_(path), consume_(consume) {}

  JsonTape parse() && {
    nlohmann::json::sax_parse(input_.iterator(), input_.iterator(), this);
    return std::move(tape_);
  }

  bool null() {
    const std::string_view number = input_.take_number();
    return scalar(number.empty() ? Kind::null : Kind::number, number);
  }
  bool boolean(bool value) { return scalar(Kind::boolean, value ? "1" : "0"); }
  bool number_unsigned(uint64_t value) { return whole_number(value); }
  /// Only for numbers with a minus sign.
  bool number_integer(int64_t value) {
    return value == 0 ? scalar(Kind::number, "-0") : whole_number(value);
  }
  bool number_float(double, std::string digits) {
    // The library has put the decimal point of the caller's locale there.
    const size_t point = digits.find_first_not_of("0123456789+-eE");
    if (point != std::string::npos) digits[point] = '.';
    return scalar(Kind::number, digits);
  }
  bool string(std::string& text) {
    input_.restore(text);
    return scalar(Kind::string, text);
  }
  bool key(std::string& text) {
    input_.restore(text);
    key_ = store(text);
    return true;
  }
  static bool binary(nlohmann::json::binary_t&) { return false; }
  bool start_object(size_t) { return open(Kind::object); }
  bool start_array(size_t) { return open(Kind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(size_t bytes_read, const std::string&, const std::exception& error) const {
    if (input_.reached_end()) {
      throw InputError("it is cut off: the JSON ends unfinished at offset {}", text_.size());
    }
    const size_t offset = input_.offset_of(bytes_read - 1);
    const auto line = std::count(text_.begin(), text_.begin() + offset, '\n') + 1;
    throw InputError("it is not valid JSON at offset {} (line {}): {}", offset, line,
                     cause_of(error));
  }

private:
  template <typename Integer>
  bool whole_number(Integer value) {
    std::array<char, 24> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
    return scalar(Kind::number, {digits.cbegin(), end});
  }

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
    if (open_.size() == max_json_depth) {
      throw InputError("it is nested too deeply at offset {}; the limit is {} levels",
                       input_.offset(), max_json_depth);
    }
    open_.push_back(append(kind, {}));
    return true;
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

  std::string_view text_;
  JsonInput input_;
  const std::vector<std::string_view>& path_;
  const std::function<void(JsonValue)>& consume_;
  JsonTape tape_;
  JsonTape::Span key_;
  std::vector<uint32_t> open_;
};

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
  return TapeWriter(text, path, consume).parse();
}

JsonTape parse_json(std::string_view text) { return parse_json(text, {}, nullptr); }

}  // namespace graphc

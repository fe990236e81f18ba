#include "support/json_input.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "support/utf8.h"

namespace graphc {
namespace {

constexpr std::string_view escaped_nul = "\\u0000";
constexpr size_t escape_size = escaped_nul.size();

/// The number that `digits` hex digits spell after `prefix`.
std::optional<char32_t> hex_after(std::string_view text, std::string_view prefix, size_t digits) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  const char* start = text.data() + prefix.size();
  unsigned value = 0;
  if (std::from_chars(start, start + digits, value, 16).ptr != start + digits) return std::nullopt;
  return value;
}

bool escapes_surrogate(std::string_view text, char32_t first_of_half) {
  return (hex_after(text, "\\u", 4).value_or(0) & 0xfc00) == first_of_half;
}
bool escapes_high_surrogate(std::string_view text) { return escapes_surrogate(text, 0xd800); }
bool escapes_low_surrogate(std::string_view text) { return escapes_surrogate(text, 0xdc00); }

/// The size of the escape or character that starts `text`; 0 if it may need a stand-in.
size_t plain_size_in_string(std::string_view text) {
  if (text[0] != '\\') return first_character(text).value_or(Utf8Character{}).size;
  if (!text.starts_with("\\u")) return 2;
  const bool is_pair =
      escapes_high_surrogate(text) && escapes_low_surrogate(text.substr(escape_size));
  return is_pair ? 2 * escape_size : 0;
}

}  // namespace

std::string_view JsonInput::take_number() { return std::exchange(number_, {}); }

void JsonInput::restore(std::string& parsed) {
  size_t position = 0;
  for (const char byte : bytes_) {
    position = parsed.find('\0', position);
    parsed.at(position++) = byte;
  }
  bytes_.clear();
}

size_t JsonInput::offset_of(size_t position) const {
  return next_ - std::min(next_, given_ - std::min(given_, position));
}

bool JsonInput::refill() {
  reached_end_ = next_ == text_.size();
  if (reached_end_) return false;
  if (!(in_string_ ? replace_bytes() : replace_number())) take_plain_run();
  given_ += run_.size();
  return true;
}

bool JsonInput::replace_number() {
  const std::string_view rest = text_.substr(next_);
  const size_t sign = rest.starts_with('-') ? 1 : 0;
  for (const std::string_view name : {"NaN", "Infinity", "Inf"}) {
    if (!rest.substr(sign).starts_with(name)) continue;
    number_ = rest.substr(0, sign + name.size());
    replace(number_.size(), "null");
    return true;
  }
  return false;
}

bool JsonInput::replace_bytes() {
  const std::string_view rest = text_.substr(next_);
  if (const auto byte = hex_after(rest, json_byte_escape, 2); byte && *byte >= 0x80) {
    bytes_ += static_cast<char>(*byte);
    replace(json_byte_escape.size() + 2, escaped_nul);
  } else if (rest.starts_with(escaped_nul)) {
    bytes_ += '\0';
    replace(escape_size, escaped_nul);
  } else if (escapes_low_surrogate(rest)) {
    // Python writes these for names that it could not decode.
    append_utf8(bytes_, *hex_after(rest, "\\u", 4));
    replace(escape_size, R"(\u0000\u0000\u0000)");
  } else if (!first_character(rest)) {
    bytes_ += rest[0];
    replace(1, escaped_nul);
  } else {
    return false;
  }
  return true;
}

void JsonInput::replace(size_t size, std::string_view stand_in) {
  next_ += size;
  run_ = stand_in;
}

/// Stops before whatever may need a stand-in, unless that is where it starts.
void JsonInput::take_plain_run() {
  size_t end = next_;
  while (end < text_.size()) {
    const char letter = text_[end];
    size_t size = 1;
    if (letter == '"') {
      in_string_ = !in_string_;
    } else if (!in_string_) {
      if (letter == 'N' || letter == 'I' || letter == '-') size = 0;
    } else if (letter == '\\' || (letter & 0x80) != 0) {
      size = plain_size_in_string(text_.substr(end));
    }
    if (size == 0 && end > next_) break;
    end += std::max<size_t>(size, 1);
  }
  run_ = text_.substr(next_, end - next_);
  next_ += run_.size();
}

}  // namespace graphc

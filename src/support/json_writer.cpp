#include "support/json_writer.h"

#include <fmt/core.h>

#include <cmath>
#include <optional>
#include <utility>

#include "support/json_input.h"
#include "support/utf8.h"

namespace graphc {
namespace {

void append_escaped(std::string& out, std::string_view text) {
  while (!text.empty()) {
    const std::optional<Utf8Character> character = first_character(text);
    if (!character) {
      out += fmt::format("{}{:02x}", json_byte_escape, static_cast<unsigned char>(text[0]));
    } else if (text[0] == '"' || text[0] == '\\') {
      out += {'\\', text[0]};
    } else if (text[0] == '\n') {
      out += "\\n";
    } else if (is_control(character->code)) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(character->code));
    } else {
      out += text.substr(0, character->size);
    }
    text.remove_prefix(character ? character->size : 1);
  }
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ": ";
  after_key_ = true;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  token("\"");
  append_escaped(text_, text);
  text_ += '"';
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  token(fmt::format("{}", number));
}

void JsonWriter::token(std::string_view text) {
  if (!std::exchange(after_key_, false) && !levels_.empty()) {
    Level& level = levels_.back();
    if (!std::exchange(level.empty, false)) text_ += level.breaks_lines ? "," : ", ";
    if (level.breaks_lines) start_line();
  }
  text_ += text;
}

void JsonWriter::open(char bracket, bool breaks_lines) {
  token({&bracket, 1});
  levels_.push_back({breaks_lines});
  if (breaks_lines) ++indent_;
}

void JsonWriter::close(char bracket) {
  const Level level = levels_.back();
  levels_.pop_back();
  if (level.breaks_lines) --indent_;
  if (level.breaks_lines && !level.empty) start_line();
  text_ += bracket;
}

void JsonWriter::start_line() {
  text_ += '\n';
  text_.append(static_cast<size_t>(indent_) * 2, ' ');
}

std::string write_json(const std::function<void(JsonWriter&)>& fill) {
  JsonWriter json;
  json.object([&] { fill(json); });
  return json.text() + '\n';
}

}  // namespace graphc

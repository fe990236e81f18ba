#include "support/json_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text.h"

namespace graphc {
namespace {

bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }

void append_ascii(std::string& out, char letter) {
  if (letter == '"' || letter == '\\') {
    out += {'\\', letter};
  } else if (letter == '\n') {
    out += "\\n";
  } else if (letter < 0x20 || letter == 0x7f) {
    out += fmt::format("\\u{:04x}", static_cast<int>(letter));
  } else {
    out += letter;
  }
}

void append_escaped(std::string& out, std::string_view text) {
  for (auto position = text.begin(); position != text.end();) {
    if (is_ascii(*position)) {
      append_ascii(out, *position++);
      continue;
    }
    const auto end = std::find_if(position, text.end(), is_ascii);
    for (const char letter : printable({position, end})) {
      if (letter == '\\') out += '\\';
      out += letter;
    }
    position = end;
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

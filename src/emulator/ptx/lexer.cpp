#include "emulator/ptx/lexer.h"

#include <algorithm>

#include "emulator/violation.h"
#include "support/text.h"

namespace graphc::emulator {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || c == '.' ||
         c == '%' || c == '_' || c == '$';
}

/// The length of the token that `text` starts with.
size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] == '"') return std::min(text.find('"', 1), text.size() - 1) + 1;
  size_t length = 0;
  while (length < text.size()) {
    if (is_word_character(text[length])) {
      ++length;
    } else if (text.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return std::max<size_t>(length, 1);
}

}  // namespace

std::string_view Lexer::next() {
  const std::string_view token = token_;
  if (token.empty()) throw Violation("the PTX ends too soon");
  advance();
  return token;
}

std::string_view Lexer::next_word() {
  if (!token_.empty() && !is_word_character(token_[0])) {
    throw Violation("expected a name or a number, found '{}'", printable(token_));
  }
  return next();
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) throw Violation("expected '{}', found '{}'", token, printable(token_));
}

void Lexer::skip_line() {
  position_ = std::min(text_.find('\n', position_), text_.size());
  advance();
}

void Lexer::advance() {
  skip_blanks();
  token_ = text_.substr(position_, token_length(text_.substr(position_)));
  position_ += token_.size();
}

void Lexer::skip_blanks() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\0') {
      line_ += c == '\n' ? 1 : 0;
      ++position_;
    } else if (text_.substr(position_).starts_with("//")) {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (text_.substr(position_).starts_with("/*")) {
      const size_t end = std::min(text_.find("*/", position_ + 2), text_.size() - 2) + 2;
      line_ += static_cast<int>(std::count(text_.begin() + position_, text_.begin() + end, '\n'));
      position_ = end;
    } else {
      return;
    }
  }
}

}  // namespace graphc::emulator

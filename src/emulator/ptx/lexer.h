#pragma once

#include <cstddef>
#include <string_view>

namespace graphc::emulator {

/// Cuts PTX into tokens, dropping comments. A token is a quoted string, one punctuation mark, or a
/// word: a name, a number, a directive, or an opcode with all its modifiers.
class Lexer {
public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  /// Empty at the end of the text.
  std::string_view peek() const { return token_; }
  /// The line of the token that peek() shows.
  int line() const { return line_; }

  // Those that need a token throw Violation where it is missing.
  std::string_view next();
  std::string_view next_word();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void skip_line();

private:
  void advance();
  void skip_blanks();

  std::string_view text_;
  std::string_view token_;
  size_t position_ = 0;
  int line_ = 1;
};

}  // namespace graphc::emulator

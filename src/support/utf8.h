#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace graphc {

struct Utf8Character {
  char32_t code = 0;
  size_t size = 0;  ///< In bytes.
};

/// The character that starts `text`, which is not empty. Nothing if its bytes are not UTF-8.
std::optional<Utf8Character> first_character(std::string_view text);

void append_utf8(std::string& text, char32_t code);

/// Whether a terminal would obey the character rather than show it.
inline bool is_control(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

}  // namespace graphc

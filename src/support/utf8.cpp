#include "support/utf8.h"

#include <array>
#include <bit>

namespace graphc {

std::optional<Utf8Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return Utf8Character{lead, 1};
  const auto size = static_cast<size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return std::nullopt;
  char32_t code = lead & (0xffU >> (size + 1));
  for (size_t i = 1; i < size; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if ((byte & 0xc0) != 0x80) return std::nullopt;
    code = code << 6 | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 5> least_code = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < least_code[size] || code > 0x10ffff || surrogate) return std::nullopt;
  return Utf8Character{code, size};
}

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<char32_t, 4> lead_marks = {0x00, 0xc0, 0xe0, 0xf0};
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(lead_marks[trailing] | code >> (6 * trailing));
  for (int left = trailing - 1; left >= 0; --left) {
    text += static_cast<char>(0x80 | (code >> (6 * left) & 0x3f));
  }
}

}  // namespace graphc

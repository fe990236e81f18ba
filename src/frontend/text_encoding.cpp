#include "frontend/text_encoding.h"

#include <bit>
#include <optional>

#include "support/utf8.h"

namespace graphc {
namespace {

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

/// Without a mark, an ASCII first character tells the order.
std::optional<std::endian> utf16_order(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  if (bytes.starts_with("\xff\xfe") || (bytes[0] != 0 && bytes[1] == 0)) return std::endian::little;
  if (bytes.starts_with("\xfe\xff") || (bytes[0] == 0 && bytes[1] != 0)) return std::endian::big;
  return std::nullopt;
}

std::string decode_utf16(std::string_view bytes, std::endian order) {
  const size_t units = bytes.size() / 2;
  const size_t high = order == std::endian::big ? 0 : 1;
  const auto unit = [&](size_t index) -> unsigned {
    return static_cast<unsigned char>(bytes[2 * index + high]) << 8 |
           static_cast<unsigned char>(bytes[2 * index + 1 - high]);
  };
  std::string text;
  text.reserve(units);
  for (size_t i = unit(0) == 0xfeff ? 1 : 0; i < units; ++i) {
    unsigned code = unit(i);
    if ((code & 0xfc00) == 0xd800 && i + 1 < units && (unit(i + 1) & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(++i) & 0x3ff));
    } else if ((code & 0xf800) == 0xd800) {
      code = 0xfffd;
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

bool needs_decoding(std::string_view bytes) {
  return bytes.starts_with(utf8_mark) || utf16_order(bytes).has_value();
}

std::string decode_text(std::string_view bytes) {
  if (const auto order = utf16_order(bytes)) return decode_utf16(bytes, *order);
  if (bytes.starts_with(utf8_mark)) bytes.remove_prefix(utf8_mark.size());
  return std::string(bytes);
}

}  // namespace graphc

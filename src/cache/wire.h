#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The two encodings that entries and archives are made of.
namespace graphc::cache {

inline constexpr size_t number_size = 8;

/// Little-endian.
inline void append_number(std::string& bytes, uint64_t number) {
  for (size_t byte = 0; byte < number_size; ++byte) bytes += static_cast<char>(number >> 8 * byte);
}

inline std::optional<uint64_t> take_number(std::string_view& bytes) {
  if (bytes.size() < number_size) return std::nullopt;
  uint64_t number = 0;
  for (size_t byte = 0; byte < number_size; ++byte) {
    number |= uint64_t{static_cast<uint8_t>(bytes[byte])} << 8 * byte;
  }
  bytes.remove_prefix(number_size);
  return number;
}

/// Its length as a number, then its bytes.
inline void append_string(std::string& bytes, std::string_view text) {
  append_number(bytes, text.size());
  bytes += text;
}

inline std::optional<std::string_view> take_string(std::string_view& bytes) {
  const std::optional<uint64_t> size = take_number(bytes);
  if (!size || *size > bytes.size()) return std::nullopt;
  const std::string_view text = bytes.substr(0, *size);
  bytes.remove_prefix(*size);
  return text;
}

}  // namespace graphc::cache

#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "support/error.h"

namespace graphc {

static_assert(std::endian::native == std::endian::little, "tensor files are little-endian");

/// Walks over a binary file. Throws InputError at its end.
class ByteReader {
public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  size_t offset() const { return offset_; }
  size_t remaining() const { return bytes_.size() - offset_; }

  std::string_view take(uint64_t count) {
    if (count > remaining()) {
      throw InputError("it is cut off at offset {}: {} more bytes should follow", bytes_.size(),
                       count - remaining());
    }
    offset_ += count;
    return bytes_.substr(offset_ - count, count);
  }

  template <typename Integer>
  Integer take() {
    Integer value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

private:
  std::string_view bytes_;
  size_t offset_ = 0;
};

template <typename Integer>
void append_integer(std::string& bytes, Integer value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace graphc

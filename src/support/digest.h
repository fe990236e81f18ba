#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graphc {

/// A 128-bit XXH3 digest. It guards against accidents, not against an adversary.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;

  /// 32 lower-case hexadecimal digits.
  std::string hex() const;
  static std::optional<Digest> from_hex(std::string_view text);

  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::string_view bytes);

/// Folds a value into a running hash, for hash tables and structural ordering.
constexpr uint64_t hash_combine(uint64_t seed, uint64_t value) {
  const uint64_t mixed = (seed * 31 + value + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
  return mixed ^ (mixed >> 29);
}

}  // namespace graphc

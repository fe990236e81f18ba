#pragma once

#include <bit>
#include <cstdint>

// The 16-bit formats without branches or calls, so that loops over lanes are vectorised. Only the
// low 16 bits of an argument count. Encoding rounds to nearest even.
namespace graphc::emulator {

constexpr uint32_t canonical_16_bit_nan = 0x7fff;
constexpr uint32_t tf32_bits = 0xffffe000;

inline float decode_bfloat(uint32_t bits) { return std::bit_cast<float>(bits << 16); }

inline uint32_t encode_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return value != value ? canonical_16_bit_nan : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline float decode_half(uint32_t bits) {
  const auto magnitude = static_cast<int32_t>(bits & 0x7fff);
  const int32_t exponent_shift = magnitude >= 0x7c00 ? 224 << 23 : 112 << 23;
  const auto normal = std::bit_cast<float>((magnitude << 13) + exponent_shift);
  const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24F : normal;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(value) | (bits & 0x8000) << 16);
}

inline uint32_t encode_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffff;
  const auto size = std::bit_cast<float>(magnitude);
  // The last place of a float near 0.5 is that of a subnormal half, so the addition rounds.
  const uint32_t subnormal = std::bit_cast<uint32_t>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const uint32_t encoded = size < 0x1p-14F ? subnormal : (size < 0x1p16F ? normal : 0x7c00);
  return value != value ? canonical_16_bit_nan : encoded | (bits >> 16 & 0x8000);
}

}  // namespace graphc::emulator

#include "launch/scalars.h"

#include <bit>

namespace graphc {
namespace {

uint64_t wide_value(const ScalarArgument& scalar, uint64_t value) {
  if (scalar.kind == ScalarArgument::Kind::value || value == 0) return value;
  const auto shift = static_cast<uint64_t>(std::bit_width(value - 1));
  if (scalar.kind == ScalarArgument::Kind::divide_shift) return shift;
  const __uint128_t excess = (__uint128_t{1} << shift) - value;
  return static_cast<uint64_t>((excess << scalar.bits) / value + 1);
}

}  // namespace

uint64_t scalar_bits(const ScalarArgument& scalar, int64_t value) {
  const uint64_t bits = wide_value(scalar, static_cast<uint64_t>(value));
  return scalar.bits == 32 ? bits & 0xffffffff : bits;
}

}  // namespace graphc

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace graphc::emulator {

/// A PTX type, such as s32 or f16x2.
struct Type {
  enum Kind { untyped, unsigned_integer, signed_integer, floating, bfloat, predicate };

  Kind kind = untyped;
  int bits = 32;        ///< Of the whole, also when packed.
  bool packed = false;  ///< Two elements side by side.

  uint32_t bytes() const { return bits / 8; }
  bool is_wide() const { return bits == 64; }
  bool is_signed() const { return kind == signed_integer; }
  bool is_float() const { return kind == floating || kind == bfloat; }
  bool is_16_bit_float() const { return is_float() && bits == 16; }
  Type element() const { return {kind, packed ? bits / 2 : bits}; }

  bool operator==(const Type&) const = default;
};

constexpr Type b32{Type::untyped, 32};
constexpr Type b64{Type::untyped, 64};
constexpr Type u32{Type::unsigned_integer, 32};
constexpr Type f32{Type::floating, 32};
constexpr Type f64{Type::floating, 64};
constexpr Type pred{Type::predicate, 1};

/// `name` has no leading dot.
std::optional<Type> parse_type(std::string_view name);

}  // namespace graphc::emulator

#include "emulator/ptx/type.h"

#include <utility>

namespace graphc::emulator {

std::optional<Type> parse_type(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> types[] = {
      {"f32", f32},
      {"s32", {Type::signed_integer, 32}},
      {"u32", u32},
      {"b32", b32},
      {"f64", f64},
      {"s64", {Type::signed_integer, 64}},
      {"u64", {Type::unsigned_integer, 64}},
      {"b64", b64},
      {"pred", pred},
      {"f16", {Type::floating, 16}},
      {"bf16", {Type::bfloat, 16}},
      {"s16", {Type::signed_integer, 16}},
      {"u16", {Type::unsigned_integer, 16}},
      {"b16", {Type::untyped, 16}},
      {"s8", {Type::signed_integer, 8}},
      {"u8", {Type::unsigned_integer, 8}},
      {"b8", {Type::untyped, 8}},
      {"f16x2", {Type::floating, 32, true}},
      {"bf16x2", {Type::bfloat, 32, true}},
      {"f32x2", {Type::floating, 64, true}},
      {"s16x2", {Type::signed_integer, 32, true}},
      {"u16x2", {Type::unsigned_integer, 32, true}},
  };
  for (const auto& [spelling, type] : types) {
    if (spelling == name) return type;
  }
  return std::nullopt;
}

}  // namespace graphc::emulator

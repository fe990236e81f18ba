#include "emulator/decode/availability.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace graphc::emulator {
namespace {

/// Instructions that sm_70 has give 70.
int least_capability(const Instruction& in) {
  const auto is = [&](std::initializer_list<std::string_view> opcodes) {
    return std::ranges::find(opcodes, in.opcode()) != opcodes.end();
  };
  if (in.has("f32x2")) return 100;
  if (in.has("s16x2") || in.has("u16x2")) return 90;
  if (in.has("bf16") || in.has("bf16x2")) {
    const bool on_ampere =
        is({"mma", "fma", "neg", "abs", "min", "max"}) || (is({"cvt"}) && in.has("f32"));
    return on_ampere ? 80 : 90;
  }
  if (in.has("tf32")) return is({"cvt"}) && !in.has("rna") ? 90 : 80;
  if (is({"cp", "createpolicy"}) || in.has("L2::cache_hint") || in.has("m16n8k16") ||
      in.has("L2::256B"))
    return 80;
  const bool on_halves = in.has("f16") || in.has("f16x2");
  if (is({"min", "max"}) && (on_halves || in.has("NaN"))) return 80;
  if (is({"cvt"}) && in.has("f16x2")) return 80;
  if (is({"mma", "ldmatrix", "tanh"}) || (is({"ex2"}) && on_halves)) return 75;
  return 70;
}

}  // namespace

void check_availability(const Instruction& in, int capability) {
  if (const int least = least_capability(in); capability < least && least > 70) {
    throw Violation("the instruction needs sm_{}, and the PTX is for sm_{}", least, capability);
  }
}

}  // namespace graphc::emulator

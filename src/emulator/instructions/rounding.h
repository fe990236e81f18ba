#pragma once

#include <optional>

#include "emulator/decode/instruction.h"

// Rounding modes, and the changes of floating-point format that depend on them.
namespace graphc::emulator {

enum class Rounding { nearest, toward_zero, down, up };

/// Takes .rn, .rz, .rm or .rp.
std::optional<Rounding> take_rounding(Instruction& in);

/// `operation` with the host's floating-point unit set to that mode.
Operation rounded(Operation operation, Rounding rounding);

/// A half or a bfloat16 as a float. Wider types pass unchanged.
Value widen_to_float(Builder& builder, Value value, Type type);
Value widen_to_double(Builder& builder, Value value, Type type);
/// A float or a double as `type`, which is no wider, with a single rounding.
Value narrow(Builder& builder, Value value, Type type, Rounding rounding);

/// What .ftz does to a float or a double.
Value flush_subnormal(Builder& builder, Value value);
/// What .sat does: clamps to [0, 1], and makes NaN 0.
Value saturate(Builder& builder, Value value);

}  // namespace graphc::emulator

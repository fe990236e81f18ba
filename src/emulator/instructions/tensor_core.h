#pragma once

#include "emulator/code.h"

namespace graphc::emulator {

enum class FactorType { half, bfloat, tf32 };

/// The step of an mma.sync of 16 rows and 8 columns that adds in float32. Its sources are the
/// registers of A, B and C in turn. B has `b_registers`, which is 1 or 2, and A twice as many.
Handler multiply_and_add(FactorType type, int b_registers);

/// Throws Violation unless the whole warp executes the instruction together.
void check_whole_warp(const WarpState& warp);

}  // namespace graphc::emulator

#pragma once

#include <vector>

#include "emulator/code.h"

namespace graphc::emulator {

/// Sorts the blocks into reverse postorder and drops the unreachable. A warp always runs its
/// earliest block, so in this order lanes that have parted wait for each other where paths join.
/// `written_order` lists the blocks as the PTX has them.
void order_blocks(Code& code, const std::vector<BlockId>& written_order);

/// Charges a round trip to each turn of a loop that loads from global memory. Needs that order.
void count_round_trips(Code& code);

/// Turns register numbers into offsets. PTX names thousands of registers, but most live within one
/// block; those share rows, which keeps a warp's state in the first-level cache.
void assign_rows(Code& code, const std::vector<bool>& wide_registers);

}  // namespace graphc::emulator

// Barriers, fences, shuffles and votes.
#include <algorithm>
#include <array>

#include "emulator/execute/address_spaces.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"

namespace graphc::emulator {
namespace {

enum class Shuffle { up, down, butterfly, index };

template <Shuffle Mode>
void shuffle(const Step& step, WarpState& warp) {
  const auto* values = warp.row<uint32_t>(step.sources[0]);
  const auto* operands = warp.row<int32_t>(step.sources[1]);
  const auto* controls = warp.row<int32_t>(step.sources[2]);
  const auto* members = warp.row<LaneMask>(step.sources[3]);

  std::array<int32_t, warp_size> origins;
  std::array<uint32_t, warp_size> in_range;
  LaneMask misled = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    const int operand = operands[lane] & 31;
    const int segment = controls[lane] >> 8 & 31;
    const int bound = (lane & segment) | (controls[lane] & 31 & ~segment);
    const int wanted = Mode == Shuffle::up          ? lane - operand
                       : Mode == Shuffle::down      ? lane + operand
                       : Mode == Shuffle::butterfly ? lane ^ operand
                                                    : (lane & segment) | (operand & ~segment);
    in_range[lane] = Mode == Shuffle::up ? wanted >= bound : wanted <= bound;
    origins[lane] = in_range[lane] != 0 ? wanted : lane;
    misled |= (~(members[lane] & warp.active) >> origins[lane] & 1) << lane;
  }
  if ((misled & warp.active) != 0) {
    const int lane = first_lane(misled & warp.active);
    throw Violation("a shuffle reads lane {}, which takes no part in it", origins[lane])
        .in_lane(lane);
  }
  std::array<uint32_t, warp_size> shuffled;
  for (int lane = 0; lane < warp_size; ++lane) shuffled[lane] = values[origins[lane]];
  std::copy(shuffled.begin(), shuffled.end(), warp.row<uint32_t>(step.results[0]));
  std::copy(in_range.begin(), in_range.end(), warp.row<uint32_t>(step.results[1]));
}

Handler take_shuffle_mode(Instruction& in) {
  if (in.take("bfly")) return vectorised<shuffle<Shuffle::butterfly>>();
  if (in.take("up")) return vectorised<shuffle<Shuffle::up>>();
  if (in.take("down")) return vectorised<shuffle<Shuffle::down>>();
  in.take_required({"idx"});
  return vectorised<shuffle<Shuffle::index>>();
}

void decode_shuffle(Instruction& in) {
  in.take_required({"sync"});
  in.take_required({"b32"});
  const Value sources[] = {in.read(1, b32), in.read(2, b32), in.read(3, b32), in.read(4, b32)};
  in.builder().wait_for_lanes(sources[3]);
  const std::vector<Value> results =
      in.builder().emit({.execute = take_shuffle_mode(in), .result_count = 2}, sources);
  const ptx::Operand& destination = in.operand(0);
  if (destination.elements.size() != 2) return in.write(destination, results[0]);
  in.write(destination.elements[0], results[0]);
  in.write(destination.elements[1], results[1]);
}

/// For each lane, the active members whose predicate holds.
void ballot(const Step& step, WarpState& warp) {
  const LaneMask ayes = warp.lanes_where(step.sources[0]) & warp.active;
  const auto* members = warp.row<LaneMask>(step.sources[1]);
  auto* result = warp.row<LaneMask>(step.results[0]);
  for (int lane = 0; lane < warp_size; ++lane) result[lane] = ayes & members[lane];
}

void decode_vote(Instruction& in) {
  in.take_required({"sync"});
  const std::string_view mode = in.take_required({"ballot", "any", "all"});
  in.take_required({mode == "ballot" ? "b32" : "pred"});
  const Value predicate = in.read(1, pred);
  const Value members = in.read(2, b32);
  in.builder().wait_for_lanes(members);
  const auto poll = [&](Value opinion) {
    return in.builder().emit({.execute = ballot, .result_count = 1}, {{opinion, members}})[0];
  };
  const Value ayes = poll(predicate);
  if (mode == "ballot") return in.write(0, ayes);
  const auto any = [](uint32_t votes) { return votes != 0; };
  const auto all = [](uint32_t votes, uint32_t voters) { return votes == voters; };
  in.write(0, mode == "any" ? in.apply(lanewise<uint32_t>(any), {ayes})
                            : in.apply(on_type<2, uint32_t>(all), {ayes, poll(in.constant(1))}));
}

void active_mask(const Step& step, WarpState& warp) {
  std::fill_n(warp.row<LaneMask>(step.results[0]), warp_size, warp.active);
}

void order_warp_accesses(const Step&, WarpState& warp) {
  warp.memory->synchronise_lanes(warp.first_thread, warp.active);
}

void decode_barrier(Instruction& in) {
  in.take_required({"sync"});
  if (in.take("warp")) {
    in.builder().wait_for_lanes(in.read(0, b32));
    in.builder().emit({.execute = order_warp_accesses}, {});
    return;
  }
  in.take("cta");
  in.take("aligned");
  // Its number does not matter, since all threads must meet at the very same instruction.
  in.read(0, u32);
  in.builder().wait_for_block();
}

}  // namespace

bool decode_collective(Instruction& in) {
  const std::string_view opcode = in.opcode();
  if (opcode == "shfl") {
    decode_shuffle(in);
  } else if (opcode == "bar" || opcode == "barrier") {
    decode_barrier(in);
  } else if (opcode == "vote") {
    decode_vote(in);
  } else if (opcode == "activemask") {
    in.take_required({"b32"});
    in.write(0, in.builder().emit({.execute = active_mask, .result_count = 1}, {})[0]);
  } else if (opcode == "membar" || opcode == "fence") {
    // Every access is seen at once here, so a fence has nothing to do.
    in.builder().code().has_fences = true;
    in.take_any({"sc", "acq_rel"});
    in.take_required({"cta", "gl", "gpu", "sys"});
  } else {
    return false;
  }
  return true;
}

}  // namespace graphc::emulator

// cp.async, with its groups and waits.
#include <cstring>
#include <string_view>

#include "emulator/execute/address_spaces.h"
#include "emulator/instructions/addressing.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

/// Reads the first `size` bytes of one lane's part of `whole`.
void read_part(const Request& whole, int lane, uint32_t size, const WarpState& warp) {
  if (size > whole.bytes) {
    throw Violation("a copy of {} bytes has a source of {}", whole.bytes, size).in_lane(lane);
  }
  if (whole.addresses[lane] % whole.bytes != 0) {
    throw Violation("misaligned read of {} bytes at global address {:#x}", whole.bytes,
                    whole.addresses[lane])
        .in_lane(lane);
  }
  uint64_t addresses[warp_size] = {};
  std::byte bytes[warp_size];
  for (uint32_t at = 0; at < size; ++at) {
    addresses[lane] = whole.addresses[lane] + at;
    warp.memory->transfer_uncounted(Space::global,
                                    {Access::load, addresses, lane_bits[lane], 1, bytes}, warp);
    whole.data[whole.bytes * lane + at] = bytes[lane];
  }
}

/// The sources are the shared address, the global one, and how many bytes come from there.
template <uint32_t Bytes>
void copy(const Step& step, WarpState& warp) {
  const auto* sizes = warp.row<uint32_t>(step.sources[2]);
  LaneMask whole = 0;
  LaneMask reading = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    whole |= -LaneMask{sizes[lane] == Bytes} & lane_bits[lane];
    reading |= -LaneMask{sizes[lane] != 0} & lane_bits[lane];
  }
  alignas(64) std::byte data[warp_size * Bytes];
  if (whole != all_lanes) std::memset(data, 0, sizeof data);

  Request read{Access::load, warp.row<uint64_t>(step.sources[1]), whole & warp.active, Bytes, data};
  warp.memory->transfer_uncounted(Space::global, read, warp);
  read.lanes = reading & warp.active;
  for_each_lane(read.lanes & ~whole, [&](int lane) { read_part(read, lane, sizes[lane], warp); });
  warp.memory->count(Space::global, read);

  const Request write{Access::async_store, warp.row<uint64_t>(step.sources[0]), warp.active, Bytes,
                      data};
  warp.memory->transfer(Space::shared, write, warp);
}

void commit(const Step&, WarpState& warp) {
  warp.memory->shared().commit_copies(warp.first_thread, warp.active);
}

void await(const Step& step, WarpState& warp) {
  warp.memory->shared().await_copies(warp.first_thread, warp.active,
                                     *warp.row<uint32_t>(step.sources[0]));
}

uint64_t read_literal(Instruction& in, size_t index) {
  if (in.operand(index).kind != ptx::Operand::integer)
    throw Violation("expected a number as an operand");
  return in.operand(index).bits;
}

/// The last operand is a number of bytes, or a predicate that says to read none.
Value read_source_size(Instruction& in, uint64_t bytes) {
  if (in.operand_count() < 4) return in.constant(bytes);
  const ptx::Operand& operand = in.operand(3);
  if (operand.kind != ptx::Operand::name || !in.symbol(operand).is_predicate)
    return in.read(3, u32);
  const Value ignored = in.read(3, pred);
  const Value none = in.constant(0);
  return select(in.builder(), ignored, none, in.constant(bytes));
}

void decode_copy(Instruction& in) {
  const std::string_view level = in.take_required({"ca", "cg"});
  in.take_required({"shared", "shared::cta"});
  in.take_required({"global"});
  if (in.has("L2::cache_hint")) in.refuse();
  take_hints(in);
  const uint64_t bytes = read_literal(in, 2);
  if (bytes != 16 && (level == "cg" || (bytes != 4 && bytes != 8))) {
    throw Violation("cp.async.{} cannot copy {} bytes", level, bytes);
  }
  const Value sources[] = {read_address(in, 0, Space::shared, Access::async_store, bytes),
                           read_address(in, 1, Space::global, Access::load, bytes),
                           read_source_size(in, bytes)};
  const Handler handler = bytes == 4   ? vectorised<copy<4>>()
                          : bytes == 8 ? vectorised<copy<8>>()
                                       : vectorised<copy<16>>();
  in.builder().emit({.execute = handler}, sources);
}

}  // namespace

bool decode_async_copy(Instruction& in) {
  if (in.opcode() != "cp") return false;
  in.take_required({"async"});
  Builder& builder = in.builder();
  if (in.take("commit_group")) {
    builder.emit({.execute = commit}, {});
  } else if (in.take("wait_group")) {
    const uint64_t left_in_flight = read_literal(in, 0);
    builder.emit({.execute = await}, {{in.constant(left_in_flight)}});
    builder.work().round_trips += 1 / (static_cast<double>(left_in_flight) + 1);
  } else if (in.take("wait_all")) {
    builder.emit({.execute = commit}, {});
    builder.emit({.execute = await}, {{in.constant(0)}});
  } else {
    decode_copy(in);
  }
  return true;
}

}  // namespace graphc::emulator

#include "emulator/instructions/addressing.h"

#include <algorithm>
#include <functional>

#include "emulator/execute/address_spaces.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

Value compute_address(Instruction& in, size_t index, Space space) {
  const ptx::Operand& base = address_base(in, index);
  if (base.kind != ptx::Operand::name) return in.read(base, b64);
  const Symbol symbol = in.symbol(base);
  if (symbol.kind == Symbol::variable) {
    const uint64_t window = space == Space::generic ? generic_window(symbol.space) : 0;
    return in.constant(window + symbol.address + base.bits, true);
  }
  if (symbol.kind != Symbol::reg) throw Violation("{} cannot be accessed in this way", base.text);
  Value address = symbol.value;
  if (base.bits != 0) {
    address = in.apply(on_bits<2>(address.wide, std::plus()),
                       {address, in.constant(base.bits, address.wide)});
  }
  return resize(in.builder(), address, true, false);
}

}  // namespace

const ptx::Operand& address_base(Instruction& in, size_t index) {
  if (in.operand(index).kind != ptx::Operand::address) throw Violation("expected an address");
  return in.operand(index).elements[0];
}

Value read_address(Instruction& in, size_t index, Space space, Access access, size_t bytes) {
  const Value address = compute_address(in, index, space);
  const auto size = static_cast<uint32_t>(bytes);
  if (space == Space::shared || space == Space::generic) {
    uint32_t& narrowest = in.builder().code().narrowest_shared_access;
    narrowest = std::min(narrowest, size);
  }
  if ((space == Space::global || space == Space::generic) && !is_atomic(access)) {
    in.builder().note({address.row, size, is_store(access)});
  }
  return address;
}

void take_hints(Instruction& in) {
  in.take_any({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"});
  in.take_any({"cta", "gpu", "sys"});
  in.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  in.take_any({"L1::evict_normal", "L1::evict_first", "L1::evict_last", "L1::no_allocate"});
  if (in.take("L2::cache_hint")) in.read(in.operand_count() - 1, b64);
  in.take_any({"L2::64B", "L2::128B", "L2::256B"});
}

}  // namespace graphc::emulator

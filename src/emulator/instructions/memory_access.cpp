// ld, st, atom and red.
#include <algorithm>
#include <functional>

#include "emulator/execute/address_spaces.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/memory_handlers.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

/// The arguments of calls live in local memory, and the module's constants in global memory.
Space take_space(Instruction& in) {
  if (!in.take_any({"global", "const"}).empty()) return Space::global;
  if (!in.take_any({"shared", "shared::cta"}).empty()) return Space::shared;
  if (!in.take_any({"local", "param", "param::func", "param::entry"}).empty()) return Space::local;
  return Space::generic;
}

/// None of these changes what a kernel without races computes.
void take_hints(Instruction& in) {
  in.take_any({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"});
  in.take_any({"cta", "gpu", "sys"});
  in.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  in.take_any({"L1::evict_first", "L1::evict_last", "L1::no_allocate"});
  in.take_any({"L2::64B", "L2::128B", "L2::256B"});
}

const ptx::Operand& address_base(Instruction& in, size_t index) {
  if (in.operand(index).kind != ptx::Operand::address) throw Violation("expected an address");
  return in.operand(index).elements[0];
}

Value read_address(Instruction& in, size_t index, Space space) {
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

/// The one register or the vector of them that is loaded or stored.
std::span<const ptx::Operand> take_elements(Instruction& in, size_t index) {
  const ptx::Operand& operand = in.operand(index);
  const size_t count = in.take("v4") ? 4 : (in.take("v2") ? 2 : 1);
  const auto elements =
      operand.kind == ptx::Operand::list ? std::span(operand.elements) : std::span(&operand, 1);
  if (elements.size() != count) in.refuse();
  return elements;
}

Type take_stored_type(Instruction& in) {
  const Type type = in.take_type();
  if (type == pred) in.refuse();
  return type;
}

void note_access(Instruction& in, Space space, size_t bytes) {
  uint32_t& narrowest = in.builder().code().narrowest_shared_access;
  if (space == Space::shared || space == Space::generic) {
    narrowest = std::min(narrowest, static_cast<uint32_t>(bytes));
  }
}

void load_parameter(Instruction& in, uint64_t number, uint64_t offset, Type type) {
  Builder& builder = in.builder();
  const uint32_t size = builder.code().parameter_sizes[number];
  if (offset >= size || offset % type.bytes() != 0 || offset + type.bytes() > size) {
    throw Violation("out-of-bounds or misaligned read of parameter {}", number);
  }
  Value value = builder.preset(Preset::parameter, number, type.is_wide() || offset != 0);
  if (offset != 0) value = piece(builder, value, 8, static_cast<int>(offset));
  in.write(0, extend(builder, value, type), type);
}

void decode_load(Instruction& in) {
  const Space space = take_space(in);
  const Type type = take_stored_type(in);
  in.take("nc");
  if (const ptx::Operand& base = address_base(in, 1); base.kind == ptx::Operand::name) {
    const Symbol symbol = in.symbol(base);
    if (symbol.kind == Symbol::kernel_parameter) {
      return load_parameter(in, symbol.address, base.bits, type);
    }
  }
  const std::span<const ptx::Operand> destinations = take_elements(in, 0);
  note_access(in, space, type.bytes() * destinations.size());
  const std::vector<Value> loaded =
      in.builder().emit({.execute = load_or_store(Access::load, type, destinations.size()),
                         .result_count = static_cast<uint8_t>(destinations.size()),
                         .wide_results = type.is_wide(),
                         .space = space},
                        {{read_address(in, 1, space)}});
  for (size_t i = 0; i < loaded.size(); ++i) {
    const Value value = type.is_signed() ? extend(in.builder(), loaded[i], type) : loaded[i];
    in.write(destinations[i], value, type);
  }
}

void decode_store(Instruction& in) {
  const Space space = take_space(in);
  const Type type = take_stored_type(in);
  const std::span<const ptx::Operand> elements = take_elements(in, 1);
  note_access(in, space, type.bytes() * elements.size());
  std::vector<Value> sources = {read_address(in, 0, space)};
  for (const ptx::Operand& element : elements) sources.push_back(in.read(element, type));
  in.builder().emit(
      {.execute = load_or_store(Access::store, type, elements.size()), .space = space}, sources);
}

void decode_atomic(Instruction& in) {
  const Space space = take_space(in);
  const Type type = take_stored_type(in);
  note_access(in, space, type.bytes());
  in.builder().code().has_global_atomics |= space != Space::shared;

  const size_t first = in.opcode() == "atom" ? 1 : 0;
  const Value address = read_address(in, first, space);
  const Value operand = in.read(first + 1, type);
  const Value replacement = in.has("cas") ? in.read(first + 2, type) : operand;
  const Step step{.execute = take_atomic_update(in, type, space),
                  .result_count = 1,
                  .wide_results = type.is_wide(),
                  .space = space};
  const Value old_value = in.builder().emit(step, {{address, operand, replacement}})[0];
  if (in.opcode() == "atom") in.write(0, old_value);
}

}  // namespace

bool decode_memory_access(Instruction& in) {
  if (in.opcode() == "ld") {
    decode_load(in);
  } else if (in.opcode() == "st") {
    decode_store(in);
  } else if (in.opcode() == "atom" || in.opcode() == "red") {
    decode_atomic(in);
  } else {
    return false;
  }
  take_hints(in);
  return true;
}

}  // namespace graphc::emulator

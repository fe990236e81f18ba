// ld, st, atom and red.
#include <span>
#include <vector>

#include "emulator/execute/address_spaces.h"
#include "emulator/instructions/addressing.h"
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

void load_parameter(Instruction& in, uint64_t number, uint64_t offset, Type type) {
  Builder& builder = in.builder();
  ++builder.work().moves;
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
  if (space == Space::global) ++in.builder().work().global_loads;
  const std::span<const ptx::Operand> destinations = take_elements(in, 0);
  const Value address =
      read_address(in, 1, space, Access::load, type.bytes() * destinations.size());
  const std::vector<Value> loaded =
      in.builder().emit({.execute = load_or_store(Access::load, type, destinations.size()),
                         .result_count = static_cast<uint8_t>(destinations.size()),
                         .wide_results = type.is_wide(),
                         .space = space},
                        {{address}});
  for (size_t i = 0; i < loaded.size(); ++i) {
    const Value value = type.is_signed() ? extend(in.builder(), loaded[i], type) : loaded[i];
    in.write(destinations[i], value, type);
  }
}

void decode_store(Instruction& in) {
  const Space space = take_space(in);
  const Type type = take_stored_type(in);
  const std::span<const ptx::Operand> elements = take_elements(in, 1);
  std::vector<Value> sources = {
      read_address(in, 0, space, Access::store, type.bytes() * elements.size())};
  for (const ptx::Operand& element : elements) sources.push_back(in.read(element, type));
  in.builder().emit(
      {.execute = load_or_store(Access::store, type, elements.size()), .space = space}, sources);
}

void decode_atomic(Instruction& in) {
  const Space space = take_space(in);
  const Type type = take_stored_type(in);
  in.builder().code().has_global_atomics |= space != Space::shared;

  const size_t first = in.opcode() == "atom" ? 1 : 0;
  const Value address = read_address(in, first, space, Access::atomic_store, type.bytes());
  const Value operand = in.read(first + 1, type);
  const Value replacement = in.has("cas") ? in.read(first + 2, type) : operand;
  const Step step{.execute = take_atomic_update(in, type, space),
                  .result_count = 1,
                  .wide_results = type.is_wide(),
                  .space = space};
  const Value old_value = in.builder().emit(step, {{address, operand, replacement}})[0];
  if (in.opcode() == "atom") in.write(0, old_value);
}

/// No cache is modelled, so any bits will do. ptxas makes the policy a constant.
void decode_cache_policy(Instruction& in) {
  in.take_required({"fractional"});
  in.take_required(
      {"L2::evict_first", "L2::evict_normal", "L2::evict_last", "L2::evict_unchanged"});
  in.take_required({"b64"});
  if (in.operand_count() > 1) in.read(1, f32);
  in.write(0, in.constant(0, true));
  ++in.builder().work().moves;
}

}  // namespace

bool decode_memory_access(Instruction& in) {
  if (in.opcode() == "createpolicy") {
    decode_cache_policy(in);
  } else if (in.opcode() == "ld") {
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

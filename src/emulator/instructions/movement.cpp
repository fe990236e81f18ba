// mov, selp and cvta.
#include <functional>

#include "emulator/addresses.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

Type piece_type(Instruction& in, Type whole, const ptx::Operand& list) {
  const auto count = static_cast<int>(list.elements.size());
  if ((count != 2 && count != 4) || whole.bits / count < 8) in.refuse();
  return {Type::untyped, whole.bits / count};
}

void unpack(Instruction& in, Type type) {
  const ptx::Operand& pieces = in.operand(0);
  const int bits = piece_type(in, type, pieces).bits;
  const Value whole = in.read(1, type);
  int index = 0;
  for (const ptx::Operand& destination : pieces.elements) {
    in.write(destination, piece(in.builder(), whole, bits, index++));
  }
}

Value pack(Instruction& in, Type type) {
  const std::vector<ptx::Operand>& pieces = in.operand(1).elements;
  const Type each = piece_type(in, type, in.operand(1));
  const auto pair_from = [&](size_t first) {
    const Value low = in.read(pieces[first], each);
    return join(in.builder(), low, in.read(pieces[first + 1], each), each.bits);
  };
  const Value low = pair_from(0);
  return pieces.size() == 2 ? low : join(in.builder(), low, pair_from(2), 2 * each.bits);
}

void move(Instruction& in) {
  const Type type = in.take_type();
  if (in.operand(1).kind != ptx::Operand::list || type.is_wide()) ++in.builder().work().moves;
  if (in.operand(0).kind == ptx::Operand::list) return unpack(in, type);
  in.write(0, in.operand(1).kind == ptx::Operand::list ? pack(in, type) : in.read(1, type));
}

void select_by_predicate(Instruction& in) {
  const Type type = in.take_type();
  const Value if_true = in.read(1, type);
  const Value if_false = in.read(2, type);
  in.write(0, select(in.builder(), in.read(3, pred), if_true, if_false));
}

void convert_address(Instruction& in) {
  ++in.builder().work().moves;
  const bool from_generic = in.take("to");
  const std::string_view space = in.take_required({"global", "const", "shared", "local"});
  in.take_required({"u64"});
  const Value address = in.read(1, b64);
  if (space == "global" || space == "const") return in.write(0, address);
  const uint64_t window = space == "shared" ? shared_window : local_window;
  in.write(0, in.apply(on_type<2, uint64_t>(std::plus()),
                       {address, in.constant(from_generic ? -window : window, true)}));
}

}  // namespace

bool decode_movement(Instruction& in) {
  if (in.opcode() == "mov") {
    move(in);
  } else if (in.opcode() == "selp") {
    select_by_predicate(in);
  } else if (in.opcode() == "cvta") {
    convert_address(in);
  } else {
    return false;
  }
  return true;
}

}  // namespace graphc::emulator

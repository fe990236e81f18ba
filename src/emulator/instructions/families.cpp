#include "emulator/instructions/families.h"

namespace graphc::emulator {

void decode_by_family(Instruction& in) {
  if (decode_movement(in) || decode_memory_access(in) || decode_conversion(in) ||
      decode_comparison(in) || decode_collective(in) || decode_async_copy(in) ||
      decode_matrix(in)) {
    return;
  }
  const Type type = in.take_type();
  const bool known = type.is_float()
                         ? decode_float_arithmetic(in, type)
                         : decode_integer_arithmetic(in, type) || decode_bitwise(in, type);
  if (!known) in.refuse();
}

}  // namespace graphc::emulator

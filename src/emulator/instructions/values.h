#pragma once

#include <functional>
#include <span>

#include "emulator/decode/instruction.h"

// Changes of representation that several families of instructions share.
namespace graphc::emulator {

/// Moves a value into a row of the given width, truncating or extending it.
Value resize(Builder& builder, Value value, bool wide, bool is_signed);
/// Fills the bits above an 8-bit or 16-bit integer by its sign. Other values pass unchanged.
Value extend(Builder& builder, Value value, Type type);
/// Reads an integer operand and extends it.
Value read_integer(Instruction& in, size_t index, Type type);

Value logical_not(Builder& builder, Value predicate);
Value select(Builder& builder, Value predicate, Value if_true, Value if_false);

/// Piece number `index` of `whole`, counting pieces of `bits` from the low end. Not extended.
Value piece(Builder& builder, Value whole, int bits, int index);
/// Puts two pieces of `bits` side by side.
Value join(Builder& builder, Value low, Value high, int bits);

/// Reads operands 1 to `count`, and writes operand 0 with what `compute` makes of them.
/// For a packed type it is called for each of the two elements.
void map_elements(Instruction& in, Type type, size_t count,
                  const std::function<Value(std::span<Value>)>& compute);

}  // namespace graphc::emulator

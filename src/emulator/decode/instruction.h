#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/decode/builder.h"
#include "emulator/decode/names.h"
#include "emulator/ptx/syntax.h"
#include "emulator/violation.h"

namespace graphc::emulator {

/// One PTX instruction while it is decoded. Its decoder takes the modifiers and operands that it
/// understands, and check_all_taken() refuses the instruction if any are left.
/// Everything here throws Violation for what does not fit.
class Instruction {
public:
  Instruction(const ptx::Statement& statement, Names& names, Builder& builder);

  std::string_view opcode() const { return opcode_; }
  Builder& builder() { return builder_; }
  Names& names() { return names_; }

  std::string_view mnemonic() const { return statement_.mnemonic; }
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  /// The first of `choices` that is present; empty if none is.
  std::string_view take_any(std::initializer_list<std::string_view> choices);
  std::string_view take_required(std::initializer_list<std::string_view> choices);
  Type take_type();
  void check_all_taken() const;
  [[noreturn]] void refuse() const;

  size_t operand_count() const { return statement_.operands.size(); }
  const ptx::Operand& operand(size_t index);
  Symbol symbol(const ptx::Operand& operand);

  /// For a type below 32 bits, the bits above it are unspecified.
  Value read(const ptx::Operand& operand, Type type);
  Value read(size_t index, Type type) { return read(operand(index), type); }
  /// A signed or unsigned `type` says how to fill a register that is wider than `value`.
  void write(const ptx::Operand& operand, Value value, Type type = {});
  void write(size_t index, Value value, Type type = {}) { write(operand(index), value, type); }

  Value apply(const Operation& operation, std::initializer_list<Value> sources) {
    return builder_.apply(operation, sources);
  }
  Value constant(uint64_t bits, bool wide = false) { return builder_.constant(bits, wide); }

private:
  Value read_name(const ptx::Operand& operand, Type type);

  const ptx::Statement& statement_;
  Names& names_;
  Builder& builder_;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  size_t operands_taken_ = 0;
};

}  // namespace graphc::emulator

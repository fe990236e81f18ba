#include "emulator/decode/instruction.h"

#include <algorithm>

#include "emulator/instructions/values.h"

namespace graphc::emulator {

Instruction::Instruction(const ptx::Statement& statement, Names& names, Builder& builder)
    : statement_(statement), names_(names), builder_(builder) {
  std::string_view rest = statement.mnemonic;
  opcode_ = rest.substr(0, rest.find('.'));
  rest.remove_prefix(opcode_.size());
  while (!rest.empty()) {
    rest.remove_prefix(1);
    modifiers_.push_back(rest.substr(0, rest.find('.')));
    rest.remove_prefix(modifiers_.back().size());
  }
}

bool Instruction::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool Instruction::take(std::string_view modifier) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::string_view Instruction::take_any(std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (take(choice)) return choice;
  }
  return {};
}

std::string_view Instruction::take_required(std::initializer_list<std::string_view> choices) {
  const std::string_view choice = take_any(choices);
  if (choice.empty()) refuse();
  return choice;
}

Type Instruction::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = parse_type(modifier)) {
      take(modifier);
      return *type;
    }
  }
  refuse();
}

void Instruction::check_all_taken() const {
  if (!modifiers_.empty()) {
    throw Violation("unknown modifier '.{}' in '{}'", modifiers_.front(), statement_.mnemonic);
  }
  if (operands_taken_ < operand_count()) throw Violation("too many operands");
}

void Instruction::refuse() const {
  throw Violation("unknown instruction '{}'", statement_.mnemonic);
}

const ptx::Operand& Instruction::operand(size_t index) {
  if (index >= operand_count()) throw Violation("too few operands");
  operands_taken_ = std::max(operands_taken_, index + 1);
  return statement_.operands[index];
}

Symbol Instruction::symbol(const ptx::Operand& operand) {
  if (operand.kind != ptx::Operand::name) throw Violation("expected a name as an operand");
  return names_.find(operand.text, statement_.scope);
}

Value Instruction::read(const ptx::Operand& operand, Type type) {
  switch (operand.kind) {
    case ptx::Operand::name: return read_name(operand, type);
    case ptx::Operand::address:
    case ptx::Operand::list: throw Violation("expected a single value as an operand");
    default: return constant(literal_bits(operand, type), type.is_wide());
  }
}

Value Instruction::read_name(const ptx::Operand& operand, Type type) {
  const Symbol named = symbol(operand);
  if (named.kind == Symbol::kernel_parameter) {
    throw Violation("taking the address of a kernel parameter is not supported");
  }
  if (named.kind == Symbol::variable) return constant(named.address + operand.bits, type.is_wide());
  if (operand.bits != 0) throw Violation("a register has an offset outside an address");
  if (type.is_wide() && !named.value.wide) throw Violation("{} is too narrow", operand.text);
  if (operand.negated) return logical_not(builder_, named.value);
  return resize(builder_, named.value, type.is_wide(), false);
}

void Instruction::write(const ptx::Operand& operand, Value value, Type type) {
  if (operand.text == "_") return;
  const Symbol named = symbol(operand);
  if (named.kind != Symbol::reg) throw Violation("{} cannot be written", operand.text);
  if (named.value.wide) value = resize(builder_, value, true, type.is_signed());
  builder_.assign(named.value, value);
}

}  // namespace graphc::emulator

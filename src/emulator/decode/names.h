#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulator/decode/builder.h"
#include "emulator/ptx/syntax.h"

namespace graphc::emulator {

/// What a name in an operand stands for.
struct Symbol {
  enum Kind { reg, special_register, variable, kernel_parameter };

  Kind kind = reg;
  Value value;                   ///< Of a register of either kind.
  Space space = Space::generic;  ///< Of a variable.
  uint64_t address = 0;          ///< A variable's within its space, or a parameter's number.
  bool is_predicate = false;
};

/// The names in sight of one function, or of one inlined copy of it.
/// A register or a variable is given its place when it is first mentioned.
class Names {
public:
  /// The module's own names.
  Names(Builder& builder, const ptx::Module& module);
  Names(Names& module, const ptx::Function& function);

  /// Gives a parameter or a result of the function its meaning.
  void bind(std::string_view name, const Symbol& symbol);

  // These throw Violation for a name that is not declared.
  Symbol find(std::string_view name, size_t scope);
  BlockId label(std::string_view name, size_t scope) const;
  const std::vector<ptx::Operand>& branch_targets(std::string_view name, size_t scope) const;

  /// The carry flag of extended-precision arithmetic.
  Value carry();

private:
  struct Scope {
    std::optional<size_t> parent;
    const std::vector<ptx::Declaration>* declarations = nullptr;
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, BlockId> labels;
  };

  std::optional<Symbol> find_in(Scope& scope, std::string_view name);
  Symbol create(const ptx::Declaration& declaration);
  Symbol special_register(std::string_view name);

  Builder& builder_;
  Names* module_ = nullptr;
  std::vector<Scope> scopes_;
  std::optional<Value> carry_;
};

/// The bits of a literal when it is used as a `type`.
uint64_t literal_bits(const ptx::Operand& literal, Type type);

}  // namespace graphc::emulator

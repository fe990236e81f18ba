#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/legacy/op_translation.h"
#include "frontend/legacy/variables.h"

namespace graphc::legacy {

/// Turns blocks of ops on named variables into SSA. Control flow is in control_flow.cpp.
class BlockTranslator {
public:
  explicit BlockTranslator(const LegacyProgram& program)
      : blocks_(program.blocks), variables_(program.blocks) {
    builder_.set_release(program.release);
  }

  Program translate_program();

private:
  /// The block being read, and the block being written.
  struct Scope {
    int index;
    OpBlock& out;
  };
  /// A result of an `if`, by the variable that holds it at the end of each arm.
  struct BranchResult {
    std::string_view if_true;
    std::string_view if_false;
  };

  void declare_parameters();
  void declare_inputs();
  ValueId declare_input(std::string_view name, const Variable& variable);
  void record_updates();

  void translate_block(Scope scope);
  /// Translates the first of `ops`, and returns how many it took.
  size_t translate_next(std::span<const LegacyOp> ops, Scope scope);
  void translate_fetch(const LegacyOp& op, Scope scope);
  void translate_by_rule(const LegacyOp& op, Scope scope);
  void leave_out(const LegacyOp& op, std::string reason, int32_t source, Scope scope);

  size_t translate_conditional(std::span<const LegacyOp> ops, Scope scope);
  std::vector<BranchResult> branch_results(const LegacyOp& if_true, const LegacyOp* if_false,
                                           Scope scope) const;
  OpBlock translate_arm(const LegacyOp* owner, const std::vector<std::string_view>& yielded,
                        int32_t source, Scope scope);
  void translate_select(const LegacyOp& op, Scope scope);
  void translate_while(const LegacyOp& op, Scope scope);
  bool matters_later(std::string_view name, Scope scope) const;

  int32_t add_source(const LegacyOp& op, std::string_view pir_name);
  ValueType declared_type(std::string_view name, Scope scope) const;
  /// The variable's value. Throws InputError if it is a tensor that nothing has written.
  ValueId read(std::string_view name, Scope scope);
  /// The value of a slot that must hold one tensor.
  ValueId read_slot(const LegacyOp& op, std::string_view slot, Scope scope);
  void write(std::string_view name, ValueId value);

  const std::vector<LegacyBlock>& blocks_;
  VariableIndex variables_;
  ProgramBuilder builder_{ProgramFormat::program_desc};
  Bindings bindings_;
  std::unordered_map<std::string_view, ValueId> inputs_;
  std::vector<NamedValue> parameters_;
  bool has_feeds_ = false;
  /// The op that a message is about.
  const LegacyOp* current_op_ = nullptr;
  int current_block_ = 0;
};

}  // namespace graphc::legacy

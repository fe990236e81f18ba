#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ops/op_table.h"
#include "program/program.h"

namespace graphc {

/// What one look over the whole program tells, before any op is lowered.
struct ProgramFacts {
  // For each value.
  std::vector<bool> is_used;
  std::vector<bool> is_operand;  ///< Of some op or block, as against an output of the program.
  /// It only passes between the ops that one legacy op was translated to.
  std::vector<bool> is_internal;

  // For each source op.
  std::vector<bool> is_control_flow;
  /// It was translated to a library op and the plumbing around it, which no filter takes apart.
  std::vector<bool> wraps_library_op;

  /// The names of the ops whose gradient op is in the program too.
  std::set<std::string, std::less<>> differentiated;

  /// For each value of the kind `list`, the first of those that may hold the same elements.
  std::map<ValueId, ValueId> list_families;

  bool uses_a_result(const Op& op) const;
};

ProgramFacts find_facts(const Program& program, const OpTable& table);

/// The values of enclosing blocks that the blocks of `op` use.
std::set<ValueId> free_values(const Op& op);

/// `add` for `add_`.
std::string_view without_in_place_mark(std::string_view name);
/// `add` for `add_grad` and `add_grad_`; empty if it is no gradient op.
std::string_view forward_name(std::string_view name);

}  // namespace graphc

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.h"

namespace graphc::legacy {

/// A named operand or result of an op, such as "X" or "Out". Never without variables.
struct Slot {
  std::string name;
  std::vector<std::string> variables;  ///< An omitted one is the empty string.
};

struct LegacyOp {
  std::string type;
  /// An attribute that names variables in place of a constant is here too, under its own name.
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  /// Without those that cannot change a result.
  Attributes attributes;
  /// An attribute whose value is of a kind that Attribute cannot hold.
  std::string unreadable_attribute;
  std::string layer_path;
  std::optional<int> sub_block;
};

struct Variable {
  std::string name;
  ValueType type;  ///< Never exact.
  bool is_weight = false;
  bool is_declared_input = false;
};

struct LegacyBlock {
  std::vector<Variable> variables;
  std::vector<LegacyOp> ops;
  int parent = -1;  ///< The block of the op that owns this one.
};

struct LegacyProgram {
  /// As the file has them. They form a tree below block 0, within the limit on nesting.
  std::vector<LegacyBlock> blocks;
  Release release;
};

/// Throws InputError.
LegacyProgram decode_program_desc(std::string_view bytes);

/// Null if the op has no such slot.
const Slot* find_slot(const std::vector<Slot>& slots, std::string_view name);

}  // namespace graphc::legacy

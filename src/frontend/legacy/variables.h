#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontend/legacy/program_desc.h"

namespace graphc::legacy {

/// Facts about a program's variables that need a look at all of it.
class VariableIndex {
public:
  explicit VariableIndex(const std::vector<LegacyBlock>& blocks);

  /// The declaration that `block` sees, its own or an ancestor's; null if there is none.
  const Variable* find(int block, std::string_view name) const;
  /// Whether any op computes with the variable. To be listed by a control-flow op is not enough.
  bool is_read(std::string_view name) const { return read_.contains(name); }
  bool is_written(std::string_view name) const { return written_.contains(name); }

  /// The variables outside the block of `owner` that it changes, in the order of their first write.
  std::vector<std::string_view> changed_by(const LegacyOp& owner) const;

  /// If `name` is the true side of a two-way `select_input`, the false side; otherwise empty.
  std::string_view false_side_of(std::string_view name) const;

private:
  void note_uses(const LegacyOp& op);

  const std::vector<LegacyBlock>& blocks_;
  std::vector<std::unordered_map<std::string_view, const Variable*>> declared_;
  std::unordered_set<std::string_view> read_;
  std::unordered_set<std::string_view> written_;
  std::unordered_map<std::string_view, std::string_view> false_sides_;
};

/// Whether the op assigns a variable to itself, as loops from dynamic graphs do with constants.
bool is_self_assignment(const LegacyOp& op);

/// The value that each variable holds now. A name may be written again, and a block's writes are
/// taken back when it ends.
class Bindings {
public:
  /// `no_value` if the variable holds nothing.
  ValueId find(std::string_view name) const;
  bool was_set(std::string_view name) const { return values_.contains(name); }
  void set(std::string_view name, ValueId value);

  size_t checkpoint() const { return history_.size(); }
  void roll_back(size_t checkpoint);

private:
  struct Change {
    std::string_view name;
    std::optional<ValueId> earlier;
  };

  std::unordered_map<std::string_view, ValueId> values_;
  std::vector<Change> history_;
};

}  // namespace graphc::legacy

#pragma once

#include <map>
#include <vector>

#include "ops/op_context.h"

namespace graphc {

/// What each value of the program holds at the current point.
///
/// A tensor lives in a cell. Tuples and the results of in-place ops share cells with their
/// operands, so a write through one name shows through all.
class Environment {
public:
  using CellId = int32_t;
  using Cells = std::vector<CellId>;

  explicit Environment(size_t value_count) : cells_(value_count), cells_of_(value_count) {}

  /// Gives `value` cells of its own. A value that is defined again gets the same ones.
  void define(ValueId value, const Tensors& tensors);
  void alias(ValueId value, Cells cells);
  const Cells& cells_of(ValueId value) const { return cells_of_[value]; }

  /// Nothing for no_value.
  Tensors tensors_of(ValueId value) const;
  /// Throws InputError unless `value` is one tensor.
  Value tensor_of(ValueId value) const;
  Value contents(CellId cell) const { return cells_[cell].contents; }
  void write(CellId cell, Value contents);

  /// The state at the start of a block or an op.
  struct Mark {
    size_t writes = 0;
    int64_t definitions = 0;
  };
  Mark mark() const { return {log_.size(), definitions_}; }
  /// Undoes the writes since `mark`. Returns what they had left in the cells defined before it.
  std::map<CellId, Value> undo(const Mark& mark);

private:
  struct Cell {
    Value contents;
    int64_t defined_at = 0;
  };
  struct Write {
    CellId cell = 0;
    Value previous;
  };

  CellId own_cell(ValueId value, size_t element);

  std::vector<Cell> cells_;
  std::vector<Cells> cells_of_;
  std::map<std::pair<ValueId, size_t>, CellId> element_cells_;
  std::vector<Write> log_;
  int64_t definitions_ = 0;
};

}  // namespace graphc

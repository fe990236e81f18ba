#include "ops/lowering/environment.h"

#include "support/error.h"

namespace graphc {

Environment::CellId Environment::own_cell(ValueId value, size_t element) {
  if (element == 0) return value;
  const auto [entry, is_new] =
      element_cells_.try_emplace({value, element}, static_cast<CellId>(cells_.size()));
  if (is_new) cells_.emplace_back();
  return entry->second;
}

void Environment::define(ValueId value, const Tensors& tensors) {
  if (value == no_value) return;
  cells_of_[value].clear();
  for (size_t element = 0; element < tensors.size(); ++element) {
    const CellId cell = own_cell(value, element);
    cells_[cell] = {tensors[element], definitions_++};
    cells_of_[value].push_back(cell);
  }
}

void Environment::alias(ValueId value, Cells cells) {
  if (value != no_value) cells_of_[value] = std::move(cells);
}

Tensors Environment::tensors_of(ValueId value) const {
  Tensors tensors;
  if (value == no_value) return tensors;
  for (const CellId cell : cells_of_[value]) tensors.push_back(cells_[cell].contents);
  return tensors;
}

Value Environment::tensor_of(ValueId value) const {
  if (value == no_value || cells_of_[value].size() != 1) {
    throw InputError("a value that must be one tensor is a tuple or is absent");
  }
  return contents(cells_of_[value][0]);
}

void Environment::write(CellId cell, Value contents) {
  if (cells_[cell].contents == contents) return;
  log_.push_back({cell, cells_[cell].contents});
  cells_[cell].contents = contents;
}

std::map<Environment::CellId, Value> Environment::undo(const Mark& mark) {
  std::map<CellId, Value> written;
  for (; log_.size() > mark.writes; log_.pop_back()) {
    Cell& cell = cells_[log_.back().cell];
    if (cell.defined_at < mark.definitions) written.try_emplace(log_.back().cell, cell.contents);
    cell.contents = log_.back().previous;
  }
  return written;
}

}  // namespace graphc

#include "ops/op_table.h"

#include "support/error.h"

namespace graphc {

std::string_view op_class_name(OpClass op_class) {
  switch (op_class) {
    case OpClass::fusible: return "fusible";
    case OpClass::library: return "library";
    case OpClass::host: return "host";
  }
  throw InternalError("unknown op class");
}

void OpTable::add(std::string name, Lowering lower, std::vector<InPlaceWrite> writes) {
  add(std::move(name), OpClass::fusible, std::move(lower), std::move(writes));
}

void OpTable::add(std::string name, OpClass op_class, Lowering lower,
                  std::vector<InPlaceWrite> writes) {
  if (rows_.contains(name)) throw InternalError("op '{}' has two rows", name);
  OpRow row{name, op_class, std::move(writes), std::move(lower)};
  rows_.emplace(std::move(name), std::move(row));
}

const OpRow* OpTable::find(std::string_view name) const {
  auto row = rows_.find(name);
  if (row == rows_.end() && name.ends_with('_')) row = rows_.find(name.substr(0, name.size() - 1));
  return row == rows_.end() ? nullptr : &row->second;
}

}  // namespace graphc

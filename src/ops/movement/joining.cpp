#include <algorithm>

#include "ops/movement/axes.h"
#include "ops/movement/families.h"

namespace graphc::movement {
namespace {

Tensors parts_to_join(const OpContext& op) {
  Tensors parts = op.tensors(0);
  if (parts.empty()) throw InputError("there are no tensors to join");
  return parts;
}

void lower_concat(OpContext& op) { op.set(concat(parts_to_join(op), op.integer(1, "axis", 0))); }

void lower_stack(OpContext& op) {
  op.set(stack(parts_to_join(op), op.attributes().integer("axis", 0)));
}

Tensors split_into(Value x, int64_t axis, const std::vector<Dim>& sections) {
  Tensors parts;
  Dim start = 0;
  for (const Dim& section : sections) {
    parts.push_back(slice(x, axis, start, section));
    start = start + section;
  }
  x.builder().require_equal(start, x.dim(axis));
  return parts;
}

void lower_split(OpContext& op) {
  const Value x = op.tensor(0);
  const int64_t axis = op.integer(2, "axis", 0);
  std::vector<Dim> sections = op.dims(1, "sections");
  const auto inferred = std::find(sections.begin(), sections.end(), Dim(-1));
  if (inferred != sections.end()) {
    *inferred = 0;
    Dim rest = x.dim(axis);
    for (const Dim& section : sections) rest = rest - section;
    *inferred = rest;
  }
  op.set(0, split_into(x, axis, sections));
}

void lower_split_with_num(OpContext& op) {
  const Value x = op.tensor(0);
  const int64_t axis = op.integer(1, "axis", 0);
  const int64_t count = positive_attribute(op, "num");
  require_count(op.declared(0).elements.size(), count, "results");
  const Dim section = divide_evenly(op.builder(), x.dim(axis), count);
  op.set(0, split_into(x, axis, std::vector<Dim>(count, section)));
}

void lower_unstack(OpContext& op) {
  const Value x = op.tensor(0);
  const int64_t axis = op.attributes().integer("axis", 0);
  const int64_t count = std::ssize(op.declared(0).elements);
  op.builder().require_equal(x.dim(axis), count);
  Tensors layers;
  for (int64_t layer = 0; layer < count; ++layer) layers.push_back(pick(x, axis, layer));
  op.set(0, layers);
}

}  // namespace

void add_joining_ops(OpTable& table) {
  table.add("concat", lower_concat);
  table.add("stack", lower_stack);
  table.add("split", lower_split);
  table.add("split_with_num", lower_split_with_num);
  table.add("unstack", lower_unstack);
  table.add("unbind", lower_unstack);
}

}  // namespace graphc::movement

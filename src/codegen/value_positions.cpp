// The part of ValueWriter that maps a position in a result to one in an operand.

#include <utility>

#include "codegen/value_writer.h"
#include "kernel/faults.h"
#include "kernel/index_map.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Each movement repeats its position once for each axis, so a chain of them would grow without
/// bound. A position with more atoms than this gets a name.
constexpr int64_t longest_position = 200;

Dim transposed_position(const Node& transpose, const Shape& source, const Dim& position) {
  const std::vector<Dim> source_strides = contiguous_strides(source);
  std::vector<Dim> strides;
  for (const int64_t axis : transpose.ints) strides.push_back(source_strides[axis]);
  return strided_position(position, transpose.shape, strides);
}

bool is_checked_against(const Function& function, NodeId indices, const Dim& extent) {
  const Node* node = &function.nodes[indices];
  while (node->prim == Prim::reshape || node->prim == Prim::broadcast) {
    node = &function.nodes[node->operands[0]];
  }
  return node->prim == Prim::check_index && extent_checked_by(*node, function.nodes) == extent;
}

}  // namespace

Dim ValueWriter::shortened(NodeId id, const Dim& position) {
  if (position.complexity() <= longest_position) return position;
  return writer_.define_variable("position", writer_.index(position),
                                 element_count(node(id).shape));
}

Dim ValueWriter::source_position(NodeId id, const Dim& long_position) {
  const Node& result = node(id);
  const Dim position = shortened(id, long_position);
  const Shape& source = node(result.operands[0]).shape;
  switch (result.prim) {
    case Prim::broadcast: return broadcast_position(result, position);
    case Prim::transpose: return transposed_position(result, source, position);
    case Prim::slice: return slice_position(result, position);
    case Prim::window: return window_position(result, position);
    case Prim::gather: return gather_position(result, position);
    default: throw InternalError("{} does not read one position", prim_name(result.prim));
  }
}

Dim ValueWriter::broadcast_position(const Node& broadcast, const Dim& position) {
  if (source_ != nullptr) {
    if (const auto named = source_->source_of_broadcast(broadcast, position)) return *named;
  }
  const Shape& source = node(broadcast.operands[0]).shape;
  std::vector<Dim> strides = contiguous_strides(source);
  Dim undecided;
  for (size_t axis = 0; axis < source.size(); ++axis) {
    if (source[axis] == broadcast.shape[axis]) continue;
    if (source[axis] != 1) {
      const Expr index = writer_.index(coordinate(position, broadcast.shape, axis));
      const Expr chosen = select(equal(writer_.index(source[axis]), 1), 0, index);
      undecided =
          undecided + strides[axis] * writer_.define_variable("along", chosen, source[axis]);
    }
    strides[axis] = 0;
  }
  return undecided + strided_position(position, broadcast.shape, strides);
}

Dim ValueWriter::window_position(const Node& window, const Dim& position) {
  const Shape& source = node(window.operands[0]).shape;
  const auto axis = static_cast<size_t>(window.ints[0]);
  std::vector<Dim> strides = contiguous_strides(source);
  const Dim stride = strides[axis];
  if (source[axis].is_constant()) {
    strides[axis] = stride * window.ints[1];
    strides.push_back(stride * window.ints[2]);
    return strided_position(position, window.shape, strides);
  }
  // A key does not say that its windows fit, and without that every later movement would divide.
  const Dim along = coordinate(position, window.shape, axis) * window.ints[1] +
                    coordinate(position, window.shape, source.size()) * window.ints[2];
  strides[axis] = 0;
  strides.emplace_back(0);
  return stride * writer_.known_below(along, source[axis]) +
         strided_position(position, window.shape, strides);
}

Dim ValueWriter::slice_position(const Node& slice, const Dim& position) {
  const Shape& source = node(slice.operands[0]).shape;
  std::vector<Dim> strides = contiguous_strides(source);
  Dim offset;
  for (size_t axis = 0; axis < source.size(); ++axis) {
    const Dim& start = slice.dims[axis];
    if (provably_at_least(start, 0) && slice.ints[axis] > 1 && !source[axis].is_constant()) {
      const Dim index = start + coordinate(position, slice.shape, axis) * slice.ints[axis];
      offset = offset + std::exchange(strides[axis], 0) * writer_.known_below(index, source[axis]);
      continue;
    }
    if (provably_at_least(start, 0)) {
      offset = offset + start * strides[axis];
      strides[axis] = strides[axis] * slice.ints[axis];
      continue;
    }
    // A variable carries the range that the start alone does not show.
    const Dim index = start + coordinate(position, slice.shape, axis) * slice.ints[axis];
    offset = offset +
             strides[axis] * writer_.define_variable("along", writer_.index(index), source[axis]);
    strides[axis] = 0;
  }
  return offset + strided_position(position, slice.shape, strides);
}

Dim ValueWriter::gather_position(const Node& gather, const Dim& position) {
  const Shape& table = node(gather.operands[0]).shape;
  const std::vector<Dim> table_strides = contiguous_strides(table);
  std::vector<Dim> strides(gather.shape.size());
  Dim offset;
  size_t next_operand = 1;
  for (size_t axis = 0; axis < table.size(); ++axis) {
    if (gather.ints[axis] >= 0) {
      strides[gather.ints[axis]] = strides[gather.ints[axis]] + table_strides[axis];
      continue;
    }
    const NodeId indices = gather.operands[next_operand++];
    Expr clamped = value(indices, position);
    if (!is_checked_against(function_, indices, table[axis])) {
      const Expr last = writer_.index(table[axis] - 1);
      clamped =
          select(clamped < 0, 0, select(clamped < ir::cast(ir::Type::i64, last), clamped, last));
    }
    offset = offset + table_strides[axis] * writer_.define_variable("picked", clamped, table[axis]);
  }
  return offset + strided_position(position, gather.shape, strides);
}

ValueWriter::Within ValueWriter::shift(const Dim& index, const Dim& start, const Dim& extent,
                                       int64_t step) {
  // Where the range holds whole vectors, one test serves all the lanes.
  const int lanes = writer_.scope().lanes;
  const std::optional<Dim> vector = step == 1 ? vector_start(index - start) : std::nullopt;
  const std::optional<Dim> vectors = vector ? exact_quotient(extent, lanes) : std::nullopt;
  const Dim limit = vectors ? *vectors : extent;

  // An index before the start wraps around to a huge number, and so fails the test too.
  Expr name =
      writer_.define("within", writer_.index_type(),
                     writer_.index(vectors ? *exact_quotient(*vector, lanes) : index - start));
  Expr test;
  if (step > 1) {
    const Expr distance = name;
    const Expr stride = writer_.index(step);
    name = writer_.define("within", distance / stride);
    test = equal(distance % stride, 0);
  }
  test = both(test, name < writer_.index(limit));
  const Dim shifted = writer_.variable(name, limit);
  return {vectors ? shifted * lanes + writer_.lane(lanes) : shifted, test};
}

std::vector<ValueWriter::Within> ValueWriter::within_parts(const Node& concat,
                                                           const Dim& position) {
  const auto axis = static_cast<size_t>(concat.ints[0]);
  const Dim index = coordinate(position, concat.shape, axis);
  std::vector<Within> parts;
  Dim start;
  for (const NodeId operand : concat.operands) {
    const Shape& shape = node(operand).shape;
    const Within part = shift(index, start, shape[axis]);
    std::vector<Dim> strides = contiguous_strides(shape);
    const Dim along = std::exchange(strides[axis], 0) * part.position;
    parts.push_back({along + strided_position(position, concat.shape, strides), part.test});
    start = start + shape[axis];
  }
  return parts;
}

ValueWriter::Within ValueWriter::within_patch(const Node& insert, const Dim& position) {
  const Shape& patch = node(insert.operands[1]).shape;
  std::vector<Dim> strides = contiguous_strides(patch);
  Within all;
  for (size_t axis = 0; axis < patch.size(); ++axis) {
    if (patch[axis] == insert.shape[axis]) continue;
    const Within along = shift(coordinate(position, insert.shape, axis), insert.dims[axis],
                               patch[axis], insert.ints[axis]);
    all = {all.position + std::exchange(strides[axis], 0) * along.position,
           both(all.test, along.test)};
  }
  return {all.position + strided_position(position, insert.shape, strides), all.test};
}

}  // namespace graphc

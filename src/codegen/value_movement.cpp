// The part of ValueWriter that changes positions: movement, and reductions in one thread.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/scalar_code.h"
#include "codegen/value_writer.h"
#include "graph/identity.h"
#include "kernel/index_map.h"
#include "support/text.h"

namespace graphc {
namespace {

/// Longer loops over a window stay loops.
constexpr int64_t longest_unrolled_window = 25;
/// Each movement repeats its position once for each axis, so a chain of them would grow without
/// bound. A position with more atoms than this gets a name.
constexpr int64_t longest_position = 200;

Dim transposed_position(const Node& transpose, const Shape& source, const Dim& position) {
  const std::vector<Dim> source_strides = contiguous_strides(source);
  std::vector<Dim> strides;
  for (const int64_t axis : transpose.ints) strides.push_back(source_strides[axis]);
  return strided_position(position, transpose.shape, strides);
}

Dim window_position(const Node& window, const Shape& source, const Dim& position) {
  std::vector<Dim> strides = contiguous_strides(source);
  const Dim along = strides[window.ints[0]];
  strides[window.ints[0]] = along * window.ints[1];
  strides.push_back(along * window.ints[2]);
  return strided_position(position, window.shape, strides);
}

/// Whether the patch is the result's first elements.
bool pads_at_end(const Node& insert, const Shape& patch) {
  const auto outermost = std::find_if(insert.shape.begin(), insert.shape.end(),
                                      [](const Dim& dim) { return dim != 1; });
  const auto axis = outermost - insert.shape.begin();
  return outermost != insert.shape.end() && insert.dims[axis] == 0 && insert.ints[axis] == 1 &&
         std::equal(outermost + 1, insert.shape.end(), patch.begin() + axis + 1) &&
         std::equal(insert.shape.begin(), outermost, patch.begin());
}

}  // namespace

Code ValueWriter::moved(NodeId id, const Dim& position) {
  const Node& result = node(id);
  if (position.complexity() > longest_position) {
    const Code index = writer_.index(position);
    return moved(id, writer_.define_variable("position", index, element_count(result.shape)));
  }
  const NodeId operand = result.operands[0];
  const Shape& source = node(operand).shape;
  switch (result.prim) {
    case Prim::broadcast: return value(operand, broadcast_position(result, position));
    case Prim::transpose: return value(operand, transposed_position(result, source, position));
    case Prim::slice: return value(operand, slice_position(result, position));
    case Prim::window: return value(operand, window_position(result, source, position));
    case Prim::gather: return value(operand, gather_position(result, position));
    case Prim::concat: return concatenated(id, position);
    default: return inserted(id, position);
  }
}

Dim ValueWriter::broadcast_position(const Node& broadcast, const Dim& position) {
  if (pass_ && position == pass_->position &&
      split_of_broadcast(broadcast, function_.nodes) == *pass_->split) {
    return pass_->row;
  }
  const Shape& source = node(broadcast.operands[0]).shape;
  std::vector<Dim> strides = contiguous_strides(source);
  Dim undecided;
  for (size_t axis = 0; axis < source.size(); ++axis) {
    if (source[axis] == broadcast.shape[axis]) continue;
    if (source[axis] != 1) {
      const Code index = writer_.index(coordinate(position, broadcast.shape, axis));
      const Code chosen{
          fmt::format("{} == 1 ? 0 : {}", writer_.index(source[axis]).text, index.text),
          index.level};
      undecided =
          undecided + strides[axis] * writer_.define_variable("along", chosen, source[axis]);
    }
    strides[axis] = 0;
  }
  return undecided + strided_position(position, broadcast.shape, strides);
}

Dim ValueWriter::slice_position(const Node& slice, const Dim& position) {
  const Shape& source = node(slice.operands[0]).shape;
  std::vector<Dim> strides = contiguous_strides(source);
  Dim offset;
  for (size_t axis = 0; axis < source.size(); ++axis) {
    const Dim& start = slice.dims[axis];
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
    const Code index = value(gather.operands[next_operand++], position);
    const Code clamped{fmt::format("{0} < 0 ? 0 : {0} < (long long)({1}) ? {0} : {1}", index.text,
                                   writer_.index(table[axis] - 1).text),
                       index.level};
    offset = offset + table_strides[axis] * writer_.define_variable("picked", clamped, table[axis]);
  }
  return offset + strided_position(position, gather.shape, strides);
}

ValueWriter::Shifted ValueWriter::shift(const Dim& index, const Dim& start, const Dim& extent,
                                        int64_t step) {
  // Where the range holds whole vectors, one test serves all the lanes.
  const int lanes = writer_.scope().lanes;
  const std::optional<Dim> vector = step == 1 ? vector_start(index - start) : std::nullopt;
  const std::optional<Dim> vectors = vector ? exact_quotient(extent, lanes) : std::nullopt;
  const Dim limit = vectors ? *vectors : extent;

  // An index before the start wraps around to a huge number, and so fails the test too.
  Code name =
      writer_.define("within", writer_.index_type(),
                     writer_.index(vectors ? *exact_quotient(*vector, lanes) : index - start));
  std::string test;
  if (step > 1) {
    const std::string distance = name.text;
    name = writer_.define("within", writer_.index_type(),
                          {fmt::format("{} / {}", distance, step), name.level});
    test = fmt::format("{} % {} == 0 && ", distance, step);
  }
  test += fmt::format("{} < {}", name.text, writer_.index(limit).text);
  const Dim shifted = writer_.variable(name, limit);
  return {vectors ? shifted * lanes + writer_.lane(lanes) : shifted, {test, name.level}};
}

ValueWriter::Slot ValueWriter::declare_slot(NodeId id, const Dim& position, bool lanes_differ,
                                            const Code& initial) {
  const int lanes = writer_.scope().lanes;
  const Level level = lanes > 1 ? writer_.level_of(position) : Level::shared;
  const std::string name = writer_.unique_name(fmt::format("v{}", id));
  const char* type = register_type(node(id).dtype);
  const std::string value = initial.text.empty() ? "" : " = " + initial.text;

  if (level == Level::shared && initial.level == Level::shared) {
    writer_.add(fmt::format("{} {}{};", type, name, value));
    return {{name}};
  }
  if (level != Level::array || lanes_differ || initial.level == Level::lane) {
    writer_.add(fmt::format("{} {}{};", type, name, value), Level::lane);
    return {{name, lanes > 1 ? Level::lane : Level::shared}, true};
  }
  writer_.add(fmt::format("{} {}[{}];", type, name, lanes));
  if (!value.empty()) {
    writer_.add(
        fmt::format("#pragma unroll\nfor (int l = 0; l < {}; ++l) {}[l]{};", lanes, name, value));
  }
  return {{name + "[l]", Level::array}, false, lanes};
}

void ValueWriter::open_for(const Slot& slot, std::string header) {
  if (slot.inside_lanes) {
    writer_.open_in_lane(std::move(header));
  } else {
    writer_.open(std::move(header), slot.lanes);
  }
}

void ValueWriter::assign(const Slot& slot, const std::string& expression) {
  writer_.add(fmt::format("{} = {};", slot.code.text, expression), slot.code.level);
}

Code ValueWriter::concatenated(NodeId id, const Dim& position) {
  const Node& concat = node(id);
  const auto axis = static_cast<size_t>(concat.ints[0]);
  const Dim index = coordinate(position, concat.shape, axis);

  // All tests come first, so that nothing stands between an `if` and its `else`.
  std::vector<Shifted> parts;
  bool lanes_differ = false;
  Dim start;
  for (const NodeId operand : concat.operands) {
    const Dim& extent = node(operand).shape[axis];
    parts.push_back(shift(index, start, extent));
    lanes_differ = lanes_differ || parts.back().test.level != Level::shared;
    start = start + extent;
  }
  const Slot slot = declare_slot(id, position, lanes_differ);
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string test = fmt::format("if ({})", parts[i].test.text);
    open_for(slot, i == 0                 ? (parts.size() > 1 ? test : "")
                   : i + 1 < parts.size() ? "else " + test
                                          : "else");
    std::vector<Dim> strides = contiguous_strides(node(concat.operands[i]).shape);
    const Dim along = std::exchange(strides[axis], 0) * parts[i].index;
    assign(
        slot,
        value(concat.operands[i], along + strided_position(position, concat.shape, strides)).text);
    writer_.close();
  }
  return slot.code;
}

/// Padding at the very end keeps positions, so all vectors but one are whole and stay vectors.
Code ValueWriter::padded_at_end(NodeId id, const Dim& position, const Dim& start) {
  const NodeId patch = node(id).operands[1];
  const std::string end = writer_.index(element_count(node(patch).shape)).text;
  const std::string last = writer_.index(start + writer_.scope().lanes - 1).text;
  const Slot slot = declare_slot(id, position, false, value(node(id).operands[0], position));
  open_for(slot, fmt::format("if ({} < {})", last, end));
  assign(slot, value(patch, position).text);
  writer_.close();

  const LoadCounts usual_loads = load_counts_;
  open_for(slot, "else");
  writer_.open_in_lane(fmt::format("if ({} < {})", writer_.index(position).text, end));
  assign(slot, value(patch, position).text);
  writer_.close();
  writer_.close();
  load_counts_ = usual_loads;
  return slot.code;
}

Code ValueWriter::inserted(NodeId id, const Dim& position) {
  const Node& insert = node(id);
  const Shape& patch = node(insert.operands[1]).shape;
  if (node(insert.operands[0]).prim == Prim::constant && pads_at_end(insert, patch)) {
    if (const auto start = vector_start(position)) return padded_at_end(id, position, *start);
  }
  std::vector<Dim> strides = contiguous_strides(patch);
  std::vector<std::string> tests;
  bool lanes_differ = false;
  Dim offset;
  for (size_t axis = 0; axis < patch.size(); ++axis) {
    if (patch[axis] == insert.shape[axis]) continue;
    const Shifted within = shift(coordinate(position, insert.shape, axis), insert.dims[axis],
                                 patch[axis], insert.ints[axis]);
    tests.push_back(within.test.text);
    lanes_differ = lanes_differ || within.test.level != Level::shared;
    offset = offset + std::exchange(strides[axis], 0) * within.index;
  }

  const Slot slot = declare_slot(id, position, lanes_differ, value(insert.operands[0], position));
  open_for(slot, tests.empty() ? "" : fmt::format("if ({})", join(tests, " && ")));
  assign(
      slot,
      value(insert.operands[1], offset + strided_position(position, insert.shape, strides)).text);
  writer_.close();
  return slot.code;
}

Code ValueWriter::serial_reduction(NodeId id, const Dim& position) {
  const Node& reduction = node(id);
  const Shape& source = node(reduction.operands[0]).shape;
  const Prim combiner = combiner_of(reduction.prim);
  const bool is_scan = family_of(reduction.prim) == Family::scan;
  const Slot slot =
      declare_slot(id, position, is_scan,
                   {constant_code(reduction.dtype, identity_bits(combiner, reduction.dtype))});

  Dim length = 1;
  for (const int64_t axis : reduction.ints) length = length * source[axis];
  const bool unrolled =
      !is_scan && length.is_constant() && length.constant() <= longest_unrolled_window;

  std::vector<Dim> strides = contiguous_strides(source);
  Dim offset;
  for (const int64_t axis : reduction.ints) {
    const std::string name = writer_.unique_name("step");
    const Dim count = is_scan ? coordinate(position, source, axis) + 1 : source[axis];
    open_for(slot, fmt::format("#pragma unroll{0}\nfor ({1} {2} = 0; {2} < {3}; ++{2})",
                               unrolled ? "" : " 1", writer_.index_type(), name,
                               writer_.index(count).text));
    offset = offset + std::exchange(strides[axis], 0) * writer_.variable({name}, source[axis]);
  }
  const Code element =
      value(reduction.operands[0], offset + strided_position(position, reduction.shape, strides));
  if (reduction.ints.empty()) return element;
  assign(slot, arithmetic_code(combiner, reduction.dtype, {slot.code.text, element.text}));
  for (size_t i = 0; i < reduction.ints.size(); ++i) writer_.close();
  return slot.code;
}

}  // namespace graphc

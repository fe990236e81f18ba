// The part of ValueWriter that opens scopes: joined and padded tensors, and sums in one thread.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/scalar_code.h"
#include "codegen/value_writer.h"
#include "kernel/index_map.h"
#include "kernel/product_axes.h"

namespace graphc {
namespace {

/// Longer loops over a window stay loops.
constexpr int64_t longest_unrolled_window = 25;

bool is_short(const Dim& length, int64_t most = longest_unrolled_window) {
  return length.is_constant() && length.constant() <= most;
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

Expr ValueWriter::moved(NodeId id, const Dim& position) {
  const Node& result = node(id);
  if (result.prim == Prim::concat) return concatenated(id, shortened(id, position));
  if (result.prim == Prim::insert) return inserted(id, shortened(id, position));
  return value(result.operands[0], source_position(id, position));
}

ValueWriter::Slot ValueWriter::declare_slot(NodeId id, const Dim& position, bool lanes_differ,
                                            const Expr& initial) {
  const int lanes = writer_.scope().lanes;
  const Level level = lanes > 1 ? writer_.level_of(position) : Level::shared;
  const Level initial_level = initial ? initial->level : Level::shared;
  const std::string stem = fmt::format("v{}", id);
  const ir::Type type = register_type(node(id).dtype);

  if (level == Level::shared && initial_level == Level::shared) {
    return {writer_.declare(stem, type, initial)};
  }
  if (level != Level::array || lanes_differ || initial_level == Level::lane) {
    const Expr name = writer_.new_name(stem, type, lanes > 1 ? Level::lane : Level::shared);
    writer_.add(ir::Alloc{name, {}, initial}, Level::lane);
    return {name, true};
  }
  const Expr element = writer_.declare(stem, type, {}, {lanes})[ir::lane_index()];
  if (initial) {
    writer_.open_braces(lanes);
    writer_.assign(element, initial);
    writer_.close();
  }
  return {element, false, lanes};
}

void ValueWriter::open_for(const Slot& slot, ir::Stmt::What header) {
  if (slot.inside_lanes) {
    writer_.open_in_lane(std::move(header));
  } else {
    writer_.open(std::move(header), slot.lanes);
  }
}

Dim ValueWriter::open_steps(const Slot& slot, const Dim& count, const Dim& extent, bool unrolled) {
  const Expr step = writer_.new_name("step", writer_.index_type());
  open_for(slot, ir::For{step, 0, step < writer_.index(count), step + 1,
                         unrolled ? ir::For::unroll_all : 1});
  return writer_.variable(step, extent);
}

Expr ValueWriter::concatenated(NodeId id, const Dim& position) {
  const Node& concat = node(id);
  // All tests come first, so that nothing stands between an `if` and its `else`.
  const std::vector<Within> parts = within_parts(concat, position);
  const bool lanes_differ = std::any_of(
      parts.begin(), parts.end(), [](const Within& part) { return differs_by_lane(part.test); });
  const Slot slot = declare_slot(id, position, lanes_differ);
  for (size_t i = 0; i < parts.size(); ++i) {
    open_for(slot, ir::If{i + 1 < parts.size() ? parts[i].test : Expr(), i > 0});
    writer_.assign(slot.code, value(concat.operands[i], parts[i].position));
    writer_.close();
  }
  return slot.code;
}

/// Padding at the very end keeps positions, so all vectors but one are whole and stay vectors.
Expr ValueWriter::padded_at_end(NodeId id, const Dim& position, const Dim& start) {
  const NodeId patch = node(id).operands[1];
  const Expr end = writer_.index(element_count(node(patch).shape));
  const Expr last = writer_.index(start + writer_.scope().lanes - 1);
  const Slot slot = declare_slot(id, position, false, value(node(id).operands[0], position));
  open_for(slot, ir::If{last < end});
  writer_.assign(slot.code, value(patch, position));
  writer_.close();

  const LoadCounts usual_loads = load_counts_;
  open_for(slot, ir::If{{}, true});
  writer_.open_in_lane(ir::If{writer_.index(position) < end});
  writer_.assign(slot.code, value(patch, position));
  writer_.close();
  writer_.close();
  load_counts_ = usual_loads;
  return slot.code;
}

Expr ValueWriter::inserted(NodeId id, const Dim& position) {
  const Node& insert = node(id);
  const NodeId background = insert.operands[0];
  const NodeId patch = insert.operands[1];
  if (node(background).prim == Prim::constant && pads_at_end(insert, node(patch).shape)) {
    if (const auto start = vector_start(position)) return padded_at_end(id, position, *start);
  }
  const Within within = within_patch(insert, position);
  const Slot slot =
      declare_slot(id, position, differs_by_lane(within.test), value(background, position));
  open_for(slot, ir::If{within.test});
  writer_.assign(slot.code, value(patch, within.position));
  writer_.close();
  return slot.code;
}

Expr ValueWriter::serial_reduction(NodeId id, const Dim& position) {
  const Node& reduction = node(id);
  const Shape& source = node(reduction.operands[0]).shape;
  const Prim combiner = combiner_of(reduction.prim);
  const bool is_scan = family_of(reduction.prim) == Family::scan;
  const Slot slot = declare_slot(id, position, is_scan, identity_code(combiner, reduction.dtype));

  Dim length = 1;
  for (const int64_t axis : reduction.ints) length = length * source[axis];
  // Unrolled, all the pieces of a split sum are fetched at once.
  const bool unrolled = is_serial_sum(reduction) ? is_short(length, most_optional_pieces)
                                                 : !is_scan && is_short(length);
  std::vector<Dim> strides = contiguous_strides(source);
  Dim offset;
  for (const int64_t axis : reduction.ints) {
    const Dim count = is_scan ? coordinate(position, source, axis) + 1 : source[axis];
    const Dim step = open_steps(slot, count, source[axis], unrolled);
    offset = offset + std::exchange(strides[axis], 0) * step;
  }
  Expr element =
      value(reduction.operands[0], offset + strided_position(position, reduction.shape, strides));
  if (reduction.ints.empty()) return element;
  writer_.assign(slot.code, arithmetic_code(combiner, reduction.dtype, {slot.code, element}));
  for (size_t i = 0; i < reduction.ints.size(); ++i) writer_.close();
  return slot.code;
}

Expr ValueWriter::serial_product(NodeId id, const Dim& position) {
  const Node& product = node(id);
  const ProductAxes axes(product, function_.nodes);
  const ProductAxes::Index index = axes.index_at(position);
  const Slot slot = declare_slot(id, position, false, constant_code(product.dtype, 0));
  const Dim step = open_steps(slot, axes.depth, axes.depth, is_short(axes.depth));
  const Expr left = value(product.operands[0], axes.left_position(index.batch, index.row, step));
  const Expr right =
      value(product.operands[1], axes.right_position(index.batch, step, index.column));
  writer_.assign(slot.code,
                 ir::math("fma", {factor_code(product, axes.operand_dtype, left),
                                  factor_code(product, axes.operand_dtype, right), slot.code}));
  writer_.close();
  return slot.code;
}

}  // namespace graphc

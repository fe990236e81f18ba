#include "codegen/products/operand.h"

#include <algorithm>
#include <cstdlib>

#include "codegen/products/product_parts.h"
#include "codegen/scalar_code.h"
#include "kernel/index_map.h"
#include "kernel/operand_views.h"
#include "kernel/size_estimate.h"
#include "shape/terms.h"

namespace graphc {
namespace {

/// The function with a typical number for each symbol.
Function at_typical_sizes(Function function) {
  for (Node& node : function.nodes) {
    for (Dim& dim : node.shape) dim = substitute(dim, [](Symbol) { return Dim(64); });
    for (Dim& dim : node.dims) dim = substitute(dim, [](Symbol) { return Dim(0); });
  }
  return function;
}

/// Roughly where an element lies in the largest input behind it. All sizes are numbers.
int64_t rough_address(const Function& function, NodeId id, Dim position) {
  FunctionWriter scratch(64);
  ValueWriter values(function, scratch);
  while (position.is_constant()) {
    const Node& node = function.nodes[id];
    if (node.operands.empty() || node.prim == Prim::gather) return position.constant();
    if (node.prim == Prim::insert || node.prim == Prim::concat) {
      id = node.operands.back();
      position =
          strided_position(position, node.shape, contiguous_strides(function.nodes[id].shape));
    } else if (family_of(node.prim) == Family::movement && node.prim != Prim::reshape) {
      position = values.source_position(id, position);
      id = node.operands[0];
    } else {
      id = *std::min_element(node.operands.begin(), node.operands.end(), [&](NodeId a, NodeId b) {
        const auto is_small = [&](NodeId each) {
          return function.nodes[each].prim == Prim::constant ||
                 function.nodes[each].prim == Prim::broadcast;
        };
        return !is_small(a) && is_small(b);
      });
    }
  }
  return 0;
}

/// Whether a run of elements along the depth lies closer together than one along the breadth.
bool is_denser_along_depth(const Function& function, const MatrixOperand& symbolic) {
  const Function typical = at_typical_sizes(function);
  const Shape& shape = typical.nodes[symbolic.node].shape;
  const MatrixOperand operand{symbolic.node, shape[0], shape[symbolic.depth_is_last ? 1 : 2],
                              shape[symbolic.depth_is_last ? 2 : 1], symbolic.depth_is_last};
  const auto sparseness = [&](bool along_depth) {
    const int64_t count =
        std::min<int64_t>((along_depth ? operand.depth : operand.breadth).constant(), 32);
    std::vector<int64_t> sectors;
    for (int64_t i = 0; i < count; ++i) {
      const Dim position = operand.position(0, along_depth ? 0 : i, along_depth ? i : 0);
      sectors.push_back(rough_address(typical, operand.node, position) / 8);
    }
    std::sort(sectors.begin(), sectors.end());
    const auto distinct = std::unique(sectors.begin(), sectors.end()) - sectors.begin();
    return static_cast<double>(distinct) / static_cast<double>(std::max<int64_t>(count, 1));
  };
  return sparseness(true) < sparseness(false);
}

/// The distance between neighbours along `index`, if it is the same for all.
std::optional<Dim> stride_along(const Dim& position, const Dim& index, int lanes) {
  const std::optional<Symbol> symbol = index.as_symbol();
  if (!symbol) return Dim(0);
  const Dim at_zero = substitute(position, [&](Symbol each) {
    return each == *symbol ? std::optional(Dim(0)) : std::nullopt;
  });
  const std::optional<Dim> stride = exact_quotient(position - at_zero, index * lanes);
  return stride && !has_index(*stride) ? stride : std::nullopt;
}

/// Tries the access in a function that is thrown away.
std::optional<OperandAccess> try_addressing(const Function& function, const MatrixOperand& operand,
                                            bool along_depth, int lanes) {
  FunctionWriter scratch(64);
  scratch.open_braces(lanes);
  const auto any_below = [&](const Dim& extent) {
    return scratch.variable(ir::thread_index(), extent);
  };
  const int depth_lanes = along_depth ? lanes : 1;
  const int breadth_lanes = along_depth ? 1 : lanes;
  const Dim batch = any_below(operand.batches);
  const Dim across = any_below(floor_div(operand.breadth, breadth_lanes));
  const Dim step = any_below(floor_div(operand.depth, depth_lanes));
  const Dim position = operand.position(batch, across * breadth_lanes + scratch.lane(breadth_lanes),
                                        step * depth_lanes + scratch.lane(depth_lanes));
  const size_t variables = scratch.variable_count();
  const std::optional<Location> location = locate(function, scratch, operand.node, position);
  if (!location) return std::nullopt;

  OperandAccess access{along_depth, lanes, true};
  // A variable that was defined on the way hides what it depends on.
  if (location->position && !location->is_present && scratch.variable_count() == variables) {
    access.depth_stride = stride_along(*location->position, step, depth_lanes);
    access.breadth_stride = stride_along(*location->position, across, breadth_lanes);
  }
  return access;
}

std::optional<Location> locate_in_parts(const Function& function, FunctionWriter& writer,
                                        const Node& concat, const Dim& position) {
  const std::vector<ValueWriter::Within> parts =
      ValueWriter(function, writer).within_parts(concat, position);
  std::optional<Location> all;
  for (size_t i = parts.size(); i-- > 0;) {
    const Expr& test = parts[i].test;
    const std::optional<Location> part =
        differs_by_lane(test) ? std::nullopt
                              : locate(function, writer, concat.operands[i], parts[i].position);
    if (!part) return std::nullopt;
    if (!all) {
      all = {part->pointer, part->is_present};
      continue;
    }
    all->pointer = select(test, part->pointer, all->pointer);
    if (!all->is_present && !part->is_present) continue;
    const Expr always = constant_code(DType::boolean, 1);
    all->is_present = select(test, part->is_present ? part->is_present : always,
                             all->is_present ? all->is_present : always);
  }
  return all;
}

}  // namespace

MatrixOperand MatrixOperand::left_of(const Function& function, NodeId product) {
  const NodeId id = function.nodes[product].operands[0];
  const Shape& shape = function.nodes[id].shape;
  return {id, shape[0], shape[1], shape[2], true};
}

MatrixOperand MatrixOperand::right_of(const Function& function, NodeId product) {
  const NodeId id = function.nodes[product].operands[1];
  const Shape& shape = function.nodes[id].shape;
  return {id, shape[0], shape[2], shape[1], false};
}

OperandAccess choose_access(const Function& function, const MatrixOperand& operand, int most_lanes,
                            std::optional<bool> along_depth) {
  const auto widest_along = [&](bool depth) {
    return widest_divisor(depth ? operand.depth : operand.breadth, most_lanes);
  };
  for (int lanes = most_lanes; lanes > 1; lanes /= 2) {
    for (const bool depth : {true, false}) {
      if (depth != along_depth.value_or(depth) || widest_along(depth) < lanes) continue;
      if (const auto access = try_addressing(function, operand, depth, lanes)) return *access;
    }
  }
  const bool depth = along_depth ? *along_depth : is_denser_along_depth(function, operand);
  return try_addressing(function, operand, depth, 1)
      .value_or(OperandAccess{depth, widest_along(depth)});
}

std::optional<Location> locate(const Function& function, FunctionWriter& writer, NodeId id,
                               const Dim& position) {
  const Node& node = function.nodes[id];
  if (element_count(node.shape) == 0) return std::nullopt;
  ValueWriter values(function, writer);
  if (node.prim == Prim::input) {
    const std::optional<Dim> start =
        writer.scope().lanes > 1 ? values.vector_start(position) : position;
    if (!start) return std::nullopt;
    const auto& inputs = function.inputs;
    const Expr input =
        input_pointer(function, std::find(inputs.begin(), inputs.end(), id) - inputs.begin());
    return Location{address_of(input[writer.index(*start)]), {}, start};
  }
  const std::vector<NodeId> viewed = viewed_operands(node, function.nodes);
  if (viewed.empty()) return std::nullopt;
  if (node.prim == Prim::reshape) return locate(function, writer, viewed[0], position);
  if (node.prim == Prim::concat) return locate_in_parts(function, writer, node, position);
  if (node.prim != Prim::insert)
    return locate(function, writer, viewed[0], values.source_position(id, position));

  const ValueWriter::Within within = values.within_patch(node, position);
  if (differs_by_lane(within.test)) return std::nullopt;
  std::optional<Location> patch = locate(function, writer, viewed[0], within.position);
  if (patch) patch->is_present = both(within.test, patch->is_present);
  return patch;
}

}  // namespace graphc

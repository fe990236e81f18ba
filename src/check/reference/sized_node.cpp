#include "check/reference/sized_node.h"

#include <algorithm>
#include <utility>

#include "check/reference/array.h"
#include "check/reference/product.h"
#include "support/error.h"
#include "tensor/limits.h"

namespace graphc::reference {
namespace {

using Dims = std::vector<int64_t>;

bool is_a_shape(const Dims& dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (dim < 0 || __builtin_mul_overflow(count, std::max<int64_t>(dim, 1), &count)) return false;
  }
  return count <= max_elements;
}

bool is_index(__int128_t index, int64_t extent) { return index >= 0 && index < extent; }

/// Whether the part of `whole` that a slice or an insert names exists.
bool holds_part(const Dims& whole, const Dims& part, const Dims& starts, const Dims& steps) {
  if (product_of(part) == 0) return true;
  for (size_t axis = 0; axis < part.size(); ++axis) {
    const __int128_t last = starts[axis] + __int128_t{part[axis] - 1} * steps[axis];
    if (!is_index(starts[axis], whole[axis]) || !is_index(last, whole[axis])) return false;
  }
  return true;
}

Dims with_extent(Dims dims, int64_t axis, int64_t extent) {
  dims[axis] = extent;
  return dims;
}

bool concat_fits(const Dims& shape, const std::vector<Dims>& parts, int64_t axis) {
  int64_t total = 0;
  for (const Dims& part : parts) {
    if (with_extent(part, axis, shape[axis]) != shape) return false;
    total += part[axis];
  }
  return total == shape[axis];
}

bool window_fits(const Dims& shape, const Dims& operand, const Dims& ints) {
  const int64_t axis = ints[0];
  if (with_extent(operand, axis, shape[axis]) != Dims(shape.begin(), shape.end() - 1)) return false;
  const __int128_t last =
      __int128_t{shape[axis] - 1} * ints[1] + __int128_t{shape.back() - 1} * ints[2];
  return product_of(shape) == 0 || (ints[1] >= 0 && ints[2] >= 0 && is_index(last, operand[axis]));
}

bool gather_fits(const Dims& shape, const std::vector<Dims>& operands, const Dims& sources) {
  const auto has_result_shape = [&](const Dims& dims) { return dims == shape; };
  if (!std::all_of(operands.begin() + 1, operands.end(), has_result_shape)) return false;
  if (product_of(shape) == 0) return true;
  for (size_t axis = 0; axis < sources.size(); ++axis) {
    if (operands[0][axis] < (sources[axis] < 0 ? 1 : shape[sources[axis]])) return false;
  }
  return true;
}

bool matmul_fits(const Dims& shape, const Dims& a, const Dims& b) {
  const auto columns = static_cast<int64_t>(shape.size()) - 1;
  return with_extent(shape, columns, a.back()) == a &&
         with_extent(shape, columns - 1, a.back()) == b;
}

bool product_fits(const Dims& shape, const Dims& a, const Dims& b, const Dims& roles) {
  Dims spans = {1, 1, 1};
  for (size_t axis = 0; axis < shape.size(); ++axis) spans[roles[axis]] *= shape[axis];
  return a == Dims{spans[0], spans[1], a[2]} && b == Dims{spans[0], a[2], spans[2]};
}

bool fits(const SizedNode& sized, const std::vector<Dims>& operands) {
  const Node& node = *sized.node;
  const Dims& shape = sized.shape;
  if (!is_a_shape(shape)) return false;
  switch (node.prim) {
    case Prim::reshape: return product_of(operands[0]) == product_of(shape);
    case Prim::broadcast:
      return std::equal(shape.begin(), shape.end(), operands[0].begin(),
                        [](int64_t to, int64_t from) { return from == to || from == 1; });
    case Prim::transpose:
      return std::equal(shape.begin(), shape.end(), node.ints.begin(),
                        [&](int64_t extent, int64_t axis) { return operands[0][axis] == extent; });
    case Prim::slice: return holds_part(operands[0], shape, sized.dims, node.ints);
    case Prim::insert:
      return operands[0] == shape && holds_part(shape, operands[1], sized.dims, node.ints);
    case Prim::concat: return concat_fits(shape, operands, node.ints[0]);
    case Prim::window: return window_fits(shape, operands[0], node.ints);
    case Prim::gather: return gather_fits(shape, operands, node.ints);
    case Prim::matmul: return matmul_fits(shape, operands[0], operands[1]);
    case Prim::product: return product_fits(shape, operands[0], operands[1], node.ints);
    case Prim::sort: return operands[0][0] == shape[0] && operands[0][1] >= shape[1];
    case Prim::search: return operands[0][0] == shape[0] && operands[1] == shape;
    case Prim::fault: return operands[0] == operands[1];
    default: break;
  }
  if (family_of(node.prim) == Family::scatter) {
    return operands[0] == shape && with_extent(operands[1], 1, shape[1]) == shape &&
           operands[2] == Dims{shape[0], shape[1]};
  }
  if (family_of(node.prim) == Family::reduction) {
    Dims reduced = operands[0];
    for (const int64_t axis : node.ints) reduced[axis] = 1;
    return reduced == shape;
  }
  return std::all_of(operands.begin(), operands.end(),
                     [&](const Dims& dims) { return dims == shape; });
}

enum class SoftmaxStage : uint8_t { none, after_maximum, after_exp };

SoftmaxStage stage_of(const Node& node, const std::vector<SoftmaxStage>& earlier) {
  SoftmaxStage stage =
      node.prim == Prim::reduce_max ? SoftmaxStage::after_maximum : SoftmaxStage::none;
  for (const NodeId operand : node.operands) stage = std::max(stage, earlier[operand]);
  return node.prim == Prim::exp && stage != SoftmaxStage::none ? SoftmaxStage::after_exp : stage;
}

}  // namespace

std::vector<SizedNode> size_nodes(const Function& function, const Bindings& symbols) {
  std::vector<SizedNode> nodes;
  std::vector<SoftmaxStage> stages;
  for (const Node& node : function.nodes) {
    SizedNode sized{&node, symbols.evaluate(node.shape), symbols.evaluate(node.dims)};
    std::vector<Dims> operands;
    for (const NodeId operand : node.operands) operands.push_back(nodes[operand].shape);
    if (!fits(sized, operands)) break;
    SoftmaxStage stage = stage_of(node, stages);
    if (is_product(node.prim)) {
      sized.terms = operands[0].back();
      sized.factor_dtype = function.nodes[node.operands[0]].dtype;
      sized.weighs_by_softmax = std::exchange(stage, SoftmaxStage::none) == SoftmaxStage::after_exp;
    }
    stages.push_back(stage);
    nodes.push_back(std::move(sized));
  }
  return nodes;
}

std::vector<SizedNode> size_all_nodes(const Function& function, const Bindings& symbols) {
  std::vector<SizedNode> nodes = size_nodes(function, symbols);
  if (nodes.size() == function.nodes.size()) return nodes;
  const Node& misfit = function.nodes[nodes.size()];
  std::string operands;
  for (const NodeId operand : misfit.operands) operands += " " + format_dims(nodes[operand].shape);
  throw InputError("a {} cannot give the shape {} from{}", prim_name(misfit.prim),
                   format_dims(symbols.evaluate(misfit.shape)),
                   operands.empty() ? " nothing" : operands);
}

}  // namespace graphc::reference

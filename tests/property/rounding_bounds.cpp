#include "rounding_bounds.h"

#include <cmath>

#include "check/reference/error_bound.h"
#include "check/reference/product.h"

namespace graphc::property {
namespace {

using reference::Array;
using reference::Bounded;

std::vector<bool> find_roundable(const Function& function) {
  std::vector<bool> roundable(function.nodes.size());
  for (size_t id = function.nodes.size(); id-- > 0;) {
    const Node& node = function.nodes[id];
    if (reference::is_product(node.prim)) roundable[id] = true;
    if (!roundable[id]) continue;
    for (const NodeId operand : node.operands) roundable[operand] = true;
  }
  return roundable;
}

Bounded with_room_to_round(const Bounded& exact, Precision precision) {
  // TF32 has the bits of float16 and the range of bfloat16.
  const DType bits = precision == Precision::bfloat16 ? DType::bf16 : DType::f16;
  const DType range = precision == Precision::float16 ? DType::f16 : DType::bf16;
  const Array widened = Array::allocate(DType::f64, exact.value.dims);
  reference::Cursor values(exact.value);
  reference::Cursor radii(exact.radius);
  for (int64_t i = 0, count = widened.count(); i < count; ++i) {
    const double value = values.next().real;
    double radius = radii.next().real;
    if (std::isfinite(value) && (radius > 0 || round_to(bits, value) != value)) {
      radius += reference::unit_roundoff(bits) *
                (std::fabs(value) + radius + reference::smallest_normal(range));
      if (std::isinf(round_to(range, std::fabs(value) + radius))) radius = reference::unbounded;
    }
    widened.cells[i].real = radius;
  }
  return {exact.value, widened};
}

}  // namespace

std::vector<BoundedTensor> evaluate_with_rounding(const Function& function, const Bindings& symbols,
                                                  const std::vector<const Tensor*>& inputs,
                                                  const Accuracy& accuracy, Precision precision) {
  const std::vector<reference::SizedNode> nodes = reference::size_all_nodes(function, symbols);
  const std::vector<bool> roundable = find_roundable(function);
  std::vector<Bounded> values(nodes.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const NodeId id = function.inputs[i];
    values[id] = Bounded::exactly(Array::from_tensor(*inputs[i], nodes[id].shape));
  }
  for (size_t id = 0; id < nodes.size(); ++id) {
    const Node& node = function.nodes[id];
    std::vector<Bounded> operands;
    for (const NodeId operand : node.operands) operands.push_back(values[operand]);
    if (node.prim != Prim::input) values[id] = evaluate_bounded(nodes[id], operands, accuracy);
    // A moved value has its room already.
    if (roundable[id] && node.dtype == DType::f32 && family_of(node.prim) != Family::movement) {
      values[id] = with_room_to_round(values[id], precision);
    }
  }
  std::vector<BoundedTensor> outputs;
  for (const NodeId id : function.outputs) {
    outputs.push_back({values[id].value.to_tensor(), values[id].radius.to_tensor()});
  }
  return outputs;
}

}  // namespace graphc::property

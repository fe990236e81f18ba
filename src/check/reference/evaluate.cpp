#include "check/reference/evaluate.h"

#include <utility>

#include "check/reference/error_bound.h"
#include "check/reference/primitives.h"
#include "check/reference/product.h"
#include "support/error.h"

namespace graphc {
namespace {

using reference::Array;
using reference::Bounded;
using reference::SizedNode;

Array load_input(const SizedNode& sized, const Tensor& tensor) {
  if (tensor.dtype != sized.node->dtype ||
      tensor.element_count() != reference::product_of(sized.shape)) {
    throw InputError("a function needs {}{} and was given {}{}", dtype_name(sized.node->dtype),
                     format_dims(sized.shape), dtype_name(tensor.dtype), format_dims(tensor.dims));
  }
  return Array::from_tensor(tensor, sized.shape);
}

/// Gives each node's value with `compute(node, operands)`, and drops it after its last use.
/// An input is loaded at its first use, and made a T by `from_input`.
template <typename T, typename FromInput, typename Compute>
std::vector<T> interpret(const Function& function, const Bindings& symbols,
                         const std::vector<const Tensor*>& inputs, FromInput from_input,
                         Compute compute) {
  ensure(inputs.size() == function.inputs.size(), "a function gets all of its inputs");
  const std::vector<SizedNode> nodes = reference::size_all_nodes(function, symbols);
  std::vector<const Tensor*> unloaded(nodes.size(), nullptr);
  for (size_t i = 0; i < inputs.size(); ++i) unloaded[function.inputs[i]] = inputs[i];
  std::vector<int> uses_left(nodes.size(), 0);
  // A product reads its operands in any shape, so a reshape for its sake need not copy them.
  std::vector<bool> needs_shape(nodes.size(), false);
  for (const NodeId output : function.outputs) {
    ++uses_left[output];
    needs_shape[output] = true;
  }
  for (size_t id = nodes.size(); id-- > 0;) {
    const Node& node = function.nodes[id];
    const bool passes_on = node.prim == Prim::reshape || node.prim == Prim::copy;
    for (const NodeId operand : node.operands) {
      ++uses_left[operand];
      if (passes_on ? needs_shape[id] : !reference::is_product(node.prim))
        needs_shape[operand] = true;
    }
  }

  std::vector<T> values(nodes.size());
  const auto take = [&](const std::vector<NodeId>& ids) {
    std::vector<T> taken;
    for (const NodeId id : ids) {
      if (const Tensor* tensor = std::exchange(unloaded[id], nullptr)) {
        values[id] = from_input(load_input(nodes[id], *tensor));
      }
      taken.push_back(values[id]);
      if (--uses_left[id] == 0) values[id] = T{};
    }
    return taken;
  };
  for (size_t id = 0; id < nodes.size(); ++id) {
    const Node& node = function.nodes[id];
    if (node.prim == Prim::reshape && !needs_shape[id]) {
      values[id] = take(node.operands)[0];
    } else if (node.prim != Prim::input) {
      values[id] = compute(nodes[id], take(node.operands));
    }
  }
  return take(function.outputs);
}

}  // namespace

std::vector<Tensor> evaluate_function(const Function& function, const Bindings& symbols,
                                      const std::vector<const Tensor*>& inputs) {
  const auto as_it_is = [](Array array) { return array; };
  std::vector<Tensor> outputs;
  for (const Array& output :
       interpret<Array>(function, symbols, inputs, as_it_is, reference::evaluate_node)) {
    outputs.push_back(output.to_tensor());
  }
  return outputs;
}

std::vector<BoundedTensor> evaluate_with_bounds(const Function& function, const Bindings& symbols,
                                                const std::vector<const Tensor*>& inputs,
                                                const Accuracy& accuracy) {
  const auto compute = [&](const SizedNode& node, const std::vector<Bounded>& operands) {
    return reference::evaluate_bounded(node, operands, accuracy);
  };
  std::vector<BoundedTensor> outputs;
  for (const Bounded& output :
       interpret<Bounded>(function, symbols, inputs, Bounded::exactly, compute)) {
    outputs.push_back({output.value.to_tensor(), output.radius.to_tensor()});
  }
  return outputs;
}

}  // namespace graphc

#include "fusion/products/matmuls.h"

#include <array>
#include <optional>

#include "fusion/products/result_layouts.h"

namespace graphc {
namespace {

class MatmulGenerator {
public:
  MatmulGenerator(Graph& graph, const LiveOrder& order, const FusionOptions& options)
      : graph_(graph), options_(options), editor_(graph, order), layouts_(graph, order, options) {}

  void replace(NodeId id) {
    editor_.work_at(id);
    const Node matmul = editor_.node(id);
    const auto rank = static_cast<int64_t>(matmul.shape.size());
    NodeId left = matmul.operands[0];
    NodeId right = matmul.operands[1];
    const Shape left_source = unrepeated_shape(left);
    const Shape right_source = unrepeated_shape(right);

    std::vector<ResultAxis> result;
    std::array<std::vector<int64_t>, 3> axes;  // By role.
    for (int64_t axis = 0; axis < rank; ++axis) {
      const ProductRole role = axis == rank - 1                              ? ProductRole::column
                               : axis == rank - 2 || right_source[axis] == 1 ? ProductRole::row
                               : left_source[axis] == 1                      ? ProductRole::column
                                                                             : ProductRole::batch;
      axes[static_cast<size_t>(role)].push_back(axis);
      result.push_back({matmul.shape[axis], role});
    }
    // Each operand has extent 1 on the batch axes that went to the other. They join its depth.
    const auto& [batch, rows, columns] = axes;
    left = as_matrices(editor_, without_repeats(left, columns), batch, rows, columns);
    right = as_matrices(editor_, without_repeats(right, rows), batch, rows, columns);

    const NodeId last = layouts_.absorb_transposes(id, result);
    editor_.replace(last, add_product(editor_, left, right, result, 0, options_));
  }

private:
  Shape unrepeated_shape(NodeId operand) const {
    const Node& node = graph_.nodes[operand];
    return node.prim == Prim::broadcast ? graph_.nodes[node.operands[0]].shape : node.shape;
  }

  /// With extent 1 on all but the last of `axes`, along which it repeats.
  NodeId without_repeats(NodeId operand, const std::vector<int64_t>& axes) {
    Node node = editor_.node(operand);
    if (node.prim != Prim::broadcast) return operand;
    for (size_t i = 0; i + 1 < axes.size(); ++i) node.shape[axes[i]] = 1;
    return node.shape == editor_.shape(node.operands[0]) ? node.operands[0] : editor_.add(node);
  }

  Graph& graph_;
  const FusionOptions& options_;
  GraphEditor editor_;
  ResultLayouts layouts_;
};

}  // namespace

bool generate_matmuls(Graph& graph, const LiveOrder& order, const FusionOptions& options) {
  std::optional<MatmulGenerator> generator;
  for (const NodeId id : order.nodes) {
    if (graph.nodes[id].prim != Prim::matmul || is_filtered_out(graph, id)) continue;
    if (!generator) generator.emplace(graph, order, options);
    generator->replace(id);
  }
  return generator.has_value();
}

}  // namespace graphc

#include "fusion/layout/channels_last.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>

#include "fusion/graph_editor.h"
#include "fusion/layout/axis_order.h"
#include "fusion/layout/layout_regions.h"
#include "fusion/products/product_maker.h"
#include "fusion/regions.h"

namespace graphc {
namespace {

/// Channels are fetched this many at a time, or half as many where there are no more.
constexpr int64_t channel_vector = 8;
constexpr int most_views = 16;

/// A node that holds another's elements with its axes in `order`.
struct Twin {
  NodeId node = no_node;
  AxisOrder order;
};

/// By node: the convolutions that tensor cores will compute from channels that come first.
std::vector<bool> find_convolutions(const Graph& graph, const LiveOrder& order,
                                    const Regions& regions, const FusionOptions& options) {
  std::vector<bool> is_found(graph.nodes.size());
  for (const NodeId id : order.nodes) {
    const Node& node = graph.nodes[id];
    if (node.prim != Prim::call || !graph.call_of(id).convolution) continue;
    const Convolution& geometry = *graph.call_of(id).convolution;
    // Its gradients would read every tensor in the declared layout again.
    if (geometry.gives_input_gradient || geometry.gives_filter_gradient) return {};
    const DType dtype = graph.nodes[node.operands[0]].dtype;
    const bool uses_tensor_cores =
        is_narrow_float(dtype) || (dtype == DType::f32 && options.precision != Precision::declared);
    is_found[id] = uses_tensor_cores && !geometry.channel_last && !is_filtered_out(graph, id) &&
                   !regions.is_interpreted(id);
  }
  return is_found;
}

class LayoutChooser {
public:
  LayoutChooser(Graph& graph, const LiveOrder& order) : graph_(graph), editor_(graph, order) {}

  void move_convolution(NodeId id, bool wants_channels_last) {
    editor_.work_at(id);
    Node call = editor_.node(id);
    Call moved = graph_.call_of(id);
    const NodeId old_result = results_of(graph_, id).front();
    const AxisOrder order = channels_last_order(editor_.shape(old_result).size());
    const bool has_twin = twins_.contains(call.operands[0]);
    const Shape filter = editor_.shape(call.operands[1]);
    // A depthwise convolution is as quick in either layout, and its threads follow its result's.
    const bool is_depthwise = moved.convolution->groups > 1 && filter[1] == 1;
    if (is_depthwise && !has_twin && !wants_channels_last) return;

    call.operands[0] = in_layout(call.operands[0], order);
    const bool has_one_tap = element_count(filter) == filter[0] * filter[1];
    if (is_transposed_view(call.operands[0]) && !has_one_tap) convert(call, *moved.convolution);
    moved.convolution->channel_last = true;
    call.bits = std::ssize(graph_.calls);
    graph_.calls.push_back(std::move(moved));
    Node result = with_axes_in(editor_.node(old_result), order);
    result.operands = {editor_.add(std::move(call))};
    replace(old_result, {editor_.add(std::move(result)), order});
    // The product then absorbs the transpose.
    if (!wants_channels_last) twins_.erase(old_result);
  }

  /// Computes the node in the layout of its operands, if one of them was moved.
  void follow_operands(NodeId id) {
    const Node node = editor_.node(id);
    const auto moved = std::ranges::find_if(
        node.operands, [&](NodeId operand) { return twins_.contains(operand); });
    if (moved == node.operands.end()) return;
    const Twin source = twins_.at(*moved);
    editor_.work_at(id);
    if (node.prim == Prim::transpose) {
      replace(id, {source.node, in_order(inverse(node.ints), source.order)});
    } else if (node.prim == Prim::reshape) {
      if (const auto order = order_after_reshape(editor_.shape(*moved), source.order, node.shape)) {
        replace(id, {editor_.reshape(source.node, in_order(node.shape, *order)), *order});
      }
    } else if (node.prim == Prim::window) {
      AxisOrder order = source.order;
      order.push_back(std::ssize(order));
      Node twin = with_axes_in(node, order);
      twin.operands = {source.node};
      replace(id, {editor_.add(std::move(twin)), order});
    } else if (node.prim == Prim::gather) {
      if (moved == node.operands.begin()) follow_table(id, source);
    } else {
      Node twin = with_axes_in(node, source.order);
      for (NodeId& operand : twin.operands) operand = in_layout(operand, source.order);
      replace(id, {editor_.add(std::move(twin)), source.order});
    }
  }

private:
  bool is_transposed_view(NodeId id) const {
    return graph_.nodes[storage_of(graph_, id)].prim == Prim::transpose;
  }

  /// Lays the image out anew, with channels of zeros up to a whole vector.
  void convert(Node& call, const Convolution& geometry) {
    NodeId& image = call.operands[0];
    const Shape shape = editor_.shape(image);
    if (geometry.groups == 1 && shape.back().is_constant() && shape.back().constant() > 1) {
      const int64_t channels = shape.back().constant();
      const int64_t vector = 2 * channels <= channel_vector ? channel_vector / 2 : channel_vector;
      const Dim padded = ceil_div(Dim(channels), vector) * vector;
      image = editor_.pad(image, shape.size() - 1, 0, padded);
      call.operands[1] = editor_.pad(call.operands[1], geometry.is_transposed ? 0 : 1, 0, padded);
    }
    image = editor_.copy(image);
  }

  /// Resizing and adaptive pooling: the result has the table's axes, and perhaps more after them.
  void follow_table(NodeId id, const Twin& table) {
    const Node node = editor_.node(id);
    if (node.shape.size() < table.order.size()) return;
    AxisOrder order(node.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::copy(table.order, order.begin());
    std::vector<NodeId> indices_by_axis;
    size_t next = 1;
    for (int64_t axis = 0; axis < std::ssize(node.ints); ++axis) {
      if (node.ints[axis] >= 0 && node.ints[axis] != axis) return;
      indices_by_axis.push_back(node.ints[axis] < 0 ? node.operands[next++] : no_node);
    }
    Node twin = with_axes_in(node, order, table.order);
    twin.operands = {table.node};
    for (const NodeId indices : in_order(indices_by_axis, table.order)) {
      if (indices != no_node) twin.operands.push_back(in_layout(indices, order));
    }
    replace(id, {editor_.add(std::move(twin)), order});
  }

  void replace(NodeId id, Twin twin) {
    editor_.replace(id, editor_.transpose(twin.node, inverse(twin.order)));
    // One number for each channel lies the same way in either layout, and so decides nothing.
    const Shape shape = editor_.shape(id);
    AxisOrder moved = twin.order;
    std::erase_if(moved, [&](int64_t axis) { return shape[axis] == 1; });
    if (!std::ranges::is_sorted(moved)) twins_[id] = std::move(twin);
  }

  /// The node with its axes in that order. The transpose goes as far back as views allow, where it
  /// often meets another or a vector of channels, and so comes to nothing.
  NodeId in_layout(NodeId id, const AxisOrder& order, int depth = 0) {
    if (const auto twin = twins_.find(id); twin != twins_.end()) {
      return editor_.transpose(twin->second.node, in_order(inverse(twin->second.order), order));
    }
    const Node node = editor_.node(id);
    if (family_of(node.prim) == Family::generator) return editor_.add(with_axes_in(node, order));
    if (node.prim == Prim::broadcast && depth < most_views) {
      Node twin = with_axes_in(node, order);
      twin.operands = {in_layout(node.operands[0], order, depth + 1)};
      return editor_.add(std::move(twin));
    }
    if (node.prim == Prim::reshape && depth < most_views) {
      const NodeId operand = node.operands[0];
      if (const auto earlier = order_after_reshape(node.shape, order, editor_.shape(operand))) {
        return editor_.reshape(in_layout(operand, *earlier, depth + 1),
                               in_order(node.shape, order));
      }
    }
    return editor_.transpose(id, order);
  }

  Graph& graph_;
  GraphEditor editor_;
  std::unordered_map<NodeId, Twin> twins_;
};

}  // namespace

bool choose_channels_last(Graph& graph, const LiveOrder& order, const FusionOptions& options) {
  const Regions regions = find_regions(graph, false);
  const std::vector<bool> convolutions = find_convolutions(graph, order, regions, options);
  if (std::ranges::count(convolutions, true) == 0) return false;
  const std::vector<bool> is_wanted = find_channels_last_regions(graph, order, convolutions);
  LayoutChooser chooser(graph, order);
  for (const NodeId id : order.nodes) {
    if (convolutions[id]) {
      chooser.move_convolution(id, is_wanted[results_of(graph, id).front()]);
    } else if (suits_any_layout(graph.nodes[id].prim) && !regions.is_interpreted(id)) {
      chooser.follow_operands(id);
    }
  }
  return true;
}

}  // namespace graphc

// A convolution relates three tensors: the image, the filter, and the features that the filter
// finds in the image. Each is a product of the other two. A transposed convolution is the one that
// gives the image.

#include "fusion/products/convolutions.h"

#include <algorithm>
#include <utility>

#include "fusion/layout/axis_order.h"
#include "fusion/products/product_maker.h"
#include "fusion/setup/fixed_values.h"
#include "kernel/product_cost.h"

namespace graphc {
namespace {

using Axes = std::vector<int64_t>;
using Role = ProductRole;

Axes axes_from(int64_t first, size_t count, int64_t step = 1) {
  Axes axes(count);
  for (size_t i = 0; i < count; ++i) axes[i] = first + step * static_cast<int64_t>(i);
  return axes;
}

Axes operator+(Axes a, const Axes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

struct LayoutChoices {
  bool gives_channels_first = false;  ///< Whatever the operands have.
  bool reorders_filter = false;       ///< Its taps come before its channels, as for channels last.
};

class ConvolutionGenerator {
public:
  ConvolutionGenerator(GraphEditor& editor, Convolution geometry, LayoutChoices layouts,
                       const FusionOptions& options)
      : editor_(editor),
        geometry_(std::move(geometry)),
        options_(options),
        gives_channels_last_(geometry_.channel_last && !layouts.gives_channels_first),
        has_taps_first_(geometry_.channel_last || layouts.reorders_filter),
        rank_(geometry_.strides.size()),
        channel_axis_(geometry_.channel_last ? rank_ + 1 : 1),
        first_spatial_(geometry_.channel_last ? 1 : 2) {}

  NodeId features(NodeId image, NodeId filter, const Shape& features_shape) {
    const Shape filter_shape = editor_.shape(filter);
    const Shape counts = spatial_extents(features_shape);
    const NodeId left = patches(windows(image, counts, filter_shape), has_taps_first_);
    // The filter as [groups, features, channels, taps...].
    const NodeId right = filter_matrices(grouped(filter, 0), {0}, 2, axes_from(3, rank_), {1});

    std::vector<ResultAxis> spatial;
    for (const Dim& count : counts) spatial.push_back({count, Role::row});
    return multiply(left, right, result_axes(features_shape, spatial));
  }

  NodeId image(NodeId features, NodeId filter, const Shape& image_shape) {
    const Shape sizes = editor_.shape(filter);
    const Shape extents = spatial_extents(image_shape);
    // So few columns cannot pay for a matrix for each phase. It costs less to compute a border too,
    // which puts the phases in step, and to cut it off afterwards.
    const bool has_few_channels =
        geometry_.groups == 1 && sizes[1].is_constant() && sizes[1].constant() <= most_few_rows;
    Shape bordered = image_shape;
    std::vector<Dim> paddings = geometry_.padding_before;
    for (size_t i = 0; has_few_channels && i < rank_; ++i) {
      if (!has_staggered_phases(i, extents[i], sizes[i + 2], paddings[i])) continue;
      paddings[i] = paddings[i] - mod(paddings[i], geometry_.strides[i]);
      bordered[first_spatial_ + i] = extents[i] + geometry_.strides[i];
    }
    NodeId result = padded_image(features, filter, bordered, paddings);
    if (bordered == image_shape) return result;

    if (geometry_.channel_last && !gives_channels_last_)
      bordered = in_order(bordered, inverse(channels_last_order(bordered.size())));
    result = editor_.reshape(result, bordered);
    for (size_t i = 0; i < rank_; ++i) {
      result = editor_.slice(result, i + (gives_channels_last_ ? 1 : 2),
                             geometry_.padding_before[i] - paddings[i], extents[i]);
    }
    return result;
  }

  NodeId filter(NodeId image, NodeId features, const Shape& filter_shape) {
    const NodeId right =
        patches(windows(image, spatial_extents(editor_.shape(features)), filter_shape), false);
    const auto group = static_cast<int64_t>(channel_axis_);
    const NodeId left =
        as_matrices(editor_, grouped(features, channel_axis_), {group}, {group + 1}, pixel_axes());
    return multiply(left, right,
                    {{geometry_.groups, Role::batch},
                     {editor_.shape(left)[1], Role::row},
                     {editor_.shape(right)[2], Role::column}});
  }

private:
  Shape spatial_extents(const Shape& shape) const {
    const auto first = shape.begin() + static_cast<ptrdiff_t>(first_spatial_);
    return {first, first + static_cast<ptrdiff_t>(rank_)};
  }

  /// Of an image or features whose channels are grouped: the batch's axis and the spatial ones.
  Axes pixel_axes() const { return Axes{0} + axes_from(geometry_.channel_last ? 1 : 3, rank_); }

  /// The axis of groups or channels, and those of phases, in the order that the result has them.
  Axes with_phases(int64_t axis, const Axes& phases) const {
    return gives_channels_last_ ? phases + Axes{axis} : Axes{axis} + phases;
  }

  /// With `count` axes from `axis` on replaced by these.
  NodeId with_axes(NodeId x, size_t axis, ptrdiff_t count, const Shape& extents) {
    Shape shape = editor_.shape(x);
    const auto first = shape.begin() + static_cast<ptrdiff_t>(axis);
    shape.insert(shape.erase(first, first + count), extents.begin(), extents.end());
    return editor_.reshape(x, shape);
  }

  /// With `axis` as two: the groups, and the channels of one.
  NodeId grouped(NodeId x, size_t axis) {
    const int64_t groups = geometry_.groups;
    return with_axes(x, axis, 1, {groups, floor_div(editor_.shape(x)[axis], groups)});
  }

  /// With `axis` as two: its runs of `length` elements, and each run so many times over.
  NodeId repeated(NodeId x, size_t axis, int64_t length, int64_t times) {
    const Dim runs = floor_div(editor_.shape(x)[axis], length);
    x = with_axes(x, axis, 1, {runs, 1, length});
    Shape shape = editor_.shape(x);
    shape[axis + 1] = times;
    return with_axes(editor_.broadcast(x, shape), axis + 1, 2, {times * length});
  }

  /// Along `axis`, at least `extent` elements: x's at `before + i * step - skipped`, and zeros.
  NodeId shifted(NodeId x, size_t axis, Dim before, Dim skipped, const Dim& extent,
                 int64_t step = 1) {
    // Either may be negative, as padding that crops is.
    if (before.is_constant() && skipped.is_constant()) {
      const Dim common = min(before, skipped);
      before = before - common;
      skipped = skipped - common;
    }
    const Dim end = before + editor_.shape(x)[axis] * step;
    x = editor_.pad(x, axis, before,
                    provably_at_least(end, skipped + extent) ? end : max(end, skipped + extent),
                    step);
    return skipped == 0 ? x : editor_.slice(x, axis, skipped, max(extent, 0));
  }

  /// The image with its taps on new last axes, and `counts` windows on each spatial axis.
  NodeId windows(NodeId x, const Shape& counts, const Shape& filter_shape) {
    for (size_t i = 0; i < rank_; ++i) {
      const Dim& size = filter_shape[i + 2];
      const Dim reach =
          (counts[i] - 1) * geometry_.strides[i] + (size - 1) * geometry_.dilations[i] + 1;
      x = shifted(x, first_spatial_ + i, geometry_.padding_before[i], 0, reach);
    }
    for (size_t i = 0; i < rank_; ++i) {
      x = editor_.window(x, first_spatial_ + i, counts[i], filter_shape[i + 2],
                         geometry_.strides[i], geometry_.dilations[i]);
    }
    return x;
  }

  /// Windows as [groups, pixels, a group's channels and taps].
  NodeId patches(NodeId windows, bool taps_first) {
    return patches(windows, taps_first, axes_from(static_cast<int64_t>(rank_) + 3, rank_), {});
  }

  /// The same, with a matrix for each group and phase. The axes count the groups' as one more.
  NodeId patches(NodeId windows, bool taps_first, const Axes& taps, const Axes& phases) {
    const auto group = static_cast<int64_t>(channel_axis_);
    return as_matrices(editor_, grouped(windows, channel_axis_), with_phases(group, phases),
                       pixel_axes(), taps_first ? taps + Axes{group + 1} : Axes{group + 1} + taps);
  }

  /// A grouped filter as [batch, depth, columns], with its depth in the order of the patches'.
  /// Where that is not its order in memory, a copy is.
  NodeId filter_matrices(NodeId filter, const Axes& batch, int64_t channels, const Axes& taps,
                         const Axes& columns) {
    if (!has_taps_first_)
      return as_matrices(editor_, filter, batch, Axes{channels} + taps, columns);
    const Axes depth = taps + Axes{channels};
    const Shape shape = editor_.shape(filter);
    const bool has_one_tap =
        std::all_of(taps.begin(), taps.end(), [&](int64_t axis) { return shape[axis] == 1; });
    if (has_one_tap) return as_matrices(editor_, filter, batch, depth, columns);
    // Threads go over the groups of a depthwise convolution, and over the depth of any other.
    if (shape[channels] == 1) {
      return editor_.transpose(editor_.copy(as_matrices(editor_, filter, depth, batch, columns)),
                               {1, 0, 2});
    }
    return editor_.transpose(editor_.copy(as_matrices(editor_, filter, batch, columns, depth)),
                             {0, 2, 1});
  }

  /// The image under these paddings, in place of the geometry's.
  NodeId padded_image(NodeId features, NodeId filter, const Shape& image_shape,
                      const std::vector<Dim>& paddings) {
    const Shape extents = spatial_extents(image_shape);
    const Shape sizes = editor_.shape(filter);
    filter = grouped(filter, 0);
    // The filter as [groups, features, channels, then for each axis its taps and phases].
    Shape phased = editor_.shape(filter);
    phased.resize(3);
    Axes window_taps;
    Axes window_phases;
    Axes batch_phases;
    Axes column_phases;
    std::vector<ResultAxis> spatial;
    for (size_t i = 0; i < rank_; ++i) {
      window_taps.push_back(std::ssize(editor_.shape(features)) + 1);
      const ResultAxis phases =
          spread_axis(i, extents[i], sizes[i + 2], paddings[i], features, filter);
      const int64_t count = phases.extent.constant();
      if (phases.role == Role::batch) window_phases.push_back(window_taps.back() + 1);
      (phases.role == Role::batch ? batch_phases : column_phases).push_back(std::ssize(phased) + 1);
      phased.insert(phased.end(), {floor_div(editor_.shape(filter)[i + 3], count), count});
      spatial.insert(spatial.end(), {{floor_div(extents[i], count), Role::row}, phases});
    }
    filter = editor_.reshape(filter, phased);
    const Axes taps = axes_from(3, rank_, 2);
    for (const int64_t axis : taps)
      filter = editor_.slice(filter, axis, max(phased[axis] - 1, 0), phased[axis], -1);
    const NodeId right = filter_matrices(filter, with_phases(0, batch_phases), 1, taps,
                                         with_phases(2, column_phases));
    const NodeId left = patches(features, has_taps_first_, window_taps, window_phases);
    return multiply(left, right, result_axes(image_shape, spatial));
  }

  bool has_phases(size_t i, const Dim& extent, const Dim& size, const Dim& padding) const {
    return geometry_.strides[i] > 1 && geometry_.dilations[i] == 1 && is_static({padding, size}) &&
           exact_quotient(extent, geometry_.strides[i]);
  }

  /// Whether all phases have as many taps, but the later ones start one feature further on.
  bool has_staggered_phases(size_t i, const Dim& extent, const Dim& size,
                            const Dim& padding) const {
    const int64_t stride = geometry_.strides[i];
    return has_phases(i, extent, size, padding) && mod(size, stride) == 0 &&
           mod(padding, stride) != 0;
  }

  /// Gives the features the windows, and the grouped filter the taps, from which a plain
  /// convolution computes the image along one axis. Returns the result's axis of phases.
  ///
  /// With stride s, image element q * s + r meets only every s-th tap. So each phase r gets its
  /// own columns of the filter, which spares multiplying by the zeros between the features.
  ResultAxis spread_axis(size_t i, const Dim& extent, const Dim& size, const Dim& padding,
                         NodeId& features, NodeId& filter) {
    const size_t axis = first_spatial_ + i;
    const int64_t stride = geometry_.strides[i];
    if (!has_phases(i, extent, size, padding)) {
      const int64_t dilation = geometry_.dilations[i];
      const Dim overhang = (size - 1) * dilation;
      features = shifted(features, axis, overhang, padding, extent + overhang, stride);
      features = editor_.window(features, axis, extent, size, 1, dilation);
      return {1, Role::column};
    }
    // Element q * s + r comes from the features q + first to q + last.
    const Dim first = ceil_div(padding - size + 1, stride);
    const Dim last = ceil_div(padding, stride);
    const Dim taps = last - first + 1;
    const Dim count = floor_div(extent, stride);
    features = shifted(features, axis, 0, first, count + taps - 1);
    features = editor_.window(features, axis, count, taps, 1, 1);
    if (!has_staggered_phases(i, extent, size, padding)) {
      filter = editor_.pad(filter, i + 3, last * stride - padding, taps * stride);
      return {stride, Role::column};
    }
    // A shared window would need a tap of zeros in every phase, which wastes work and makes NaN of
    // an infinity. So each phase gets a window and a matrix of its own. With u = r + padding % s,
    // it starts u / s features into the shared window, and takes tap u % s of every s.
    const Dim turn = mod(padding, stride);
    const size_t end = editor_.shape(features).size();
    features = editor_.window(features, end - 1, taps - 1, 2, 1, 1);
    features = with_axes(repeated(features, end, 1, stride), end, 2, {2 * stride});
    features = editor_.slice(features, end, turn, stride);
    filter = editor_.slice(repeated(filter, i + 3, stride, 2), i + 4, turn, stride);
    filter = with_axes(filter, i + 3, 2, {size});
    return {stride, Role::batch};
  }

  std::vector<ResultAxis> result_axes(const Shape& shape, std::vector<ResultAxis> axes) const {
    axes.insert(gives_channels_last_ ? axes.end() : axes.begin(),
                {{geometry_.groups, Role::batch},
                 {floor_div(shape[channel_axis_], geometry_.groups), Role::column}});
    axes.insert(axes.begin(), {shape[0], Role::row});
    return axes;
  }

  NodeId multiply(NodeId left, NodeId right, std::vector<ResultAxis> result) {
    return add_product(editor_, left, right, std::move(result),
                       static_cast<int64_t>(ProductFlag::convolution), options_);
  }

  GraphEditor& editor_;
  Convolution geometry_;
  const FusionOptions& options_;
  bool gives_channels_last_, has_taps_first_;
  size_t rank_, channel_axis_, first_spatial_;
};

/// The results of the call, in their order.
std::vector<NodeId> products_for(const Node& call, const Convolution& geometry,
                                 const Shape& first_result, LayoutChoices layouts,
                                 GraphEditor& editor, const FusionOptions& options) {
  ConvolutionGenerator generator(editor, geometry, layouts, options);
  const NodeId input = call.operands[0];
  const NodeId filter = call.operands[1];
  const auto apply = [&](bool gives_image, NodeId x, const Shape& shape) {
    return gives_image ? generator.image(x, filter, shape) : generator.features(x, filter, shape);
  };
  if (!geometry.gives_input_gradient && !geometry.gives_filter_gradient) {
    return {apply(geometry.is_transposed, input, first_result)};
  }
  const NodeId gradient = call.operands[2];
  std::vector<NodeId> results;
  if (geometry.gives_input_gradient)
    results.push_back(apply(!geometry.is_transposed, gradient, editor.shape(input)));
  if (geometry.gives_filter_gradient) {
    results.push_back(geometry.is_transposed
                          ? generator.filter(gradient, input, editor.shape(filter))
                          : generator.filter(input, gradient, editor.shape(filter)));
  }
  return results;
}

/// Whether `user` only puts the channels of the call's result first, as the product can itself.
bool undoes_layout(const Graph& graph, NodeId call, NodeId user) {
  const Convolution& geometry = *graph.call_of(call).convolution;
  const Node& filter = graph.nodes[graph.nodes[call].operands[1]];
  // The threads of a depthwise convolution follow its result, and would then read with a stride.
  const bool is_depthwise = geometry.groups > 1 && filter.shape[1] == 1;
  return geometry.channel_last && !is_depthwise && !geometry.gives_input_gradient &&
         !geometry.gives_filter_gradient && graph.nodes[user].prim == Prim::transpose &&
         graph.nodes[user].ints == inverse(channels_last_order(filter.shape.size()));
}

/// With its taps first, a whole tile of the depth lies under one tap, and so needs one test for
/// padding and no division by the filter's size.
bool suits_taps_first(const Graph& graph, NodeId call) {
  constexpr int64_t tile_depth = 16;
  const Node& node = graph.nodes[call];
  const Shape& filter = graph.nodes[node.operands[1]].shape;
  return node.operands.size() == 2 && !graph.call_of(call).convolution->is_transposed &&
         exact_quotient(filter[1], tile_depth).has_value();
}

}  // namespace

bool generate_convolutions(Graph& graph, const LiveOrder& order, const FusionOptions& options) {
  GraphEditor editor(graph, order);
  const std::vector<NodeId> sole_user = find_sole_users(graph, order);
  const std::vector<bool> is_constant = find_constant_parameters(graph);
  bool found = false;
  for (const NodeId id : order.nodes) {
    if (graph.nodes[id].prim != Prim::call || !graph.call_of(id).convolution ||
        is_filtered_out(graph, id))
      continue;
    found = true;
    editor.work_at(id);
    std::vector<NodeId> results = results_of(graph, id);
    const NodeId user = sole_user[results[0]];
    const bool absorbs_user =
        user >= 0 && order.block_of[user] == order.block_of[id] && undoes_layout(graph, id, user);
    const NodeId filter = graph.nodes[id].operands[1];
    const bool reorders_filter = options.setup_steps && filter < std::ssize(is_constant) &&
                                 is_constant[filter] && suits_taps_first(graph, id);
    const std::vector<NodeId> products =
        products_for(editor.node(id), *graph.call_of(id).convolution, editor.shape(results[0]),
                     {absorbs_user, reorders_filter}, editor, options);
    if (absorbs_user) results[0] = user;
    for (size_t i = 0; i < results.size(); ++i) editor.replace(results[i], products[i]);
  }
  return found;
}

}  // namespace graphc

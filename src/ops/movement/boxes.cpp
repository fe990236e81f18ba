#include <algorithm>
#include <cmath>

#include "ops/formulas.h"
#include "ops/movement/axes.h"
#include "ops/movement/families.h"

// A box is x1, y1, x2, y2 along the last axis. Points and sizes are pairs along it, x first.
namespace graphc::movement {
namespace {

Value first_pair(Value boxes) { return slice(boxes, -1, 0, 2); }
Value second_pair(Value boxes) { return slice(boxes, -1, 2, 2); }

/// x, y, x, y, ... along a new last axis of `length`. The two need only broadcast.
Value alternate(Value x, Value y, int length) {
  const Value is_x = equal(positions(x.builder(), length, 0, 1) & 1, 0);
  return select(is_x, insert_axis(x, -1), insert_axis(y, -1));
}

std::vector<float> distinct_aspect_ratios(const Attributes& attributes) {
  std::vector<float> ratios = {1};
  for (const double listed : attributes.reals("aspect_ratios")) {
    const auto ratio = static_cast<float>(listed);
    const auto is_close = [ratio](float other) { return std::abs(ratio - other) < 1e-6F; };
    if (std::any_of(ratios.begin(), ratios.end(), is_close)) continue;
    ratios.push_back(ratio);
    if (attributes.flag("flip", true)) ratios.push_back(1 / ratio);
  }
  return ratios;
}

/// The corners of each prior relative to its centre, in pixels.
std::vector<double> prior_corners(const Attributes& attributes) {
  const std::vector<double> min_sizes = attributes.reals("min_sizes");
  const std::vector<double> max_sizes = attributes.reals("max_sizes");
  if (!max_sizes.empty()) require_count(max_sizes.size(), min_sizes.size(), "max_sizes");
  const std::vector<float> ratios = distinct_aspect_ratios(attributes);
  const size_t ratios_before_large =
      attributes.flag("min_max_aspect_ratios_order") ? 1 : ratios.size();

  std::vector<double> corners;
  const auto add = [&corners](double width, double height) {
    corners.insert(corners.end(), {-width / 2, -height / 2, width / 2, height / 2});
  };
  for (size_t size = 0; size < min_sizes.size(); ++size) {
    for (size_t ratio = 0; ratio < ratios.size(); ++ratio) {
      const double stretch = std::sqrt(ratios[ratio]);
      add(min_sizes[size] * stretch, min_sizes[size] / stretch);
      if (ratio + 1 != ratios_before_large || max_sizes.empty()) continue;
      const double side = std::sqrt(min_sizes[size] * max_sizes[size]);
      add(side, side);
    }
  }
  return corners;
}

Value variance_attribute(const OpContext& op, std::string_view name, DType dtype) {
  const std::vector<double> variances = op.attributes().reals(name);
  require_count(variances.size(), 4, name);
  return real_vector(op.builder(), dtype, variances);
}

void lower_prior_box(OpContext& op) {
  Builder& builder = op.builder();
  const Attributes& attributes = op.attributes();
  const Value features = op.tensor(0);
  const Value image = op.tensor(1);
  require_rank(features, 4, "the input");
  require_rank(image, 4, "the image");
  const DType real = op.result_dtype() == DType::f64 ? DType::f64 : DType::f32;
  const auto image_size = [&](int axis) { return dim_value(builder, image.dim(axis), real); };

  const bool has_steps = attributes.real("step_w", 0) != 0 && attributes.real("step_h", 0) != 0;
  const auto centres = [&](int axis, std::string_view step_name) {
    const Value step = has_steps ? real_constant(builder, real, attributes.real(step_name))
                                 : image_size(axis) / dim_value(builder, features.dim(axis), real);
    const Value cell = cast(positions(builder, features.dim(axis), axis - 2, 3), real);
    return (cell + attributes.real("offset", 0.5)) * step;
  };
  const std::vector<double> corners = prior_corners(attributes);
  const Value offsets = reshape(real_vector(builder, real, corners), {std::ssize(corners) / 4, 4});
  Value boxes = (alternate(centres(3, "step_w"), centres(2, "step_h"), 4) + offsets) /
                alternate(image_size(3), image_size(2), 4);
  if (attributes.flag("clip", true)) boxes = minimum(maximum(boxes, 0), 1);
  op.set(0, boxes);
  op.set(1, broadcast_to(variance_attribute(op, "variances", real), boxes.shape()));
}

void lower_box_coder(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const std::string code = attributes.text("code_type", "encode_center_size");
  const bool encodes = code == "encode_center_size";
  if (!encodes && code != "decode_center_size") unsupported("the code type '" + code + "'");
  Value target = widen(op.tensor(2));
  require_rank(op.tensor(0), 2, "the priors");
  require_rank(target, encodes ? 2 : 3, "the target");
  const int prior_axis = !encodes && attributes.integer("axis", 0) == 1 ? 0 : 1;
  const auto aligned = [&](Value per_prior) {
    const Dim count = encodes ? op.tensor(0).dim(0) : target.dim(prior_axis);
    return insert_axis(reshape(widen(per_prior), {count, 4}), 1 - prior_axis);
  };

  const Value priors = aligned(op.tensor(0));
  const Value variances = op.has(1) ? aligned(op.tensor(1))
                          : attributes.reals("variance").empty()
                              ? real_constant(op.builder(), target.dtype(), 1, {4})
                              : variance_attribute(op, "variance", target.dtype());
  // A box in pixels includes its far corner.
  const int inclusive = attributes.flag("box_normalized", true) ? 0 : 1;
  const Value prior_size = second_pair(priors) - first_pair(priors) + inclusive;
  const Value prior_centre = first_pair(priors) + prior_size * 0.5;
  if (encodes) {
    target = insert_axis(target, 1);
    const Value centre = (first_pair(target) + second_pair(target)) * 0.5;
    const Value size = second_pair(target) - first_pair(target) + inclusive;
    const Value growth = unary(Prim::log, unary(Prim::abs, size / prior_size));
    return op.set(concat({(centre - prior_centre) / prior_size, growth}, -1) / variances);
  }
  const Value deltas = variances * target;
  const Value centre = first_pair(deltas) * prior_size + prior_centre;
  const Value half_size = unary(Prim::exp, second_pair(deltas)) * prior_size * 0.5;
  op.set(concat({centre - half_size, centre + half_size - inclusive}, -1));
}

/// The corners that the first four `entries` of [N, anchors, H, W, entries] stand for.
Value yolo_corners(const OpContext& op, Value entries) {
  Builder& builder = op.builder();
  const Attributes& attributes = op.attributes();
  const DType real = entries.dtype();
  const Value sizes = reshape(cast(op.tensor(1), real), {entries.dim(0), 1, 1, 1, 2});
  const Value image = flip(sizes, -1);
  const Value grid = alternate(dim_value(builder, entries.dim(3), real),
                               dim_value(builder, entries.dim(2), real), 2);
  const Value cell = alternate(positions(builder, entries.dim(3), 1, 2),
                               positions(builder, entries.dim(2), 0, 2), 2);
  const Value anchors =
      reshape(real_vector(builder, real, attributes.reals("anchors")), {entries.dim(1), 1, 1, 2});

  const double scale = attributes.real("scale_x_y", 1);
  const Value shift = sigmoid(first_pair(entries)) * scale;
  const Value centre = (cast(cell, real) + shift - 0.5 * (scale - 1)) * image / grid;
  const Value size = unary(Prim::exp, second_pair(entries)) * anchors * image /
                     (grid * attributes.integer("downsample_ratio", 32));
  const Value near = centre - size * 0.5;
  const Value far = centre + size * 0.5;
  if (!attributes.flag("clip_bbox", true)) return concat({near, far}, -1);
  return concat({maximum(near, 0), minimum(far, image - 1)}, -1);
}

void lower_yolo_box(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const Value x = widen(op.tensor(0));
  require_rank(x, 4, "the input");
  const Dim anchors = std::ssize(attributes.integers("anchors")) / 2;
  const Dim classes = positive_attribute(op, "class_num");
  // The overlap that each anchor predicts, if any, comes before all other channels.
  const Dim overlaps = attributes.flag("iou_aware") ? anchors : 0;
  const Value channels = reshape(slice(x, 1, overlaps, x.dim(1) - overlaps),
                                 {x.dim(0), anchors, classes + 5, x.dim(2), x.dim(3)});
  const Value entries = move_axis(channels, 2, -1);

  Value confidence = sigmoid(slice(entries, -1, 4, 1));
  if (overlaps != 0) {
    const double share = attributes.real("iou_aware_factor", 0.5);
    const Value overlap = sigmoid(insert_axis(slice(x, 1, 0, overlaps), -1));
    confidence = binary(Prim::pow, confidence, 1 - share) * binary(Prim::pow, overlap, share);
  }
  const Value is_dropped = confidence < attributes.real("conf_thresh", 0.01);
  const Value scores = confidence * sigmoid(slice(entries, -1, 5, classes));
  const Dim count = anchors * x.dim(2) * x.dim(3);
  op.set(0, reshape(select(is_dropped, 0, yolo_corners(op, entries)), {x.dim(0), count, 4}));
  op.set(1, reshape(select(is_dropped, 0, scores), {x.dim(0), count, classes}));
}

}  // namespace

void add_box_ops(OpTable& table) {
  table.add("prior_box", lower_prior_box);
  table.add("box_coder", lower_box_coder);
  table.add("yolo_box", lower_yolo_box);
}

}  // namespace graphc::movement

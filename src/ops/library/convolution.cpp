#include "ops/library/convolution.h"

#include "ops/families.h"
#include "ops/movement/axes.h"
#include "ops/movement/window_padding.h"

namespace graphc {
namespace {

using namespace movement;

/// What the convolutions share: an input, and a filter of [channels, channels, sizes...].
struct ConvolutionOp {
  Value input;
  Value filter;
  int rank;  ///< The number of spatial axes.
  bool channel_last;
  int64_t groups;
  std::vector<int64_t> strides;
  Shape extents;
  Shape reaches;  ///< Of the dilated filter.
  std::vector<Padding> padding;

  ConvolutionOp(const OpContext& op, Value image, Value weights, int spatial_rank)
      : input(image),
        filter(weights),
        rank(spatial_rank),
        channel_last(is_channel_last(op)),
        groups(op.attributes().has("groups") ? positive_attribute(op, "groups") : 1),
        strides(positive_attributes(op, "strides", rank)) {
    require_rank(input, rank + 2, "the input");
    require_rank(filter, rank + 2, "the filter");
    if (!is_float(input.dtype()) || filter.dtype() != input.dtype()) {
      unsupported("the input and the filter must have one floating-point type");
    }
    extents = dims_between(input.shape(), channel_last ? 1 : 2, rank + (channel_last ? 1 : 2));
    reaches = dims_between(filter.shape(), 2, rank + 2);
    padding = window_padding(op, extents, reaches, strides);
    // Paddle ignores dilations when it chooses the padding itself.
    if (pads_to_same_size(op)) return;
    const std::vector<int64_t> dilations = positive_attributes(op, "dilations", rank);
    for (int i = 0; i < rank; ++i) reaches[i] = dilations[i] * (reaches[i] - 1) + 1;
  }

  Dim input_channels() const { return input.dim(channel_last ? -1 : 1); }

  ResultType result(const Dim& channels, const Shape& sizes) const {
    return ResultType::of(input.dtype(), channel_last ? joined({{input.dim(0)}, sizes, {channels}})
                                                      : joined({{input.dim(0), channels}, sizes}));
  }
};

/// Only what host code reads, so that equal convolutions give equal steps in any file format.
Attributes step_attributes(const OpContext& op, const ConvolutionOp& convolution) {
  const Attributes& source = op.attributes();
  Attributes attributes;
  attributes.set("strides", convolution.strides);
  attributes.set("dilations", positive_attributes(op, "dilations", convolution.rank));
  attributes.set("paddings",
                 source.integers("paddings", std::vector<int64_t>(convolution.rank, 0)));
  attributes.set("padding_algorithm", source.text("padding_algorithm", "EXPLICIT"));
  attributes.set("groups", convolution.groups);
  attributes.set("data_format", std::string(convolution.channel_last ? "NHWC" : "NCHW"));
  return attributes;
}

ResultType forward_result(const OpContext& op, const ConvolutionOp& convolution) {
  Builder& builder = op.builder();
  builder.require_equal(convolution.input_channels(),
                        convolution.filter.dim(1) * convolution.groups);
  divide_evenly(builder, convolution.filter.dim(0), convolution.groups);
  Shape sizes;
  for (int i = 0; i < convolution.rank; ++i) {
    const int64_t stride = convolution.strides[i];
    if (pads_to_same_size(op)) {
      sizes.push_back(ceil_div(convolution.extents[i], stride));
      continue;
    }
    Dim slack = convolution.extents[i] + convolution.padding[i].before +
                convolution.padding[i].after - convolution.reaches[i];
    // Paddle's division truncates, so an input that is a little too small has one position.
    if (slack.is_constant() && slack.constant() > -stride) slack = max(slack, 0);
    builder.require_at_least(slack, 0);
    sizes.push_back(builder.shorten(floor_div(slack, stride) + 1));
  }
  return convolution.result(convolution.filter.dim(0), sizes);
}

void lower_convolution(OpContext& op, int rank) {
  const ConvolutionOp convolution(op, op.tensor(0), op.tensor(1), rank);
  op.set(convolution_step(op, step_attributes(op, convolution), convolution_geometry(op, rank),
                          {op.tensor(0), op.tensor(1)}, {forward_result(op, convolution)})
             .front());
}

/// `size_operand` is where the op may have the sizes that it was asked for.
ResultType transposed_result(const OpContext& op, const ConvolutionOp& convolution,
                             size_t size_operand) {
  Builder& builder = op.builder();
  const int rank = convolution.rank;
  const Shape wanted = op.dims(size_operand, "output_size");
  const std::vector<int64_t> extra = op.attributes().integers("output_padding");
  if (!wanted.empty()) require_count(wanted.size(), rank, "output sizes");
  if (!extra.empty()) require_count(extra.size(), rank, "output paddings");

  Shape sizes;
  for (int i = 0; i < rank; ++i) {
    const Dim least = (convolution.extents[i] - 1) * convolution.strides[i] +
                      convolution.reaches[i] - convolution.padding[i].before -
                      convolution.padding[i].after;
    sizes.push_back(!wanted.empty() ? wanted[i] : least + (extra.empty() ? 0 : extra[i]));
    builder.require_at_least(sizes.back(), least);
    builder.require_at_least(sizes.back(), 0);
  }
  return convolution.result(convolution.filter.dim(1) * convolution.groups, sizes);
}

void lower_transposed_convolution(OpContext& op, int rank) {
  const ConvolutionOp convolution(op, op.tensor(0), op.tensor(1), rank);
  const ResultType result = transposed_result(op, convolution, 2);
  op.set(convolution_step(op, step_attributes(op, convolution), convolution_geometry(op, rank),
                          {op.tensor(0), op.tensor(1)}, {result})
             .front());
}

/// Checks the batches and the channels, and spells equal ones alike, as products need them.
Tensors fitted_operands(const Convolution& geometry, Tensors operands) {
  const Value filter = operands[1];
  Builder& builder = filter.builder();
  divide_evenly(builder, filter.dim(0), geometry.groups);
  const Dim batch = operands[0].dim(0);
  const auto fit = [&](Value& x, bool is_image) {
    const int axis = geometry.channel_last ? -1 : 1;
    const Dim channels = is_image ? filter.dim(1) * geometry.groups : filter.dim(0);
    builder.require_equal(x.dim(axis), channels);
    builder.require_equal(x.dim(0), batch);
    x = reshape(x, with_dim(with_dim(x.shape(), axis, channels), 0, batch));
  };
  fit(operands[0], !geometry.is_transposed);
  if (operands.size() > 2) fit(operands[2], geometry.is_transposed);
  return operands;
}

void check_output_gradient(const OpContext& op, const Convolution& geometry, Value gradient) {
  const auto rank = static_cast<int>(geometry.strides.size());
  require_rank(gradient, rank + 2, "the output's gradient");
  if (gradient.dtype() != op.tensor(0).dtype()) {
    unsupported("the output's gradient must have the input's type");
  }
  const ConvolutionOp convolution(op, op.tensor(0), op.tensor(1), rank);
  const ResultType output = geometry.is_transposed ? transposed_result(op, convolution, 3)
                                                   : forward_result(op, convolution);
  for (int axis = 0; axis < gradient.rank(); ++axis) {
    op.builder().require_equal(gradient.dim(axis), output.dims[axis].value_or(0));
  }
}

/// The step's inputs are the image, the filter, the offsets and, if there is one, the mask.
void lower_deformable_convolution(OpContext& op) {
  const ConvolutionOp convolution(op, op.tensor(0), op.tensor(2), 2);
  Attributes attributes = step_attributes(op, convolution);
  attributes.set("deformable_groups", positive_attribute(op, "deformable_groups"));
  Tensors inputs = {op.tensor(0), op.tensor(2), op.tensor(1)};
  if (op.has(3)) inputs.push_back(op.tensor(3));
  op.set(op.step(op.name(), attributes, inputs, {forward_result(op, convolution)}).front());
}

}  // namespace

Attributes convolution_attributes(const OpContext& op, int spatial_rank) {
  return step_attributes(op, ConvolutionOp(op, op.tensor(0), op.tensor(1), spatial_rank));
}

Convolution convolution_geometry(const OpContext& op, int spatial_rank) {
  const ConvolutionOp convolution(op, op.tensor(0), op.tensor(1), spatial_rank);
  Convolution geometry{op.name().find("transpose") != std::string::npos, convolution.channel_last,
                       convolution.groups, convolution.strides,
                       pads_to_same_size(op) ? std::vector<int64_t>(spatial_rank, 1)
                                             : positive_attributes(op, "dilations", spatial_rank)};
  for (const Padding& padding : convolution.padding)
    geometry.padding_before.push_back(padding.before);
  return geometry;
}

Tensors convolution_step(const OpContext& op, const Attributes& attributes,
                         const Convolution& geometry, const Tensors& operands,
                         const std::vector<ResultType>& results) {
  if (operands.size() > 2) check_output_gradient(op, geometry, operands[2]);
  Tensors values = op.step(op.name(), attributes, fitted_operands(geometry, operands), results);
  if (!values.empty()) op.builder().graph().calls.back().convolution = geometry;
  return values;
}

void add_convolution_ops(OpTable& table) {
  const auto add = [&table](const char* name, void (*lower)(OpContext&, int), int rank) {
    table.add(name, OpClass::library, [lower, rank](OpContext& op) { lower(op, rank); });
  };
  add("conv2d", lower_convolution, 2);
  add("depthwise_conv2d", lower_convolution, 2);
  add("conv3d", lower_convolution, 3);
  add("conv2d_transpose", lower_transposed_convolution, 2);
  add("depthwise_conv2d_transpose", lower_transposed_convolution, 2);
  add("conv3d_transpose", lower_transposed_convolution, 3);
  table.add("deformable_conv", OpClass::library, lower_deformable_convolution);
}

}  // namespace graphc

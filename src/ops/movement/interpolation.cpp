#include "ops/movement/interpolation.h"

#include <algorithm>
#include <cmath>

#include "ops/movement/axes.h"
#include "ops/movement/families.h"
#include "ops/movement/resampling.h"

namespace graphc::movement {
namespace {

enum class Method : uint8_t { nearest, linear, cubic };

struct ResizedAxis {
  int axis = 0;
  Dim input;
  Dim output;
  Value scale;  ///< A scalar. If present, it decides the coordinates; else the sizes do.
};

/// floor(extent * scale) in the scale's dtype. Only for a short binary fraction is that an exact
/// expression.
Dim scaled_extent(Builder& builder, const Dim& extent, Value scale) {
  if (const std::optional<double> known = builder.constant_value(scale)) {
    if (!(*known > 0 && *known < INT32_MAX)) throw InputError("cannot scale by {}", *known);
    for (int64_t denominator = 1; denominator <= 1024; denominator *= 2) {
      const double numerator = *known * static_cast<double>(denominator);
      if (numerator != std::floor(numerator)) continue;
      return floor_div(extent * static_cast<int64_t>(numerator), denominator);
    }
  }
  const Value product = dim_value(builder, extent, scale.dtype()) * scale;
  if (const std::optional<double> known = builder.constant_value(product)) {
    return truncate_to(DType::i64, *known);
  }
  return max(builder.contents(cast(product, DType::i64)).front(), 0);
}

/// One scalar for each axis, or none.
Tensors scales_of(const OpContext& op, int count) {
  const DType dtype = op.saved_before({3, 3}) ? DType::f32 : DType::f64;
  Tensors scales;
  if (op.has(3)) {
    const Value tensor = cast(op.tensor(3), dtype);
    const Value list = reshape(tensor, {element_count(tensor.shape())});
    for (int i = 0; i < count; ++i) scales.push_back(pick(list, 0, list.dim(0) == 1 ? 0 : i));
    return scales;
  }
  const std::vector<double> numbers = op.attributes().reals("scale");
  if (std::none_of(numbers.begin(), numbers.end(), [](double scale) { return scale > 0; })) {
    return scales;
  }
  if (std::ssize(numbers) < count) require_count(numbers.size(), 1, "scales");
  for (int i = 0; i < count; ++i) {
    scales.push_back(real_constant(op.builder(), dtype, numbers[numbers.size() == 1 ? 0 : i]));
  }
  return scales;
}

/// A list of sizes overrides everything. A tensor of sizes overrides the sizes that follow from
/// the scales, though not the scales. The `out_*` attributes come last.
std::vector<ResizedAxis> resized_axes(const OpContext& op, const Shape& input) {
  Builder& builder = op.builder();
  const int count = static_cast<int>(input.size()) - 2;
  if (count < 1 || count > 3) throw InputError("cannot resize {}", to_string(input));
  const std::string format = op.attributes().text("data_format", "NCHW");
  if (format != "NCHW" && format != "NHWC") unsupported("the data format '" + format + "'");

  const bool has_list = !op.tensors(2).empty();
  const Tensors scales = has_list ? Tensors{} : scales_of(op, count);
  Shape sizes;
  if (has_list || op.has(1)) {
    sizes = op.dims(has_list ? 2 : 1, "");
    require_count(sizes.size(), count, "sizes");
  }
  const std::string_view size_names[] = {"out_d", "out_h", "out_w"};
  const bool steps_by_sizes = op.attributes().flag("is_first_version") && op.saved_before({3, 0});
  std::vector<ResizedAxis> axes;
  for (int i = 0; i < count; ++i) {
    ResizedAxis resized{(format == "NCHW" ? 2 : 1) + i};
    resized.input = input[resized.axis];
    resized.output = !sizes.empty()    ? sizes[i]
                     : !scales.empty() ? scaled_extent(builder, resized.input, scales[i])
                                       : Dim(op.attributes().integer(size_names[3 - count + i]));
    builder.require_at_least(resized.output, 1);
    if (!scales.empty() && !steps_by_sizes) resized.scale = scales[i];
    axes.push_back(resized);
  }
  return axes;
}

/// How often nearest interpolation repeats each element, if Paddle's float index does just that.
std::optional<int64_t> whole_factor(Builder& builder, const ResizedAxis& resized,
                                    bool align_corners) {
  const std::optional<Dim> quotient = exact_quotient(resized.output, resized.input);
  if (!quotient || !quotient->is_constant() || quotient->constant() < 1) return {};
  const auto factor = static_cast<double>(quotient->constant());
  if (align_corners) return factor == 1 ? std::optional<int64_t>(1) : std::nullopt;
  if (resized.scale && builder.constant_value(resized.scale) != factor) return {};
  if (round_to(DType::f32, 1 / factor) * factor < 1) return {};
  return quotient->constant();
}

/// Whether no size changes, where that is not plain from the scales. Paddle then copies.
Value is_copy(Builder& builder, const std::vector<ResizedAxis>& axes) {
  Value same = integer_constant(builder, DType::boolean, 1);
  for (const ResizedAxis& resized : axes) {
    const auto scale = resized.scale ? builder.constant_value(resized.scale) : std::nullopt;
    if (!resized.scale ||
        (scale && resized.output != resized.input && (*scale < 1 || *scale >= 2))) {
      return {};
    }
    same = same & equal(size_value(builder, resized.input), size_value(builder, resized.output));
  }
  return same;
}

/// The float32 distance in the input between neighbours in the output.
Value step_of(Builder& builder, const std::vector<ResizedAxis>& axes, const ResizedAxis& resized,
              bool align_corners, bool lone_element_stays_first) {
  const auto real = [&](const Dim& dim) { return dim_value(builder, dim, DType::f32); };
  Value step = align_corners   ? real(resized.input - 1) / real(max(resized.output - 1, 1))
               : resized.scale ? cast(1 / resized.scale, DType::f32)
                               : real(resized.input) / real(resized.output);
  if (lone_element_stays_first) step = select(size_value(builder, resized.output) > 1, step, 0);
  const Value copies = align_corners ? Value() : is_copy(builder, axes);
  return copies ? select(copies, 1, step) : step;
}

std::vector<Tap> taps_of(const OpContext& op, Method method, Value position, Value step) {
  const bool align_corners = op.attributes().flag("align_corners", true);
  const Value from_corner = step * position;
  if (method == Method::nearest) return {{align_corners ? from_corner + 0.5 : from_corner}};

  const Value from_centre = step * (position + 0.5) - 0.5;
  if (method == Method::cubic) return cubic_taps(align_corners ? from_corner : from_centre);
  const bool uses_centres = !align_corners && op.attributes().integer("align_mode", 1) == 0;
  return linear_taps(uses_centres ? maximum(from_centre, 0) : from_corner);
}

Method method_of(const OpContext& op) {
  const std::string named = op.name().substr(0, op.name().find('_'));
  const std::string method = op.attributes().text("interp_method", named);
  if (method != named) unsupported("the method '" + method + "' under another's name");
  if (method == "nearest") return Method::nearest;
  return method == "bicubic" ? Method::cubic : Method::linear;
}

/// The taps of every output position of one axis, laid along `axis` of `rank`.
std::vector<Tap> axis_taps(const OpContext& op, const std::vector<ResizedAxis>& axes,
                           const ResizedAxis& resized, int axis, int rank) {
  const Method method = method_of(op);
  const bool is_double = op.tensor(0).dtype() == DType::f64 && method != Method::nearest;
  const DType real = is_double ? DType::f64 : DType::f32;
  const bool align_corners = op.attributes().flag("align_corners", true);
  const Value position = cast(positions(op.builder(), resized.output, axis, rank), real);
  // Since Paddle 3.3, it is only in images that a lone output element lies at its axis's start.
  const bool stays_first = !align_corners && (axes.size() == 2 || op.saved_before({3, 3}));
  const Value step = step_of(op.builder(), axes, resized, align_corners, stays_first);
  return taps_of(op, method, position, cast(step, real));
}

bool keeps_sizes(const std::vector<ResizedAxis>& axes) {
  return std::all_of(axes.begin(), axes.end(),
                     [](const ResizedAxis& axis) { return axis.input == axis.output; });
}

void lower_interpolation(OpContext& op) {
  // Paddle's shape rule scales in float32 and its kernel in float64: 100 * 1.05 is 104 or 105.
  op.doubt_declared_shapes();
  Builder& builder = op.builder();
  const Value x = op.tensor(0);
  const Method method = method_of(op);
  const bool align_corners = op.attributes().flag("align_corners", true);
  const std::vector<ResizedAxis> axes = resized_axes(op, x.shape());
  if (keeps_sizes(axes)) return op.set(x);

  Shape shape = x.shape();
  std::vector<AxisTaps> sampled;
  std::vector<std::pair<int, int64_t>> repeated;
  for (const ResizedAxis& resized : axes) {
    const std::optional<int64_t> factor = whole_factor(builder, resized, align_corners);
    if (factor == 1 || (factor && method == Method::nearest)) {
      repeated.emplace_back(resized.axis, *factor);
      continue;
    }
    shape[resized.axis] = resized.output;
    sampled.push_back({resized.axis, axis_taps(op, axes, resized, resized.axis, x.rank())});
  }
  Value result = resample(x, sampled, shape);
  for (const auto& [axis, factor] : repeated) result = repeat_each(result, axis, factor);
  op.set(result);
}

void lower_antialiased(OpContext& op) {
  op.doubt_declared_shapes();
  const std::string method = op.attributes().text("interp_method");
  if (method != "bilinear" && method != "bicubic") unsupported("the method '" + method + "'");
  if (op.has(1) && op.has(3)) unsupported("it has both a size and a scale");
  Value x = op.tensor(0);
  require_rank(x, 4, "the input");
  if (!is_float(x.dtype())) unsupported("it resizes integers");
  const bool align_corners = op.attributes().flag("align_corners", true);
  const std::vector<ResizedAxis> axes = resized_axes(op, x.shape());
  if (keeps_sizes(axes)) return op.set(x);
  for (const ResizedAxis& resized : {axes[1], axes[0]}) {
    const Value step = step_of(op.builder(), axes, resized, align_corners, align_corners);
    x = resize_smoothly(widen(x), resized.axis, resized.output, step, method == "bicubic");
  }
  op.set(x);
}

}  // namespace

std::vector<AxisTaps> interpolation_taps(const OpContext& op) {
  const std::vector<ResizedAxis> axes = resized_axes(op, op.tensor(0).shape());
  const bool align_corners = op.attributes().flag("align_corners", true);
  std::vector<AxisTaps> taps;
  for (const ResizedAxis& resized : axes) {
    if (keeps_sizes(axes) || whole_factor(op.builder(), resized, align_corners) == 1) continue;
    taps.push_back({resized.axis, axis_taps(op, axes, resized, 0, 1)});
  }
  return taps;
}

void add_interpolation_ops(OpTable& table) {
  for (const std::string method : {"nearest", "linear", "bilinear", "trilinear", "bicubic"}) {
    table.add(method + "_interp", lower_interpolation);
  }
  table.add("interp_antialias", lower_antialiased);
}

}  // namespace graphc::movement

#include <fmt/core.h>

#include <algorithm>

#include "convolution_definition.h"
#include "workshop.h"

namespace graphc::property {
namespace {

constexpr int64_t most_unfolded = 200'000;

/// A batch of small pictures, sounds or volumes, perhaps after a prologue that does not keep zeros.
Value fresh_input(Workshop& shop, DType dtype, bool channel_last) {
  Random& random = shop.random();
  const auto rank = random.pick<int>({1, 2, 2, 2, 2, 2, 3});
  const auto maybe_unknown = [&](int64_t extent) {
    return random.one_in(2) ? shop.symbol(extent) : extent;
  };
  Shape shape = {maybe_unknown(random.integer(1, 3))};
  for (int axis = 0; axis < rank; ++axis) {
    shape.push_back(maybe_unknown(random.integer(1, rank == 1 ? 70 : rank == 2 ? 15 : 6)));
  }
  const auto channels = random.pick<int64_t>({1, 3, 3, 4, 6, 8, 8, 16, 16, 24, 32, 40, 64});
  shape.insert(channel_last ? shape.end() : shape.begin() + 1, channels);
  const Value x = shop.input(dtype, shape);
  return random.one_in(3) ? cast(x * 0.5 + 1, dtype) : x;
}

/// One op in the making: its geometry and the shapes that follow from it.
struct Drawn {
  Convolution geometry;
  std::vector<int64_t> paddings;
  Shape filter;
  Shape result;
};

void draw_axis(Workshop& shop, const Dim& extent, int64_t most_taps, Drawn& drawn) {
  Random& random = shop.random();
  const int64_t length = shop.value_of(extent);
  int64_t taps = std::min(random.pick<int64_t>({1, 1, 2, 3, 3, 3, 3, 4, 5, 7}), most_taps);
  const auto stride = random.pick<int64_t>({1, 1, 1, 2, 2, 3});
  const auto dilation = random.pick<int64_t>({1, 1, 1, 2});
  int64_t before = random.one_in(3) ? random.integer(0, taps) : (taps - 1) * dilation / 2;
  int64_t after = random.one_in(4) ? random.integer(0, taps) : before;
  if (length + before + after < (taps - 1) * dilation + 1) taps = 1;
  const int64_t reach = (taps - 1) * dilation + 1;

  Dim size;
  if (drawn.geometry.is_transposed) {
    if ((length - 1) * stride + reach - before - after < 1) before = after = 0;
    size = (extent - 1) * stride + reach - before - after + random.integer(0, stride - 1);
    shop.builder().require_at_least(size, 0);
  } else {
    shop.builder().require_at_least(extent + before + after - reach, 0);
    size = shop.builder().shorten(floor_div(extent + before + after - reach, stride) + 1);
  }
  drawn.geometry.strides.push_back(stride);
  drawn.geometry.dilations.push_back(dilation);
  drawn.geometry.padding_before.emplace_back(before);
  drawn.paddings.insert(drawn.paddings.end(), {before, after});
  drawn.filter.emplace_back(taps);
  drawn.result.push_back(size);
}

Drawn draw_geometry(Workshop& shop, Value x, bool channel_last) {
  Random& random = shop.random();
  Drawn drawn{{.is_transposed = random.one_in(4), .channel_last = channel_last}};
  drawn.result = {x.dim(0)};
  const int64_t elements = shop.elements_of(x);
  int64_t unfolded = elements;
  for (int axis = 0; axis < x.rank() - 2; ++axis) {
    draw_axis(shop, x.dim(axis + (channel_last ? 1 : 2)),
              std::max<int64_t>(most_unfolded / unfolded, 1), drawn);
    unfolded *= drawn.filter.back().constant();
    if (drawn.geometry.is_transposed) unfolded *= drawn.geometry.strides.back();
  }

  const int64_t channels = x.dim(channel_last ? -1 : 1).constant();
  const auto groups = random.pick<int64_t>({1, 1, 1, 1, 2, 4, channels, channels});
  drawn.geometry.groups = channels % groups == 0 ? groups : 1;
  const int64_t inner = channels / drawn.geometry.groups;
  const int64_t most = std::min(most_terms / unfolded, 30'000 * inner / elements);
  int64_t outer = drawn.geometry.groups > 1 && inner == 1
                      ? random.pick<int64_t>({1, 1, 1, 2})
                      : random.pick<int64_t>({1, 2, 5, 8, 8, 16, 16, 24, 32, 33, 64, 72});
  while (outer > 1 && outer > most) outer /= 2;
  drawn.filter.insert(drawn.filter.begin(), {outer * drawn.geometry.groups, inner});
  if (drawn.geometry.is_transposed) {
    drawn.filter[0] = channels;
    drawn.filter[1] = outer;
  }
  drawn.result.insert(channel_last ? drawn.result.end() : drawn.result.begin() + 1,
                      outer * drawn.geometry.groups);
  return drawn;
}

Call call_for(const Drawn& drawn) {
  const Convolution& geometry = drawn.geometry;
  const bool is_gradient = geometry.gives_input_gradient || geometry.gives_filter_gradient;
  Call call{fmt::format("conv{}d{}{}", geometry.strides.size(),
                        geometry.is_transposed ? "_transpose" : "", is_gradient ? "_grad" : "")};
  call.reason = "library";
  call.convolution = geometry;
  call.attributes.set("strides", geometry.strides);
  call.attributes.set("dilations", geometry.dilations);
  call.attributes.set("paddings", drawn.paddings);
  call.attributes.set("groups", geometry.groups);
  call.attributes.set("data_format", std::string(geometry.channel_last ? "NHWC" : "NCHW"));
  call.attributes.set("input_gradient", geometry.gives_input_gradient);
  call.attributes.set("filter_gradient", geometry.gives_filter_gradient);
  return call;
}

Value gradients(Workshop& shop, Value x, Value filter, Drawn drawn) {
  Convolution& geometry = drawn.geometry;
  const int64_t wanted = shop.random().integer(1, 3);
  geometry.gives_input_gradient = (wanted & 1) != 0;
  geometry.gives_filter_gradient = (wanted & 2) != 0;
  const Value dy = shop.input(x.dtype(), drawn.result);
  std::vector<Value> definitions;
  if (geometry.gives_input_gradient) {
    definitions.push_back(geometry.is_transposed ? features_from(dy, filter, x.shape(), geometry)
                                                 : image_from(dy, filter, x.shape(), geometry));
  }
  if (geometry.gives_filter_gradient) {
    definitions.push_back(geometry.is_transposed ? filter_from(dy, x, drawn.filter, geometry)
                                                 : filter_from(x, dy, drawn.filter, geometry));
  }
  const std::vector<Value> results = shop.call(call_for(drawn), {x, filter, dy}, definitions);
  if (results.size() == 1) return results[0];
  const auto flat = [](Value value) { return reshape(value, {element_count(value.shape())}); };
  return concat({flat(results[0]), flat(results[1])}, 0);
}

}  // namespace

Value convolution(Workshop& shop, Value x, Value) {
  Random& random = shop.random();
  const bool channel_last = random.one_in(2);
  const int64_t elements = shop.elements_of(x);
  x = as_factor(shop, x);
  if (x.rank() < 3 || x.rank() > 5 || elements < 30 || elements > 20'000 ||
      shop.value_of(x.dim(channel_last ? -1 : 1)) > 300) {
    x = fresh_input(shop, x.dtype(), channel_last);
  }
  // As in Paddle, one spatial axis is spelled as two.
  Shape shape = x.shape();
  if (x.rank() == 3) shape.insert(shape.begin() + (channel_last ? 1 : 2), 1);
  Dim& channels = channel_last ? shape.back() : shape[1];
  channels = shop.builder().require_equal(channels, shop.value_of(channels));
  x = reshape(x, shape);

  const Drawn drawn = draw_geometry(shop, x, channel_last);
  const Value filter = shop.input(x.dtype(), drawn.filter);
  if (random.one_in(4)) return gradients(shop, x, filter, drawn);
  const Value definition = drawn.geometry.is_transposed
                               ? image_from(x, filter, drawn.result, drawn.geometry)
                               : features_from(x, filter, drawn.result, drawn.geometry);
  const Value sums = shop.call(call_for(drawn), {x, filter}, {definition})[0];
  return with_epilogue(shop, sums, channel_last ? -1 : 1,
                       shop.elements_of(filter) / drawn.filter[0].constant());
}

}  // namespace graphc::property

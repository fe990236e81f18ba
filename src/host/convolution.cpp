#include "host/convolution.h"

#include <algorithm>

#include "host/host_table.h"
#include "host/matrix.h"
#include "support/parallel.h"

namespace graphc::host {
namespace {

/// The unfolded image is built a few channels at a time, in about this many elements.
constexpr int64_t unfolded_budget = int64_t{1} << 21;

/// Consecutive feature positions whose reads under one tap all lie inside the image.
struct Run {
  int64_t tap, feature, image, length;
};

/// The feature positions [first, end) that read inside the image, and where position 0 would read.
struct Reach {
  int64_t first, end, origin;
};

Reach reach_of(const ConvGeometry::Axis& axis, int64_t tap) {
  const int64_t origin = tap * axis.dilation - axis.padding;
  const auto positions_below = [&](int64_t limit) {
    return std::min(axis.features,
                    (std::max<int64_t>(limit - origin, 0) + axis.stride - 1) / axis.stride);
  };
  return {positions_below(0), positions_below(axis.image), origin};
}

std::vector<Run> runs_of(const ConvGeometry& geometry) {
  const auto& [depth, height, width] = geometry.axes;
  std::vector<Run> runs;
  for (int64_t tap = 0; tap < geometry.tap_count(); ++tap) {
    const Reach planes = reach_of(depth, tap / width.taps / height.taps);
    const Reach rows = reach_of(height, tap / width.taps % height.taps);
    const Reach columns = reach_of(width, tap % width.taps);
    if (columns.first >= columns.end) continue;
    for (int64_t plane = planes.first; plane < planes.end; ++plane) {
      for (int64_t row = rows.first; row < rows.end; ++row) {
        const int64_t image_row = (plane * depth.stride + planes.origin) * height.image +
                                  row * height.stride + rows.origin;
        runs.push_back({tap, (plane * height.features + row) * width.features + columns.first,
                        image_row * width.image + columns.first * width.stride + columns.origin,
                        columns.end - columns.first});
      }
    }
  }
  return runs;
}

/// [batch, rows, columns] as [batch, columns, rows].
template <typename T>
std::vector<T> transposed(const std::vector<T>& values, int64_t rows, int64_t columns) {
  std::vector<T> result(values.size());
  for (int64_t start = 0; start < std::ssize(values); start += rows * columns) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        result[start + column * rows + row] = values[start + row * columns + column];
      }
    }
  }
  return result;
}

/// Holds the three tensors with their channels first. Each product fills the one that is missing.
template <typename T>
class Convolver {
public:
  explicit Convolver(const ConvGeometry& geometry)
      : geometry_(geometry),
        runs_(runs_of(geometry)),
        stride_(geometry.axes[2].stride),
        taps_(geometry.tap_count()),
        image_size_(geometry.image_size()),
        feature_size_(geometry.feature_size()),
        filter_width_(geometry.image_channels * taps_) {}

  Tensor forward(const Tensor& image, const Tensor& filter, int threads) {
    image_ = load(image, image_size_);
    filter_ = values_of<T>(filter);
    features_.resize(product(geometry_.feature_dims));
    parallel_for(geometry_.batch * geometry_.groups, threads, [this](int64_t slab) {
      geometry_.image_channels == 1 ? forward_directly(slab) : forward_by_unfolding(slab);
    });
    return store(image.dtype, geometry_.feature_dims, features_, feature_size_);
  }

  Tensor backward_data(const Tensor& features, const Tensor& filter, int threads) {
    features_ = load(features, feature_size_);
    filter_ = values_of<T>(filter);
    image_.resize(product(geometry_.image_dims));
    parallel_for(geometry_.batch * geometry_.groups, threads, [this](int64_t slab) {
      for_each_chunk([&](int64_t first, int64_t count, std::vector<T>& unfolded) {
        add_product<T>(count * taps_, feature_size_, geometry_.feature_channels,
                       {filter_of(slab, first), filter_width_, true},
                       {features_of(slab), feature_size_}, unfolded.data(), feature_size_);
        for_each_read(slab, first, count, unfolded, [](T& pixel, T& copy) { pixel += copy; });
      });
    });
    return store(features.dtype, geometry_.image_dims, image_, image_size_);
  }

  Tensor backward_filter(const Tensor& image, const Tensor& features, int threads) {
    image_ = load(image, image_size_);
    features_ = load(features, feature_size_);
    filter_.resize(product(geometry_.filter_dims));
    parallel_for(geometry_.groups, threads, [this](int64_t group) {
      for (int64_t item = 0; item < geometry_.batch; ++item) {
        add_to_filter(item * geometry_.groups + group);
      }
    });
    return tensor_of(image.dtype, geometry_.filter_dims, filter_);
  }

private:
  // A slab is one group of one item of the batch.
  T* image_of(int64_t slab, int64_t channel) {
    return image_.data() + (slab * geometry_.image_channels + channel) * image_size_;
  }
  T* features_of(int64_t slab) {
    return features_.data() + slab * geometry_.feature_channels * feature_size_;
  }
  T* filter_of(int64_t slab, int64_t channel) {
    const int64_t group = slab % geometry_.groups;
    return filter_.data() + group * geometry_.feature_channels * filter_width_ + channel * taps_;
  }

  std::vector<T> load(const Tensor& tensor, int64_t size) const {
    if (!geometry_.channel_last) return values_of<T>(tensor);
    return transposed(values_of<T>(tensor), size, tensor.dims.back());
  }

  Tensor store(DType dtype, const Dims& dims, const std::vector<T>& values, int64_t size) const {
    if (!geometry_.channel_last) return tensor_of(dtype, dims, values);
    return tensor_of(dtype, dims, transposed(values, dims.back(), size));
  }

  /// Calls `use(first channel, count, zeros of [count * taps, feature size])`.
  void for_each_chunk(const auto& use) const {
    const int64_t per_channel = product({taps_, feature_size_});
    const int64_t step = unfolded_budget / std::max<int64_t>(per_channel, 1) + 1;
    std::vector<T> unfolded;
    for (int64_t first = 0; first < geometry_.image_channels; first += step) {
      const int64_t count = std::min(step, geometry_.image_channels - first);
      unfolded.assign(count * per_channel, 0);
      use(first, count, unfolded);
    }
  }

  /// Calls `use(pixel, its copy in the unfolded image)`.
  void for_each_read(int64_t slab, int64_t first, int64_t count, std::vector<T>& unfolded,
                     const auto& use) {
    for (int64_t channel = 0; channel < count; ++channel) {
      for (const Run& run : runs_) {
        T* pixels = image_of(slab, first + channel) + run.image;
        T* copies = unfolded.data() + (channel * taps_ + run.tap) * feature_size_ + run.feature;
        for (int64_t i = 0; i < run.length; ++i) use(pixels[i * stride_], copies[i]);
      }
    }
  }

  void forward_by_unfolding(int64_t slab) {
    for_each_chunk([&](int64_t first, int64_t count, std::vector<T>& unfolded) {
      for_each_read(slab, first, count, unfolded, [](T& pixel, T& copy) { copy = pixel; });
      add_product<T>(geometry_.feature_channels, feature_size_, count * taps_,
                     {filter_of(slab, first), filter_width_}, {unfolded.data(), feature_size_},
                     features_of(slab), feature_size_);
    });
  }

  /// A depthwise convolution uses each copy so seldom that unfolding does not pay.
  void forward_directly(int64_t slab) {
    for (int64_t channel = 0; channel < geometry_.feature_channels; ++channel) {
      for (const Run& run : runs_) {
        const T weight = filter_of(slab, 0)[channel * taps_ + run.tap];
        const T* pixels = image_of(slab, 0) + run.image;
        T* sums = features_of(slab) + channel * feature_size_ + run.feature;
        for (int64_t i = 0; i < run.length; ++i) sums[i] += weight * pixels[i * stride_];
      }
    }
  }

  void add_to_filter(int64_t slab) {
    for_each_chunk([&](int64_t first, int64_t count, std::vector<T>& unfolded) {
      for_each_read(slab, first, count, unfolded, [](T& pixel, T& copy) { copy = pixel; });
      add_product<T>(geometry_.feature_channels, count * taps_, feature_size_,
                     {features_of(slab), feature_size_}, {unfolded.data(), feature_size_, true},
                     filter_of(slab, first), filter_width_);
    });
  }

  const ConvGeometry& geometry_;
  std::vector<Run> runs_;
  int64_t stride_, taps_, image_size_, feature_size_, filter_width_;
  std::vector<T> image_, filter_, features_;
};

Tensor with_convolver(const ConvGeometry& geometry, DType dtype, const auto& use) {
  return dtype == DType::f64 ? use(Convolver<double>(geometry)) : use(Convolver<float>(geometry));
}

std::vector<Tensor> run_convolution(const HostCall& call) {
  const Tensor& image = input_of(call, 0);
  const Tensor& filter = input_of(call, 1);
  const ConvGeometry geometry(call.attributes, image.dims, filter.dims, result_of(call, 0).dims);
  return {convolve(geometry, image, filter, call.threads)};
}

std::vector<Tensor> run_transposed_convolution(const HostCall& call) {
  const Tensor& features = input_of(call, 0);
  const Tensor& filter = input_of(call, 1);
  const ConvGeometry geometry(call.attributes, result_of(call, 0).dims, filter.dims, features.dims,
                              true);
  return {convolve_backward_data(geometry, features, filter, call.threads)};
}

}  // namespace

Tensor convolve(const ConvGeometry& geometry, const Tensor& image, const Tensor& filter,
                int threads) {
  return with_convolver(geometry, image.dtype,
                        [&](auto convolver) { return convolver.forward(image, filter, threads); });
}

Tensor convolve_backward_data(const ConvGeometry& geometry, const Tensor& features,
                              const Tensor& filter, int threads) {
  return with_convolver(geometry, features.dtype, [&](auto convolver) {
    return convolver.backward_data(features, filter, threads);
  });
}

Tensor convolve_backward_filter(const ConvGeometry& geometry, const Tensor& image,
                                const Tensor& features, int threads) {
  return with_convolver(geometry, image.dtype, [&](auto convolver) {
    return convolver.backward_filter(image, features, threads);
  });
}

std::vector<HostOp> convolution_ops() {
  return {{"conv2d", run_convolution},
          {"depthwise_conv2d", run_convolution},
          {"conv3d", run_convolution},
          {"conv2d_transpose", run_transposed_convolution},
          {"depthwise_conv2d_transpose", run_transposed_convolution},
          {"conv3d_transpose", run_transposed_convolution}};
}

}  // namespace graphc::host

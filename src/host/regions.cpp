#include <algorithm>
#include <cmath>
#include <functional>

#include "host/boxes.h"
#include "host/host_table.h"
#include "host/plane.h"
#include "host/tensors.h"

// Ops that cut a grid of bins out of a feature map for each box.
namespace graphc::host {
namespace {

/// A box so large that it needs more samples than this along one side of a bin is a fault.
constexpr int64_t most_samples = 1 << 16;

/// One of `count` bins along one side of a box, in the coordinates of the feature map.
struct Bin {
  float near, far;  ///< Of the box.
  float number, count;
};

using BinPooling = std::function<double(const Plane&, Bin vertical, Bin horizontal)>;

std::vector<Tensor> pool_regions(const HostCall& call, const BinPooling& pool) {
  const Tensor& x = input_of(call, 0, {any, any, any, any});
  const Tensor& boxes = input_of(call, 1, {any, 4});
  const std::vector<int64_t> images =
      call.inputs.size() > 2 ? images_of_boxes(call.inputs[2], boxes.dims[0]) : Dims(boxes.dims[0]);
  const int64_t rows = positive_attribute(call.attributes, "pooled_height", 1);
  const int64_t columns = positive_attribute(call.attributes, "pooled_width", 1);
  const auto scale = static_cast<float>(call.attributes.real("spatial_scale", 1));
  const auto bin = [scale](float near, float far, int64_t number, int64_t count) {
    return Bin{near * scale, far * scale, static_cast<float>(number), static_cast<float>(count)};
  };

  const std::vector<double> pixels = values_of<double>(x);
  const Dims dims = {boxes.dims[0], x.dims[1], rows, columns};
  std::vector<double> pooled;
  pooled.reserve(product(dims));
  for (int64_t index = 0; index < boxes.dims[0]; ++index) {
    const Box box = box_at(boxes, index);
    const int64_t first_plane = checked_index(images[index], x.dims[0]) * x.dims[1];
    for (int64_t channel = 0; channel < x.dims[1]; ++channel) {
      const Plane plane{pixels.data() + (first_plane + channel) * x.dims[2] * x.dims[3], x.dims[2],
                        x.dims[3]};
      for (int64_t i = 0; i < rows * columns; ++i) {
        pooled.push_back(pool(plane, bin(box.top, box.bottom, i / columns, rows),
                              bin(box.left, box.right, i % columns, columns)));
      }
    }
  }
  return {tensor_of(x.dtype, dims, pooled)};
}

/// Evenly spaced points along one side of a bin.
struct Samples {
  Samples(Bin bin, bool aligned, int64_t wanted) {
    const float shift = aligned ? 0.5F : 0;
    const float length = (bin.far - shift) - (bin.near - shift);
    size = (aligned ? length : std::max(length, 1.0F)) / bin.count;
    start = bin.near - shift + bin.number * size;
    count = wanted > 0 ? wanted : std::max<int64_t>(truncate_to(DType::i32, std::ceil(size)), 0);
    if (count > most_samples) throw InputError("a bin would need {} samples a side", count);
  }

  /// A point within one pixel of the border moves onto it. Those further out stay out.
  double at(int64_t sample, int64_t extent) const {
    const double point =
        start + (static_cast<float>(sample) + 0.5F) * size / static_cast<float>(count);
    const auto limit = static_cast<double>(extent);
    return point < -1 || point > limit ? point : std::max(std::min(point, limit - 1), 0.0);
  }

  float start, size;
  int64_t count;
};

std::vector<Tensor> roi_align(const HostCall& call) {
  const bool aligned = call.attributes.flag("aligned");
  const int64_t wanted = call.attributes.integer("sampling_ratio", -1);
  return pool_regions(call, [&](const Plane& plane, Bin vertical, Bin horizontal) {
    const Samples rows(vertical, aligned, wanted), columns(horizontal, aligned, wanted);
    double sum = 0;
    for (int64_t row = 0; row < rows.count; ++row) {
      for (int64_t column = 0; column < columns.count; ++column) {
        sum += plane.bilinear(rows.at(row, plane.height), columns.at(column, plane.width));
      }
    }
    return sum / static_cast<double>(std::max<int64_t>(rows.count * columns.count, 1));
  });
}

/// The whole pixels [first, end) of a bin.
std::pair<int64_t, int64_t> pixels_of(Bin bin, int64_t extent) {
  const float start = std::round(bin.near);
  const float size = std::max(std::round(bin.far) - start + 1, 1.0F) / bin.count;
  const auto clipped = [&](float offset) {
    return std::clamp<int64_t>(truncate_to(DType::i32, start + offset), 0, extent);
  };
  return {clipped(std::floor(bin.number * size)), clipped(std::ceil((bin.number + 1) * size))};
}

double largest_in_bin(const Plane& plane, Bin vertical, Bin horizontal) {
  const auto [top, bottom] = pixels_of(vertical, plane.height);
  const auto [left, right] = pixels_of(horizontal, plane.width);
  double largest = top < bottom && left < right ? -HUGE_VAL : 0;
  for (int64_t row = top; row < bottom; ++row) {
    for (int64_t column = left; column < right; ++column) {
      largest = std::max(largest, plane.at(row, column));
    }
  }
  return largest;
}

}  // namespace

std::vector<HostOp> region_ops() {
  return {{"roi_align", roi_align},
          {"roi_pool", [](const HostCall& call) { return pool_regions(call, largest_in_bin); }}};
}

}  // namespace graphc::host

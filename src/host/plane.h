#pragma once

#include <cmath>
#include <cstdint>

namespace graphc::host {

/// One channel of an image, surrounded by zeros.
struct Plane {
  const double* pixels = nullptr;
  int64_t height = 0, width = 0;

  double at(int64_t row, int64_t column) const {
    const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
    return is_inside ? pixels[row * width + column] : 0;
  }

  double bilinear(double y, double x) const {
    if (!(y > -1 && y < static_cast<double>(height) && x > -1 && x < static_cast<double>(width))) {
      return 0;
    }
    const double top = std::floor(y), left = std::floor(x);
    const auto row = static_cast<int64_t>(top), column = static_cast<int64_t>(left);
    const auto along_row = [&](int64_t at_row) {
      return at(at_row, column) * (1 - (x - left)) + at(at_row, column + 1) * (x - left);
    };
    return along_row(row) * (1 - (y - top)) + along_row(row + 1) * (y - top);
  }
};

}  // namespace graphc::host

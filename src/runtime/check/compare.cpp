#include "runtime/check/compare.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <utility>

namespace graphc {
namespace {

/// A bool's byte is taken as it is, since anything but 0 or 1 is a fault.
int64_t raw_integer(const Tensor& tensor, int64_t index) {
  return tensor.dtype == DType::boolean ? tensor.bytes[index] : tensor.integer_at(index);
}

double distance(const Tensor& a, const Tensor& b, int64_t index) {
  if (!is_float(a.dtype)) {
    const __int128_t difference = __int128_t{raw_integer(a, index)} - raw_integer(b, index);
    return std::fabs(static_cast<double>(difference));
  }
  const double x = a.real_at(index);
  const double y = b.real_at(index);
  if (x == y || (std::isnan(x) && std::isnan(y))) return 0;
  return std::isunordered(x, y) ? std::numeric_limits<double>::infinity() : std::fabs(x - y);
}

std::string format_element(const Tensor& tensor, int64_t index) {
  if (!is_float(tensor.dtype)) return std::to_string(raw_integer(tensor, index));
  if (tensor.dtype == DType::f64) return fmt::format("{}", tensor.real_at(index));
  return fmt::format("{}", static_cast<float>(tensor.real_at(index)));
}

std::vector<int64_t> coordinates(int64_t index, std::vector<int64_t> dims) {
  for (size_t axis = dims.size(); axis-- > 0;) {
    const int64_t extent = dims[axis];
    dims[axis] = index % extent;
    index /= extent;
  }
  return dims;
}

}  // namespace

Evidence& Evidence::operator+=(const Evidence& other) {
  elements += other.elements;
  telling += other.telling;
  return *this;
}

Evidence evidence_of(const BoundedTensor& expected) {
  Evidence evidence{expected.value.element_count()};
  const auto* radii = expected.radius.data<double>();
  for (int64_t i = 0; i < evidence.elements; ++i) {
    const double value = expected.value.real_at(i);
    if (radii[i] <= 0.03 * std::fabs(value) + 1e-3) ++evidence.telling;
  }
  return evidence;
}

std::string find_mismatch(const Tensor& actual, const BoundedTensor& expected) {
  const Tensor& wanted = expected.value;
  if (actual.dtype != wanted.dtype || actual.dims != wanted.dims) {
    return fmt::format("it is {}{} and should be {}{}", dtype_name(actual.dtype),
                       format_dims(actual.dims), dtype_name(wanted.dtype),
                       format_dims(wanted.dims));
  }
  const auto* radii = expected.radius.data<double>();
  const int64_t count = wanted.element_count();
  int64_t wrong = 0;
  std::pair<double, int64_t> worst = {0, 0};
  for (int64_t i = 0; i < count; ++i) {
    const double apart = distance(actual, wanted, i);
    // The margin covers the rounding of the radius itself.
    if (apart <= radii[i] * (1 + 0x1p-40)) continue;
    if (wrong++ == 0 || apart - radii[i] > worst.first) worst = {apart - radii[i], i};
  }
  if (wrong == 0) return "";
  const int64_t at = worst.second;
  return fmt::format(
      "{} of {} elements are wrong; the worst, at {}, is {} and should be {} (tolerance {:.2g})",
      wrong, count, format_dims(coordinates(at, wanted.dims)), format_element(actual, at),
      format_element(wanted, at), radii[at]);
}

}  // namespace graphc

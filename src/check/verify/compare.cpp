#include "check/verify/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "check/reference/array.h"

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

/// The median size of the numbers other than 0, but at most 1, lest a mask's huge values count.
double typical_size(const Tensor& tensor) {
  std::vector<double> sizes;
  const int64_t count = tensor.element_count();
  for (int64_t i = 0; i < count; i += (count / 1024) | 1) {
    const double size = std::fabs(tensor.real_at(i));
    if (size > 0) sizes.push_back(std::min(size, 1.0));
  }
  if (sizes.empty()) return 0.01;
  const auto middle = sizes.begin() + static_cast<ptrdiff_t>(sizes.size() / 2);
  std::nth_element(sizes.begin(), middle, sizes.end());
  return std::max(*middle, 1e-20);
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
  const double typical = typical_size(expected.value);
  for (int64_t i = 0; i < evidence.elements; ++i) {
    const double value = expected.value.real_at(i);
    if (std::isfinite(radii[i]) && radii[i] <= 0.04 * (std::fabs(value) + typical))
      ++evidence.telling;
  }
  return evidence;
}

std::string find_mismatch(const Tensor& actual, const BoundedTensor& expected,
                          const Selection* selection) {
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
  const std::vector<int64_t> place =
      selection != nullptr ? reference::coordinates_of(selection->positions[at], selection->dims)
                           : reference::coordinates_of(at, wanted.dims);
  return fmt::format(
      "{} of {} {}elements are wrong; the worst, at {}, is {} and should be {} (tolerance {:.2g})",
      wrong, count, selection != nullptr ? "sampled " : "", format_dims(place),
      format_element(actual, at), format_element(wanted, at), radii[at]);
}

}  // namespace graphc

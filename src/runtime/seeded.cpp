#include "runtime/seeded.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

struct Range {
  double low;
  double high;
};

Tensor draw(uint64_t seed, std::string_view name, DType dtype, std::vector<int64_t> dims,
            Range range) {
  if (dtype == DType::opaque) {
    throw InputError("'{}' has a dtype that graphc cannot compute with", printable(name));
  }
  check_shape_limits(dims);
  Tensor tensor = Tensor::zeros(dtype, std::move(dims));
  Random random(hash_combine(seed, digest_of(name).low));
  for (int64_t i = 0, count = tensor.element_count(); i < count; ++i) {
    if (is_float(dtype)) {
      tensor.set_real(i, random.real(range.low, range.high));
    } else {
      tensor.set_integer(i, random.integer(0, 1));
    }
  }
  return tensor;
}

Range parameter_range(std::string_view name, const std::vector<int64_t>& dims) {
  // Optimiser state is known only by the names that Paddle gives it.
  const auto is_named = [&](const char* part) { return name.find(part) != name.npos; };
  if (is_named("learning_rate")) return {0.01, 0.01};
  if (is_named("_moment") || is_named("_velocity")) return {0, 0};
  if (std::count_if(dims.begin(), dims.end(), [](int64_t dim) { return dim > 1; }) <= 1) {
    return {0.5, 1};
  }
  // A matrix is [in, out], and a filter is [out, in, ...].
  double fan_in = 1;
  for (size_t axis = 1; axis < dims.size(); ++axis) fan_in *= static_cast<double>(dims[axis]);
  if (dims.size() == 2) fan_in = static_cast<double>(dims[0]);
  const double bound = std::sqrt(3 / std::max(fan_in, 1.0));
  return {-bound, bound};
}

}  // namespace

Tensor seeded_input(uint64_t seed, std::string_view name, DType dtype, std::vector<int64_t> dims) {
  return draw(seed, name, dtype, std::move(dims), {-1, 1});
}

Tensor seeded_parameter(uint64_t seed, std::string_view name, DType dtype,
                        std::vector<int64_t> dims) {
  const Range range = parameter_range(name, dims);
  return draw(seed, name, dtype, std::move(dims), range);
}

int64_t random_stream(uint64_t seed, int64_t step) {
  return static_cast<int64_t>(Random(hash_combine(Random(seed).bits(), step)).bits());
}

}  // namespace graphc

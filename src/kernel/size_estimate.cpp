#include "kernel/size_estimate.h"

#include <cmath>

namespace graphc {
namespace {

/// The same for every symbolic dim, however it is spelled, so that equal layers fuse equally.
constexpr double typical_unknown_dim = 64;

}  // namespace

double estimated_elements(const Shape& shape) {
  double count = 1;
  for (const Dim& dim : shape) {
    if (dim.is_constant()) {
      count *= static_cast<double>(dim.constant());
      continue;
    }
    const Term& leading = dim.terms().front();
    count *= std::abs(static_cast<double>(leading.coefficient));
    for (size_t i = 0; i < leading.factors.size(); ++i) count *= typical_unknown_dim;
  }
  return count;
}

}  // namespace graphc

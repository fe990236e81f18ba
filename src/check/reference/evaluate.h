#pragma once

#include <vector>

#include "graph/function.h"
#include "tensor/tensor.h"

namespace graphc {

/// The reference evaluator: runs one primitive at a time on the host, with sums in high precision.
/// Each input needs its node's dtype and element count. Throws InputError for sizes that do not
/// fit the function.
std::vector<Tensor> evaluate_function(const Function& function, const Bindings& symbols,
                                      const std::vector<const Tensor*>& inputs);

/// The liberties that a correct implementation may take.
struct Accuracy {
  /// Approximate division, roots and transcendental functions, and subnormals flushed to zero.
  bool fast_math = false;
};

/// A result, and for each element how far from it a correct implementation may land.
struct BoundedTensor {
  Tensor value;
  /// float64. Infinite where rounding could lead anywhere, as at a pole.
  Tensor radius;
};

/// evaluate_function with a running error bound, so the tolerance follows the dtypes, the length
/// of each reduction and the conditioning of each element. What must be exact has radius 0.
std::vector<BoundedTensor> evaluate_with_bounds(const Function& function, const Bindings& symbols,
                                                const std::vector<const Tensor*>& inputs,
                                                const Accuracy& accuracy);

}  // namespace graphc

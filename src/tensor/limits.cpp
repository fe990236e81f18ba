#include "tensor/limits.h"

#include "support/error.h"
#include "tensor/tensor.h"

namespace graphc {

bool exceeds_element_limit(const std::vector<int64_t>& dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (dim > 0 && (__builtin_mul_overflow(count, dim, &count) || count > max_elements))
      return true;
  }
  return false;
}

void check_shape_limits(const std::vector<int64_t>& dims) {
  if (dims.size() > max_rank) {
    throw InputError("a tensor has rank {}; the limit is {}", dims.size(), max_rank);
  }
  if (exceeds_element_limit(dims)) {
    throw InputError("the shape {} has too many elements; the limit is 2^48", format_dims(dims));
  }
}

}  // namespace graphc

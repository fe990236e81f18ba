#include "ops/training/adjoints.h"

namespace graphc::training {

void set_if_wanted(OpContext& op, size_t result, const std::function<Value()>& gradient) {
  if (op.has_result(result)) op.set(result, gradient());
}

Value count_like(Value like, const Dim& count) {
  return cast(size_value(like.builder(), count), compute_dtype(like.dtype()));
}

Shape collapsed(Shape shape, const Axes& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

}  // namespace graphc::training

#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

// Mixed-precision training multiplies the loss by a factor, so that small gradients survive
// float16. These ops undo that, and adapt the factor.
namespace graphc::training {
namespace {

void check_finite_and_unscale(OpContext& op) {
  const Value inverse = 1 / as_scalar(op.tensor(1));
  Value overflowed = integer_constant(op.builder(), DType::i32, 0);
  Tensors unscaled;
  for (const Value gradient : op.tensors(0)) {
    const Value wide = widen(gradient);
    unscaled.push_back(wide * cast(inverse, wide.dtype()));
    const Value faults = cast(~is_finite(unscaled.back()), DType::i32);
    overflowed = maximum(overflowed, reduce(Prim::reduce_max, flatten(faults), {0}, false));
  }
  op.set(0, unscaled);
  op.set(1, reshape(overflowed > 0, {1}));
}

void update_loss_scaling(OpContext& op) {
  const Attributes& attributes = op.attributes();
  const Value overflowed = as_scalar(op.tensor(1));
  Tensors gradients;
  for (const Value gradient : op.tensors(0)) gradients.push_back(select(overflowed, 0, gradient));
  op.set(0, gradients);

  const Value factor = op.tensor(2);
  const Value good_steps = select(overflowed, 0, op.tensor(3) + 1);
  const Value bad_steps = select(overflowed, op.tensor(4) + 1, 0);
  const Value grows = ~overflowed & equal(good_steps, attributes.integer("incr_every_n_steps"));
  const Value shrinks =
      overflowed & equal(bad_steps, attributes.integer("decr_every_n_nan_or_inf"));
  const Value larger = factor * attributes.real("incr_ratio");
  const Value smaller = maximum(factor * attributes.real("decr_ratio"), 1);

  const Value frozen = op.scalar(5, "stop_update", DType::boolean, 0);
  const auto write = [&](size_t result, Value next) {
    const Value old = op.tensor(result + 1);
    op.set(result, select(frozen, old, reshape(next, old.shape())));
  };
  write(1, select(shrinks, smaller, select(grows & is_finite(larger), larger, factor)));
  write(2, select(grows, 0, good_steps));
  write(3, select(shrinks, 0, bad_steps));
}

}  // namespace

void add_loss_scaling(OpTable& table) {
  table.add("check_finite_and_unscale_", check_finite_and_unscale);
  table.add("update_loss_scaling_", update_loss_scaling, {{0, 0}, {1, 2}, {2, 3}, {3, 4}});
}

}  // namespace graphc::training

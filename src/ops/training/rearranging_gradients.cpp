#include "ops/movement/axes.h"
#include "ops/movement/rearranging.h"
#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

// The gradient of a rearrangement is the opposite rearrangement.
namespace graphc::training {

using namespace movement;

void add_rearranging_gradients(OpTable& table) {
  table.add("roll_grad", [](OpContext& op) {
    std::vector<Dim> shifts = op.dims(2, "shifts");
    for (Dim& shift : shifts) shift = -shift;
    op.set(roll(op.tensor(1), op.attributes().integers("axis"), shifts));
  });
  table.add("pixel_shuffle_grad", on_images([](const OpContext& op, Value dy) {
              return pixel_unshuffle(dy, positive_attribute(op, "upscale_factor"));
            }));
  table.add("pixel_unshuffle_grad", on_images([](const OpContext& op, Value dy) {
              return pixel_shuffle(dy, positive_attribute(op, "downscale_factor"));
            }));
  table.add("channel_shuffle_grad", on_images([](const OpContext& op, Value dy) {
              const Dim groups = positive_attribute(op, "groups");
              return channel_shuffle(dy, divide_evenly(op.builder(), dy.dim(1), groups));
            }));
  table.add("unfold_grad", [](OpContext& op) {
    const Value x = op.tensor(0);
    require_rank(x, 4, "the input");
    op.set(reshape(fold(op, op.tensor(1), x.dim(2), x.dim(3)), x.shape()));
  });
}

}  // namespace graphc::training

#include "ops/training/training_ops.h"

#include "ops/families.h"

namespace graphc {

void add_training_ops(OpTable& table) {
  training::add_activation_gradients(table);
  training::add_arithmetic_gradients(table);
  training::add_reduction_gradients(table);
  training::add_norm_gradients(table);
  training::add_loss_gradients(table);
  training::add_movement_gradients(table);
  training::add_rearranging_gradients(table);
  training::add_indexing_gradients(table);
  training::add_window_gradients(table);
  training::add_grid_gradients(table);
  training::add_convolution_gradients(table);
  training::add_product_gradients(table);
  training::add_optimizers(table);
  training::add_loss_scaling(table);
}

}  // namespace graphc

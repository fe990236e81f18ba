#pragma once

#include "ops/op_table.h"

// The families of gradient ops, and the optimisers. `dy` is the gradient of the forward op's
// result, and `dx` that of its operand.
namespace graphc::training {

void add_activation_gradients(OpTable& table);
void add_arithmetic_gradients(OpTable& table);
void add_reduction_gradients(OpTable& table);
void add_norm_gradients(OpTable& table);
void add_loss_gradients(OpTable& table);
void add_movement_gradients(OpTable& table);
void add_rearranging_gradients(OpTable& table);
void add_indexing_gradients(OpTable& table);
void add_window_gradients(OpTable& table);
void add_grid_gradients(OpTable& table);
void add_convolution_gradients(OpTable& table);
void add_product_gradients(OpTable& table);
void add_optimizers(OpTable& table);
void add_loss_scaling(OpTable& table);

}  // namespace graphc::training

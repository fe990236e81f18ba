#pragma once

#include "ops/op_table.h"

namespace graphc::movement {

void add_reshaping_ops(OpTable& table);
void add_joining_ops(OpTable& table);
void add_slicing_ops(OpTable& table);
void add_repeating_ops(OpTable& table);
void add_rearranging_ops(OpTable& table);
void add_diagonal_ops(OpTable& table);
void add_indexing_ops(OpTable& table);
void add_padding_ops(OpTable& table);
void add_pooling_ops(OpTable& table);
void add_fractional_pooling_ops(OpTable& table);
void add_interpolation_ops(OpTable& table);
void add_grid_ops(OpTable& table);
void add_box_ops(OpTable& table);

}  // namespace graphc::movement

#pragma once

#include "ops/op_table.h"

// Each family adds its rows to the table. families.cpp calls them all.
namespace graphc {

void add_math_ops(OpTable& table);

void add_movement_ops(OpTable& table);

void add_convolution_ops(OpTable& table);
void add_recurrent_ops(OpTable& table);
void add_attention_ops(OpTable& table);

void add_selection_ops(OpTable& table);
void add_scatter_ops(OpTable& table);
void add_detection_ops(OpTable& table);

void add_training_ops(OpTable& table);

}  // namespace graphc

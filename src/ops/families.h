#pragma once

#include "ops/op_table.h"

// Each family adds its rows to the table. families.cpp calls them all.
namespace graphc {

void add_math_ops(OpTable& table);

void add_movement_ops(OpTable& table);

void add_training_ops(OpTable& table);

}  // namespace graphc

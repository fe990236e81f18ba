#include "ops/families.h"

namespace graphc {

OpTable make_op_table() {
  OpTable table;
  add_math_ops(table);
  add_movement_ops(table);
  add_convolution_ops(table);
  add_recurrent_ops(table);
  add_attention_ops(table);
  add_selection_ops(table);
  add_scatter_ops(table);
  add_detection_ops(table);
  add_training_ops(table);
  return table;
}

}  // namespace graphc

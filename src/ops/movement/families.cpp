#include "ops/movement/families.h"

#include "ops/families.h"

namespace graphc {

void add_movement_ops(OpTable& table) {
  using namespace movement;
  add_reshaping_ops(table);
  add_joining_ops(table);
  add_slicing_ops(table);
  add_repeating_ops(table);
  add_rearranging_ops(table);
  add_diagonal_ops(table);
  add_indexing_ops(table);
  add_padding_ops(table);
  add_pooling_ops(table);
  add_fractional_pooling_ops(table);
  add_interpolation_ops(table);
  add_grid_ops(table);
  add_box_ops(table);
}

}  // namespace graphc

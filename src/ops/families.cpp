#include "ops/families.h"

namespace graphc {

OpTable make_op_table() {
  OpTable table;
  add_math_ops(table);
  return table;
}

}  // namespace graphc

#include "ops/families.h"

namespace graphc {

OpTable make_op_table() {
  OpTable table;
  return table;
}

}  // namespace graphc

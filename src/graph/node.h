#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "graph/primitive.h"
#include "shape/shape.h"
#include "tensor/dtype.h"

namespace graphc {

using NodeId = int32_t;
inline constexpr NodeId no_node = -1;

/// One primitive and the tensor that it gives. primitive.h says what `ints`, `dims` and `bits`
/// mean.
struct Node {
  Prim prim = Prim::input;
  DType dtype = DType::opaque;
  Shape shape;
  std::vector<NodeId> operands;
  std::vector<int64_t> ints;
  std::vector<Dim> dims;
  int64_t bits = 0;
  /// The op that it came from, as an index into Graph::ops; -1 if none.
  int32_t source = -1;

  /// The value of a `constant`.
  double real() const {
    return is_float(dtype) ? std::bit_cast<double>(bits) : static_cast<double>(bits);
  }
  Dim byte_count() const { return element_count(shape) * dtype_size(dtype); }
};

inline bool is_serial_sum(const Node& node) {
  return node.prim == Prim::reduce_sum && node.bits != 0;
}

/// Appends the symbols in the node's shape and dims that `symbols` lacks.
void collect_symbols(const Node& node, std::vector<Symbol>& symbols);

}  // namespace graphc

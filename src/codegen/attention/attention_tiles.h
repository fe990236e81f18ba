#pragma once

#include <string>
#include <vector>

#include "codegen/products/operand.h"
#include "kernel/target.h"

namespace graphc {

/// The nodes of a function whose anchor is an attention.
struct AttentionNodes {
  explicit AttentionNodes(const Function& function);

  NodeId attention = no_node;
  NodeId first_product = no_node;
  /// The softmax is of these times `factor`. In 16 bits, the exponential's own factor takes that
  /// in.
  NodeId scores = no_node;
  double factor = 1;
  MatrixOperand queries, keys, values;
  DType dtype = DType::f32;  ///< Of those three.
  bool is_partial = false;
};

/// Each warp has its own rows of queries, and the block goes over the keys a tile at a time.
struct AttentionTile {
  int warp_rows = 0, warps = 0, keys = 0;
  bool on_tensor_cores = false;
  /// The widths of a head's queries and values, rounded up to what shared memory holds.
  int query_width = 0, value_width = 0;

  int rows() const { return warp_rows * warps; }
  int threads() const { return warps * GpuTarget::warp_size; }
};

/// Such as "queries=64 keys=64 warps=4".
std::string to_string(const AttentionTile& tile);

/// 16-bit probabilities go from one product to the other in registers, and others through memory.
inline bool keeps_probabilities(const AttentionTile& tile, DType dtype) {
  return tile.on_tensor_cores && is_narrow_float(dtype);
}

/// Those that fit in shared memory, best first. There is always one.
std::vector<AttentionTile> ranked_attention_tiles(const Function& function,
                                                  const GpuTarget& target);

}  // namespace graphc

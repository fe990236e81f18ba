#pragma once

#include <cstdint>
#include <vector>

#include "kernel/target.h"

namespace graphc {

/// What computes matrix products and convolutions.
enum class Products : uint8_t { generated, library };

/// What float32 products, and the tensors between them, may be rounded to.
enum class Precision : uint8_t { declared, tf32, float16, bfloat16 };

/// A switch for each kind of fusion. Only the precision changes what a program computes.
struct FusionOptions {
  /// Ops share a kernel with the ops that they feed. Off, each op is compiled alone.
  bool producers = true;
  /// Reductions share a kernel with their consumers and with other reductions.
  bool reductions = true;
  /// A cheap value with several users is computed again in each, rather than stored.
  bool recompute = true;
  /// Independent groups that read the same tensor share a kernel.
  bool siblings = true;
  /// Independent elementwise groups of any sizes run side by side in one launch.
  bool side_by_side = true;
  /// The same, for the groups that update parameters.
  bool optimizer_updates = true;
  /// Transposes, slices and broadcasts next to a matrix product become its strides.
  bool matmul_layouts = true;
  /// A reduction with too few results to fill the GPU is done in two stages.
  bool split_reductions = true;
  /// Two products and the softmax between them are one kernel. In a 16-bit type that rounds the
  /// probabilities at another point.
  bool attention = true;
  /// What depends only on constant parameters is computed once, when the weights are loaded.
  bool setup_steps = true;
  /// Where convolutions run on the tensor cores, the tensors between them have channels last.
  bool channels_last = true;

  Products products = Products::generated;
  Precision precision = Precision::declared;
  /// By index into Graph::ops: the precision does not apply to it. Ops past its end are rounded.
  std::vector<bool> keeps_float32;
  /// The size of GPU to fill. One plan serves every architecture.
  GpuTarget target;
};

}  // namespace graphc

#pragma once

namespace graphc {

/// A switch for each kind of fusion. None changes what a program computes.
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
};

}  // namespace graphc

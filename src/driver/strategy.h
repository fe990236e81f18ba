#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fusion/fusion_options.h"
#include "ops/op_filter.h"

namespace graphc {

/// How one program is to be built: what a `--strategy` file holds.
struct Strategy {
  OpFilter filter;
  FusionOptions fusion;
  /// The ops and layers that `fusion.precision` does not apply to, as the user named them.
  std::vector<std::string> keep_float32;
  bool fast_math = false;
  int block_size = 256;
  /// The executor reuses the memory of values that are no longer needed.
  bool enable_inplace = true;
  /// Where `compile` also writes the plan's picture; empty for nowhere.
  std::string debug_graphviz_path;
};

/// Sets the fields that the file names and keeps the others. Returns a notice for each field of
/// Paddle's that means nothing here. Throws InputError.
std::vector<std::string> read_strategy(const std::string& path, Strategy& strategy);

/// The filter and the fusion switches, one `name value` a line.
std::string describe_planning(const Strategy& strategy);

}  // namespace graphc

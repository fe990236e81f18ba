#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// A card, as the estimate sees it. docs/performance.md gives the source of each figure.
struct GpuModel {
  std::string_view name;
  std::string_view arch;
  int multiprocessors = 0;
  double cycles_per_second = 0;

  // Peak rates of the whole card, for each second.
  double float_flops = 0;
  double double_flops = 0;
  double half_tensor_flops = 0;
  double tf32_tensor_flops = 0;
  double bytes = 0;

  double usable_bandwidth = 1;  ///< The share of `bytes` that a plain copy reaches.
  double usable_tensor = 1;     ///< The share of the tensor rates that mma.sync can reach.
};

/// The values of `--gpu`, the default first.
std::vector<std::string> gpu_model_names();
/// Throws InputError.
const GpuModel& gpu_model(std::string_view name);

}  // namespace graphc

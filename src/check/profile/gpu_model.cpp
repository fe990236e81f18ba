#include "check/profile/gpu_model.h"

#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

// The T4 has no TF32, and is given its float32 rate.
constexpr GpuModel models[] = {
    {"h100", "sm_90", 132, 1.98e9, 67e12, 33.5e12, 989e12, 495e12, 3.35e12, 0.89, 0.63},
    {"a100", "sm_80", 108, 1.41e9, 19.5e12, 9.7e12, 312e12, 156e12, 2.04e12, 0.83, 1},
    {"l4", "sm_89", 58, 2.04e9, 30.3e12, 0.47e12, 121e12, 60e12, 0.3e12, 0.83, 1},
    {"t4", "sm_75", 40, 1.59e9, 8.1e12, 0.25e12, 65e12, 8.1e12, 0.32e12, 0.83, 1},
};

}  // namespace

std::vector<std::string> gpu_model_names() {
  std::vector<std::string> names;
  for (const GpuModel& model : models) names.emplace_back(model.name);
  return names;
}

const GpuModel& gpu_model(std::string_view name) {
  for (const GpuModel& model : models) {
    if (model.name == name) return model;
  }
  throw InputError("unknown GPU '{}'; choose from {}", printable(name),
                   join(gpu_model_names(), ", "));
}

}  // namespace graphc

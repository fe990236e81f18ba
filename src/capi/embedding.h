#pragma once

#include <memory>
#include <string>
#include <vector>

#include "capi/runtime.h"
#include "plan/plan.h"
#include "runtime/device.h"
#include "runtime/host_code.h"

// For a program that links the compiler too, such as the Python module. It makes its models here,
// and uses them through the C API. These functions throw graphc::Error.
namespace graphc::capi {

/// What a server does without.
struct PlugIns {
  /// Null takes the GPU that the options name. The emulator's memory is private, so there all
  /// tensors are on the host, those of graphc_get_tensor and graphc_clone_tensor too.
  std::shared_ptr<Device> device;
  HostCode host;  ///< builtin_host_code(), or full_host_code() for the evaluator.
  void (*check_plan)(const Plan&) = nullptr;  ///< A further check of a bundle.
};

/// graphc_model_load. `options` may be null.
graphc_model* load_model(const std::string& bundle, const graphc_model_options* options,
                         PlugIns plug_ins);

/// The same for a compiled plan, with a tensor for each of its parameters.
graphc_model* make_model(Plan plan, std::shared_ptr<const std::vector<Tensor>> weights,
                         const graphc_model_options* options, PlugIns plug_ins);

}  // namespace graphc::capi

#pragma once

#include <memory>
#include <string>

#include "driver/build_log.h"
#include "driver/options.h"
#include "plan/plan.h"
#include "runtime/device/device.h"

namespace graphc {

/// Where a program is to run.
struct Target {
  std::unique_ptr<Device> device;  ///< Null for the reference evaluator.
  std::string kind;                ///< "emulator", "cuda" or "reference".
  std::string description;         ///< Such as "the emulator (no GPU answered)".
};

/// `choice` is a value of `--device`; empty takes a GPU if one answers, and else the emulator.
Target open_target(const std::string& choice);

/// `options`, with a GPU's own architecture unless `--arch` was given.
Options options_for(const Target& target, Options options);

/// The plan of a bundle, or of a program with its dynamic dims left open, ready for the target.
Plan load_plan(const std::string& model, const Target& target, const Options& options,
               BuildLog& log);

}  // namespace graphc

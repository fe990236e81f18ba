#pragma once

#include <functional>
#include <memory>
#include <string>

#include "driver/build_log.h"
#include "driver/options.h"
#include "plan/plan.h"
#include "runtime/device.h"

namespace graphc {

/// Where a program is to run.
struct Target {
  std::unique_ptr<Device> device;  ///< Null for the reference evaluator.
  std::string kind;                ///< "emulator", "cuda" or "reference".
  std::string description;         ///< Such as "the emulator (no GPU answered)".
};

/// `choice` is a value of `--device`; empty takes a GPU if one answers, and else the emulator.
Target open_target(const std::string& choice);

/// `options`, with a GPU's own architecture, or the nearest older one that NVRTC knows, unless
/// `--arch` was given.
Options options_for(const Target& target, Options options);

using SizesOfRun = std::function<InputSizes(const Plan&)>;

/// The plan of a bundle, or of a program with its dynamic dims left open, ready for the target.
/// Where a program's plan rests on guesses, they are made to suit `sizes_of_run`, if that is given.
Plan load_plan(const std::string& model, const Target& target, const Options& options,
               BuildLog& log, const SizesOfRun& sizes_of_run = {});

}  // namespace graphc

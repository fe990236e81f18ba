#pragma once

#include "driver/execution/tune_program.h"

namespace graphc {

/// Tries cuBLAS or cuDNN in place of each kernel that has a product. A library step changes the
/// kernels around it too, so whole calls are timed, and a gain is kept for the following trials.
/// `options` has the sizes of the inputs. Throws InputError if the model cannot be run.
void try_libraries(const std::string& model, const TuneOptions& tune, const Target& target,
                   Options options, BuildLog& log, TuneReport& report);

}  // namespace graphc

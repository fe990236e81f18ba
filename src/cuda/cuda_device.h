#pragma once

#include <memory>
#include <string>

#include "runtime/device.h"

namespace graphc {

/// A visible GPU, by its number. Throws MachineError, saying how to mend it, where none answers.
std::unique_ptr<Device> make_cuda_device(int gpu = 0);

/// The CUDA device where a GPU answers, and otherwise null.
std::unique_ptr<Device> try_make_cuda_device();

/// make_cuda_device(), through a driver library other than the system's.
std::unique_ptr<Device> make_cuda_device(const std::string& driver_library, int gpu = 0);

}  // namespace graphc

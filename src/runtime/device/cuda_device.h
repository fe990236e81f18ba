#pragma once

#include <memory>
#include <string>

#include "runtime/device/device.h"

namespace graphc {

/// make_cuda_device(), through a driver library other than the system's.
std::unique_ptr<Device> make_cuda_device(const std::string& driver_library);

}  // namespace graphc

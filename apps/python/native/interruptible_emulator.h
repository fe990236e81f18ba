#pragma once

#include <memory>

#include "runtime/device.h"

namespace graphc::python {

/// An emulator that lets Python's signal handlers run during a kernel, which may take minutes. If
/// one raises, the launch fails and the exception stays set.
std::shared_ptr<Device> make_interruptible_emulator();

}  // namespace graphc::python

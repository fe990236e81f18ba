#include "interruptible_emulator.h"

#include <nanobind/nanobind.h>

#include <cstdint>

#include "check/emulator_device.h"
#include "support/error.h"

namespace graphc::python {
namespace {

void check_signals_now_and_then(uint64_t, uint32_t, bool) {
  constexpr uint32_t accesses_between_checks = 1U << 19;
  thread_local uint32_t accesses = 0;
  // The emulator's own threads have no state in Python, and no handler runs on them.
  if (++accesses % accesses_between_checks != 0 || PyGILState_GetThisThreadState() == nullptr) {
    return;
  }
  const nanobind::gil_scoped_acquire acquired;
  if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) throw InputError("interrupted");
}

}  // namespace

std::shared_ptr<Device> make_interruptible_emulator() {
  auto device = std::make_shared<EmulatorDevice>();
  device->memory().set_observer(check_signals_now_and_then);
  return device;
}

}  // namespace graphc::python

#include <cstdio>
#include <cstdlib>

#include "machine.h"

using namespace fake;

namespace {

void check_device(int device) {
  require(machine().is_initialised, not_initialized);
  require(device == 0, invalid_device);
}

const char* name_of(Result result) {
  switch (result) {
    case invalid_value: return "CUDA_ERROR_INVALID_VALUE";
    case out_of_memory: return "CUDA_ERROR_OUT_OF_MEMORY";
    case no_device: return "CUDA_ERROR_NO_DEVICE";
    case invalid_device: return "CUDA_ERROR_INVALID_DEVICE";
    case invalid_context: return "CUDA_ERROR_INVALID_CONTEXT";
    case invalid_ptx: return "CUDA_ERROR_INVALID_PTX";
    case invalid_handle: return "CUDA_ERROR_INVALID_HANDLE";
    case not_found: return "CUDA_ERROR_NOT_FOUND";
    case illegal_address: return "CUDA_ERROR_ILLEGAL_ADDRESS";
    default: return nullptr;
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Result cuInit(unsigned flags) {
  return call(__func__, [&] {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    require(visible == nullptr || *visible != '\0', no_device);
    require(flags == 0, invalid_value);
    machine().is_initialised = true;
  });
}

Result cuDriverGetVersion(int* version) {
  *version = driver_version();
  return success;
}

Result cuGetErrorName(Result error, const char** name) {
  *name = name_of(error);
  return *name != nullptr ? success : invalid_value;
}

Result cuGetErrorString(Result, const char** words) {
  *words = "reported by the fake driver";
  return success;
}

Result cuDeviceGet(int* device, int ordinal) {
  return call(__func__, [&] { check_device(*device = ordinal); });
}

Result cuDeviceGetName(char* name, int length, int device) {
  std::snprintf(name, length, "Fake GPU");
  return call(__func__, [&] { check_device(device); });
}

Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  enum { l2_cache_size = 38, capability_major = 75, capability_minor = 76 };
  return call(__func__, [&] {
    check_device(device);
    switch (attribute) {
      case l2_cache_size: *value = 64 << 10; break;
      case capability_major: *value = capability() / 10; break;
      case capability_minor: *value = capability() % 10; break;
      default: throw Refusal{invalid_value};
    }
  });
}

Result cuDevicePrimaryCtxRetain(Context** context, int device) {
  return call(__func__, [&] {
    check_device(device);
    if (machine().context_users++ == 0) machine().context.emplace();
    *context = &*machine().context;
  });
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
  return call(__func__, [&] {
    check_device(device);
    require(machine().context_users > 0, invalid_context);
    if (--machine().context_users > 0) return;
    machine().context.reset();
    machine().counts["bytes"] = 0;
  });
}

Result cuCtxSetCurrent(Context* context) {
  current_context() = context;
  return success;
}

Result cuCtxGetCurrent(Context** context) {
  *context = current_context();
  return success;
}

}  // extern "C"
#pragma GCC visibility pop

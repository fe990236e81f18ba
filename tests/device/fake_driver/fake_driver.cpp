// A stand-in for NVIDIA's driver that runs PTX on the emulator. It is as strict as the real one
// about the order of calls, and like it reports a kernel's fault only at later calls.
// It claims to be an sm_90 card, or the capability in FAKE_CUDA_CAPABILITY, and can run no cubin.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <optional>

#include "emulator/kernel.h"

namespace emulator = graphc::emulator;

namespace {

enum Result {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  invalid_handle = 400,
  not_found = 500,
  illegal_address = 700,
};

using Pointer = unsigned long long;
using Event = std::optional<std::chrono::steady_clock::time_point>;

struct Module {
  std::string ptx;
  std::list<emulator::Kernel> kernels;
};

struct Context {
  emulator::Memory memory;
  Result fault = success;
};

// The driver's C interface leaves no place for state but here.
bool initialised = false;
std::optional<Context> primary_context;
int context_users = 0;
int cubins_offered = 0;
thread_local Context* current_context = nullptr;

Result check_device(int device) {
  return !initialised ? not_initialized : (device == 0 ? success : invalid_device);
}

/// Calls `work` with the current context. What it throws is printed, and becomes `on_throw`.
template <typename Work>
Result in_context(Work work, Result on_throw = invalid_value) {
  if (current_context == nullptr || !primary_context) return invalid_context;
  if (current_context->fault != success) return current_context->fault;
  try {
    work(*current_context);
    return success;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fake libcuda: %s\n", error.what());
    return on_throw;
  }
}

const char* name_of(Result result) {
  switch (result) {
    case invalid_value: return "CUDA_ERROR_INVALID_VALUE";
    case out_of_memory: return "CUDA_ERROR_OUT_OF_MEMORY";
    case no_device: return "CUDA_ERROR_NO_DEVICE";
    case invalid_ptx: return "CUDA_ERROR_INVALID_PTX";
    case not_found: return "CUDA_ERROR_NOT_FOUND";
    case illegal_address: return "CUDA_ERROR_ILLEGAL_ADDRESS";
    default: return nullptr;
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// Not part of the driver: tells a test how many cubins it has been asked to load.
int fake_cubins_offered() { return cubins_offered; }

Result cuInit(unsigned flags) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible == '\0') return no_device;
  initialised = flags == 0;
  return initialised ? success : invalid_value;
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
  *device = ordinal;
  return check_device(ordinal);
}

Result cuDeviceGetName(char* name, int length, int device) {
  std::snprintf(name, length, "Fake GPU");
  return check_device(device);
}

Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  enum { l2_cache_size = 38, capability_major = 75, capability_minor = 76 };
  const char* chosen = std::getenv("FAKE_CUDA_CAPABILITY");
  const int capability = chosen != nullptr ? std::atoi(chosen) : 90;
  switch (attribute) {
    case l2_cache_size: *value = 64 << 10; break;
    case capability_major: *value = capability / 10; break;
    case capability_minor: *value = capability % 10; break;
    default: return invalid_value;
  }
  return check_device(device);
}

Result cuDevicePrimaryCtxRetain(Context** context, int device) {
  if (check_device(device) != success) return check_device(device);
  if (context_users++ == 0) primary_context.emplace();
  *context = &*primary_context;
  return success;
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
  if (context_users == 0) return invalid_context;
  if (--context_users == 0) primary_context.reset();
  return check_device(device);
}

Result cuCtxSetCurrent(Context* context) {
  current_context = context;
  return success;
}

Result cuCtxSynchronize() {
  return in_context([](Context&) {});
}

Result cuMemAlloc_v2(Pointer* pointer, size_t bytes) {
  if (bytes == 0) return invalid_value;
  return in_context([&](Context& context) { *pointer = context.memory.allocate(bytes); },
                    out_of_memory);
}

Result cuMemFree_v2(Pointer pointer) {
  return in_context([&](Context& context) { context.memory.free(pointer); });
}

Result cuMemcpyHtoD_v2(Pointer destination, const void* source, size_t bytes) {
  return in_context([&](Context& context) { context.memory.write(destination, source, bytes); });
}

Result cuMemcpyDtoH_v2(void* destination, Pointer source, size_t bytes) {
  return in_context([&](Context& context) { context.memory.read(destination, source, bytes); });
}

Result cuMemcpyDtoD_v2(Pointer destination, Pointer source, size_t bytes) {
  return in_context([&](Context& context) { context.memory.copy(destination, source, bytes); });
}

Result cuModuleLoadData(Module** module, const char* image) {
  if (std::strncmp(image, "\177ELF", 4) == 0) {
    ++cubins_offered;
    return no_binary_for_gpu;
  }
  return in_context([&](Context&) { *module = new Module{image, {}}; });
}

Result cuModuleUnload(Module* module) {
  delete module;
  return success;
}

Result cuModuleGetFunction(emulator::Kernel** function, Module* module, const char* name) {
  if (module->ptx.find(std::string(".entry ") + name + "(") == std::string::npos) return not_found;
  return in_context([&](Context&) { *function = &module->kernels.emplace_back(name, module->ptx); },
                    invalid_ptx);
}

Result cuLaunchKernel(emulator::Kernel* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      void* stream, void** arguments, void** extra) {
  if (shared_bytes != 0 || stream != nullptr || extra != nullptr) return invalid_value;
  emulator::Launch launch{.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}};
  for (const uint32_t size : kernel->parameter_sizes()) {
    launch.arguments.push_back({.bytes = size});
    std::memcpy(&launch.arguments.back().bits, *arguments++, size);
  }
  const auto run = [&](emulator::RunOptions options, Result on_throw) {
    return in_context([&](Context& context) { kernel->run(launch, context.memory, options); },
                      on_throw);
  };
  if (const Result refusal = run({.end_block = 0}, invalid_value); refusal != success)
    return refusal;
  current_context->fault = run({}, illegal_address);
  return success;
}

Result cuEventCreate(Event** event, unsigned flags) {
  return flags != 0 ? invalid_value : in_context([&](Context&) { *event = new Event; });
}

Result cuEventDestroy_v2(Event* event) {
  delete event;
  return success;
}

Result cuEventRecord(Event* event, void*) {
  return in_context([&](Context&) { *event = std::chrono::steady_clock::now(); });
}

Result cuEventSynchronize(Event*) { return cuCtxSynchronize(); }

Result cuEventElapsedTime_v2(float* milliseconds, Event* start, Event* end) {
  if (!*start || !*end) return invalid_handle;
  *milliseconds = std::chrono::duration<float, std::milli>(**end - **start).count();
  return success;
}

}  // extern "C"
#pragma GCC visibility pop

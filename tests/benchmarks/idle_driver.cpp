// A driver that does nothing, so that a benchmark times graphc alone.
#include <cstddef>
#include <cstdint>

namespace {

// The driver's C interface leaves no place for state but here.
uint64_t next_address = uint64_t{1} << 40;
void* current_context = nullptr;

int give_handle(void** handle) {
  *handle = &next_address;
  return 0;
}

}  // namespace

// A C function may ignore its later arguments.
#define SUCCEEDS(name) \
  int name() { return 0; }
#define GIVES_HANDLE(name) \
  int name(void** handle) { return give_handle(handle); }

#pragma GCC visibility push(default)
extern "C" {

int cuDeviceGetAttribute(int* value, int attribute) {
  constexpr int capability_major = 75;
  *value = attribute == capability_major ? 9 : 0;
  return 0;
}

int cuMemAlloc_v2(uint64_t* address, size_t bytes) {
  *address = next_address;
  next_address += bytes / 256 * 256 + 256;
  return 0;
}

int cuCtxSetCurrent(void* context) {
  current_context = context;
  return 0;
}

int cuCtxGetCurrent(void** context) {
  *context = current_context;
  return 0;
}

// clang-format off
GIVES_HANDLE(cuDevicePrimaryCtxRetain) GIVES_HANDLE(cuStreamCreate) GIVES_HANDLE(cuEventCreate)
GIVES_HANDLE(cuModuleLoadData) GIVES_HANDLE(cuModuleGetFunction) GIVES_HANDLE(cuGraphCreate)
GIVES_HANDLE(cuGraphAddKernelNode_v2) GIVES_HANDLE(cuGraphAddChildGraphNode)
GIVES_HANDLE(cuGraphInstantiateWithFlags)

SUCCEEDS(cuInit) SUCCEEDS(cuDriverGetVersion) SUCCEEDS(cuGetErrorName) SUCCEEDS(cuGetErrorString)
SUCCEEDS(cuDeviceGet) SUCCEEDS(cuDeviceGetName) SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuStreamBeginCapture_v2)
SUCCEEDS(cuStreamEndCapture) SUCCEEDS(cuMemFree_v2) SUCCEEDS(cuMemcpyHtoDAsync_v2)
SUCCEEDS(cuMemcpyDtoHAsync_v2) SUCCEEDS(cuMemcpyDtoDAsync_v2) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuFuncSetAttribute) SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecKernelNodeSetParams_v2) SUCCEEDS(cuGraphExecChildGraphNodeSetParams)
SUCCEEDS(cuGraphLaunch) SUCCEEDS(cuGraphExecDestroy) SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventSynchronize) SUCCEEDS(cuEventElapsedTime_v2)
// clang-format on

}  // extern "C"
#pragma GCC visibility pop

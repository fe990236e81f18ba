// graphc declares the driver API itself. Here those declarations meet NVIDIA's.
#include <cstddef>
#include <type_traits>

#include "cuda/cuda_driver.h"
#include "fake_driver.h"
#include "testing/catch.h"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

namespace graphc::cuda {
namespace {

#ifdef CUDA_VERSION

static_assert(sizeof(Result) == sizeof(CUresult) &&
              sizeof(Attribute) == sizeof(CUdevice_attribute));

/// NVIDIA's type for one of ours. Only the enumerations and one struct differ.
template <typename Ours>
auto their_type() {
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type
  if constexpr (std::is_same_v<Ours, Result>) {
    return CUresult();
  } else if constexpr (std::is_same_v<Ours, Attribute>) {
    return CUdevice_attribute();
  } else if constexpr (std::is_same_v<Ours, FunctionAttribute>) {
    return CUfunction_attribute();
  } else if constexpr (std::is_same_v<Ours, CaptureMode>) {
    return CUstreamCaptureMode();
  } else if constexpr (std::is_same_v<Ours, const KernelNodeParameters*>) {
    return static_cast<const CUDA_KERNEL_NODE_PARAMS*>(nullptr);
  } else {
    return Ours();
  }
  // NOLINTEND(bugprone-branch-clone)
}

template <typename Ours>
using Theirs = decltype(their_type<Ours>());

#define SAME_FIELD(ours, theirs) \
  (offsetof(KernelNodeParameters, ours) == offsetof(CUDA_KERNEL_NODE_PARAMS, theirs))
static_assert(sizeof(KernelNodeParameters) == sizeof(CUDA_KERNEL_NODE_PARAMS) &&
              SAME_FIELD(function, func) && SAME_FIELD(grid_x, gridDimX) &&
              SAME_FIELD(block_x, blockDimX) && SAME_FIELD(dynamic_shared_bytes, sharedMemBytes) &&
              SAME_FIELD(arguments, kernelParams) && SAME_FIELD(extra, extra));

template <typename Signature, typename... Arguments>
void check_call(const Call<Arguments...>& call, const std::string& symbol) {
  INFO(symbol);
  CHECK(call.symbol == symbol);
  CHECK(std::is_same_v<Signature, CUresult(Theirs<Arguments>...)>);
}

// cuda.h renames a function to its versioned symbol with a macro, which the second step expands.
#define QUOTED(symbol) #symbol
#define CHECK_CALL(ours, theirs) check_call<decltype(theirs)>(driver.ours, QUOTED(theirs))

TEST_CASE("each driver call has the signature and the versioned symbol of cuda.h") {
  const Driver driver(fake_driver_path());
  CHECK_CALL(init, cuInit);
  CHECK_CALL(get_error_name, cuGetErrorName);
  CHECK_CALL(get_error_string, cuGetErrorString);
  CHECK_CALL(device_get, cuDeviceGet);
  CHECK_CALL(device_get_name, cuDeviceGetName);
  CHECK_CALL(device_get_attribute, cuDeviceGetAttribute);
  CHECK_CALL(primary_context_retain, cuDevicePrimaryCtxRetain);
  CHECK_CALL(primary_context_release, cuDevicePrimaryCtxRelease);
  CHECK_CALL(context_set_current, cuCtxSetCurrent);
  CHECK_CALL(get_version, cuDriverGetVersion);
  CHECK_CALL(context_get_current, cuCtxGetCurrent);
  CHECK_CALL(stream_create, cuStreamCreate);
  CHECK_CALL(stream_destroy, cuStreamDestroy);
  CHECK_CALL(stream_synchronize, cuStreamSynchronize);
  CHECK_CALL(begin_capture, cuStreamBeginCapture);
  CHECK_CALL(end_capture, cuStreamEndCapture);
  CHECK_CALL(function_set_attribute, cuFuncSetAttribute);
  CHECK_CALL(graph_create, cuGraphCreate);
  CHECK_CALL(graph_destroy, cuGraphDestroy);
  CHECK_CALL(graph_add_kernel, cuGraphAddKernelNode);
  CHECK_CALL(graph_add_child, cuGraphAddChildGraphNode);
  CHECK_CALL(graph_instantiate, cuGraphInstantiateWithFlags);
  CHECK_CALL(exec_set_kernel, cuGraphExecKernelNodeSetParams);
  CHECK_CALL(exec_set_child, cuGraphExecChildGraphNodeSetParams);
  CHECK_CALL(exec_launch, cuGraphLaunch);
  CHECK_CALL(exec_destroy, cuGraphExecDestroy);
  CHECK_CALL(memory_allocate, cuMemAlloc);
  CHECK_CALL(memory_free, cuMemFree);
  CHECK_CALL(copy_to_device, cuMemcpyHtoDAsync);
  CHECK_CALL(copy_to_host, cuMemcpyDtoHAsync);
  CHECK_CALL(copy_on_device, cuMemcpyDtoDAsync);
  CHECK_CALL(module_load, cuModuleLoadData);
  CHECK_CALL(module_unload, cuModuleUnload);
  CHECK_CALL(module_get_function, cuModuleGetFunction);
  CHECK_CALL(launch_kernel, cuLaunchKernel);
  CHECK_CALL(event_create, cuEventCreate);
  CHECK_CALL(event_destroy, cuEventDestroy);
  CHECK_CALL(event_record, cuEventRecord);
  CHECK_CALL(event_synchronize, cuEventSynchronize);
#if CUDA_VERSION >= 13000
  CHECK_CALL(event_elapsed_time, cuEventElapsedTime);
#endif
}

TEST_CASE("each driver constant has the value of cuda.h") {
  const auto same = [](auto ours, auto theirs) {
    return static_cast<int>(ours) == static_cast<int>(theirs);
  };
  CHECK(same(Result::success, CUDA_SUCCESS));
  CHECK(same(Result::invalid_value, CUDA_ERROR_INVALID_VALUE));
  CHECK(same(Result::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY));
  CHECK(same(Result::invalid_image, CUDA_ERROR_INVALID_IMAGE));
  CHECK(same(Result::no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU));
  CHECK(same(Result::invalid_ptx, CUDA_ERROR_INVALID_PTX));
  CHECK(same(Result::unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION));
  CHECK(same(Result::not_found, CUDA_ERROR_NOT_FOUND));
  CHECK(same(Result::illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS));
  CHECK(same(Result::launch_out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES));
  CHECK(same(Result::illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION));
  CHECK(same(Result::misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS));
  CHECK(same(Result::invalid_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE));
  CHECK(same(Result::launch_failed, CUDA_ERROR_LAUNCH_FAILED));
  CHECK(same(Attribute::l2_cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
  CHECK(same(Attribute::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  CHECK(same(Attribute::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  CHECK(same(0, CU_EVENT_DEFAULT));
  CHECK(same(0, CU_STREAM_DEFAULT));
  CHECK(same(stream_non_blocking, CU_STREAM_NON_BLOCKING));
  CHECK(same(CaptureMode::relaxed, CU_STREAM_CAPTURE_MODE_RELAXED));
  CHECK(same(FunctionAttribute::max_dynamic_shared_bytes,
             CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
}

#else

TEST_CASE("the driver's declarations agree with cuda.h") {
  testing::report_skipped("cuda.h is not installed");
}

#endif

TEST_CASE("NVIDIA's stub library exports every symbol that is asked for") {
#ifdef CUDA_STUB_DRIVER
  CHECK_NOTHROW(Driver(CUDA_STUB_DRIVER));
#else
  testing::report_skipped("the CUDA Toolkit's stub of libcuda is not installed");
#endif
}

}  // namespace
}  // namespace graphc::cuda

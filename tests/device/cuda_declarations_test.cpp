// graphc declares the driver API itself. Here those declarations meet NVIDIA's.
#include <type_traits>

#include "fake_driver.h"
#include "runtime/device/cuda_driver.h"
#include "testing/catch.h"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

namespace graphc::cuda {
namespace {

#ifdef CUDA_VERSION

static_assert(sizeof(Result) == sizeof(CUresult) &&
              sizeof(Attribute) == sizeof(CUdevice_attribute));

/// NVIDIA's type for one of ours. Only the enumerations differ.
template <typename T>
using Theirs =
    std::conditional_t<std::is_same_v<T, Result>, CUresult,
                       std::conditional_t<std::is_same_v<T, Attribute>, CUdevice_attribute, T>>;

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
  CHECK_CALL(context_synchronize, cuCtxSynchronize);
  CHECK_CALL(memory_allocate, cuMemAlloc);
  CHECK_CALL(memory_free, cuMemFree);
  CHECK_CALL(copy_to_device, cuMemcpyHtoD);
  CHECK_CALL(copy_to_host, cuMemcpyDtoH);
  CHECK_CALL(copy_on_device, cuMemcpyDtoD);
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

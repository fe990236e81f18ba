#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>

// The driver's opaque handles, under the tags that cuda.h gives them.
struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmod_st;
struct CUstream_st;

// The part of NVIDIA's driver API that graphc uses, declared here so that building needs no
// toolkit.
namespace graphc::cuda {

using Context = CUctx_st*;
using Event = CUevent_st*;
using Function = CUfunc_st*;
using Graph = CUgraph_st*;
using GraphExec = CUgraphExec_st*;
using GraphNode = CUgraphNode_st*;
using Module = CUmod_st*;
using Stream = CUstream_st*;
using Pointer = unsigned long long;

enum class Result : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_image = 200,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
  not_found = 500,
  illegal_address = 700,
  launch_out_of_resources = 701,
  illegal_instruction = 715,
  misaligned_address = 716,
  invalid_address_space = 717,
  launch_failed = 719,
};

enum class Attribute : int { l2_cache_size = 38, capability_major = 75, capability_minor = 76 };

enum class FunctionAttribute : int { max_dynamic_shared_bytes = 8 };
enum class CaptureMode : int { relaxed = 2 };

constexpr unsigned stream_non_blocking = 1;

struct KernelNodeParameters {
  Function function = nullptr;
  unsigned grid_x = 1, grid_y = 1, grid_z = 1;
  unsigned block_x = 1, block_y = 1, block_z = 1;
  unsigned dynamic_shared_bytes = 0;
  void** arguments = nullptr;
  void** extra = nullptr;
  void* library_kernel = nullptr;
  Context context = nullptr;
};

constexpr const char* system_driver = "libcuda.so.1";

/// A function of the driver, and the versioned symbol under which it was found.
template <typename... Arguments>
struct Call {
  const char* symbol = nullptr;
  Result (*function)(Arguments...) = nullptr;
};

class Driver {
  // These come first, since the calls below are initialised through them.
  struct Found {
    const char* symbol;
    void* address;

    template <typename... Arguments>
    operator Call<Arguments...>() const {
      return {symbol, reinterpret_cast<Result (*)(Arguments...)>(address)};
    }
  };
  /// The first of `symbols` that the library has.
  Found find(std::initializer_list<const char*> symbols) const;

  void* library_;

public:
  /// Loads the library for good: a driver does not survive being unloaded. Throws MachineError.
  explicit Driver(const std::string& library);

  /// Makes the call, and throws InternalError if graphc is to blame for its failure, or else
  /// MachineError.
  template <typename... Arguments, typename... Given>
  void checked(const Call<Arguments...>& call, Given... arguments) const {
    check(call.function(arguments...), call.symbol);
  }
  void check(Result result, const char* symbol) const;
  /// The error's name and the driver's words for it.
  std::string describe(Result result) const;

  const Call<unsigned> init = find({"cuInit"});
  const Call<int*> get_version = find({"cuDriverGetVersion"});
  const Call<Result, const char**> get_error_name = find({"cuGetErrorName"});
  const Call<Result, const char**> get_error_string = find({"cuGetErrorString"});

  const Call<int*, int> device_get = find({"cuDeviceGet"});
  const Call<char*, int, int> device_get_name = find({"cuDeviceGetName"});
  const Call<int*, Attribute, int> device_get_attribute = find({"cuDeviceGetAttribute"});

  const Call<Context*, int> primary_context_retain = find({"cuDevicePrimaryCtxRetain"});
  const Call<int> primary_context_release = find({"cuDevicePrimaryCtxRelease_v2"});
  const Call<Context> context_set_current = find({"cuCtxSetCurrent"});
  const Call<Context*> context_get_current = find({"cuCtxGetCurrent"});

  const Call<Stream*, unsigned> stream_create = find({"cuStreamCreate"});
  const Call<Stream> stream_destroy = find({"cuStreamDestroy_v2"});
  const Call<Stream> stream_synchronize = find({"cuStreamSynchronize"});
  const Call<Stream, CaptureMode> begin_capture = find({"cuStreamBeginCapture_v2"});
  const Call<Stream, Graph*> end_capture = find({"cuStreamEndCapture"});

  const Call<Pointer*, size_t> memory_allocate = find({"cuMemAlloc_v2"});
  const Call<Pointer> memory_free = find({"cuMemFree_v2"});
  const Call<Pointer, const void*, size_t, Stream> copy_to_device = find({"cuMemcpyHtoDAsync_v2"});
  const Call<void*, Pointer, size_t, Stream> copy_to_host = find({"cuMemcpyDtoHAsync_v2"});
  const Call<Pointer, Pointer, size_t, Stream> copy_on_device = find({"cuMemcpyDtoDAsync_v2"});

  const Call<Module*, const void*> module_load = find({"cuModuleLoadData"});
  const Call<Module> module_unload = find({"cuModuleUnload"});
  const Call<Function*, Module, const char*> module_get_function = find({"cuModuleGetFunction"});
  const Call<Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
             void**, void**>
      launch_kernel = find({"cuLaunchKernel"});
  const Call<Function, FunctionAttribute, int> function_set_attribute =
      find({"cuFuncSetAttribute"});

  const Call<Graph*, unsigned> graph_create = find({"cuGraphCreate"});
  const Call<Graph> graph_destroy = find({"cuGraphDestroy"});
  const Call<GraphNode*, Graph, const GraphNode*, size_t, const KernelNodeParameters*>
      graph_add_kernel = find({"cuGraphAddKernelNode_v2"});
  const Call<GraphNode*, Graph, const GraphNode*, size_t, Graph> graph_add_child =
      find({"cuGraphAddChildGraphNode"});
  const Call<GraphExec*, Graph, unsigned long long> graph_instantiate =
      find({"cuGraphInstantiateWithFlags"});
  const Call<GraphExec, GraphNode, const KernelNodeParameters*> exec_set_kernel =
      find({"cuGraphExecKernelNodeSetParams_v2"});
  const Call<GraphExec, GraphNode, Graph> exec_set_child =
      find({"cuGraphExecChildGraphNodeSetParams"});
  const Call<GraphExec, Stream> exec_launch = find({"cuGraphLaunch"});
  const Call<GraphExec> exec_destroy = find({"cuGraphExecDestroy"});

  const Call<Event*, unsigned> event_create = find({"cuEventCreate"});
  const Call<Event> event_destroy = find({"cuEventDestroy_v2"});
  const Call<Event, Stream> event_record = find({"cuEventRecord"});
  const Call<Event> event_synchronize = find({"cuEventSynchronize"});
  // Older drivers have only the first version, whose signature is the same.
  const Call<float*, Event, Event> event_elapsed_time =
      find({"cuEventElapsedTime_v2", "cuEventElapsedTime"});
};

}  // namespace graphc::cuda

#pragma once

#include <cstdint>
#include <string>

#include "cuda/cuda_driver.h"
#include "cuda/shared_library.h"

// The part of cuDNN 9's backend API that graphc uses, declared here so that building needs no
// toolkit. A status of 0 is success.
namespace graphc::cuda::dnn {

using Handle = void*;
using RawDescriptor = void*;

enum class Kind : int {
  convolution = 1,
  engine = 2,
  engine_config = 3,
  heuristics = 4,
  plan = 5,
  forward = 10,
  backward_filter = 11,
  backward_data = 12,
  operation_graph = 15,
  variant_pack = 16,
  tensor = 17,
  device = 38,
};

enum class Type : int {
  handle = 0,
  data_type = 1,
  int64 = 3,
  float32 = 4,
  float64 = 5,
  pointer = 6,
  convolution_mode = 7,
  heuristic_mode = 8,
  numerical_note = 11,
  descriptor = 15,
  character = 24,
};

enum class Name : int {
  compute_type = 100,
  convolution_mode = 101,
  dilations = 102,
  filter_strides = 103,
  padding_after = 104,
  padding_before = 105,
  spatial_rank = 106,
  heuristics_mode = 200,
  heuristics_graph = 201,
  heuristics_results = 202,
  heuristics_device = 204,
  config_engine = 300,
  plan_handle = 400,
  plan_config = 401,
  plan_workspace = 402,
  plan_device = 407,
  forward_alpha = 700,
  forward_beta = 701,
  forward_convolution = 702,
  forward_filter = 703,
  forward_image = 704,
  forward_features = 705,
  data_alpha = 706,
  data_beta = 707,
  data_convolution = 708,
  data_filter = 709,
  data_image = 710,
  data_features = 711,
  filter_alpha = 712,
  filter_beta = 713,
  filter_convolution = 714,
  filter_filter = 715,
  filter_image = 716,
  filter_features = 717,
  graph_handle = 800,
  graph_operations = 801,
  tensor_alignment = 900,
  tensor_type = 901,
  tensor_dims = 902,
  tensor_strides = 903,
  tensor_id = 906,
  pack_ids = 1000,
  pack_pointers = 1001,
  pack_workspace = 1003,
  engine_notes = 1303,
  device_json = 2702,
};

enum class Data : int { float32 = 0, float64 = 1, float16 = 2, bfloat16 = 9 };
enum class Heuristic : int { fallback = 2, usual = 3 };
enum class Note : int {
  tensor_core = 0,
  narrows_inputs = 1,
  narrow_sums = 2,
  nondeterministic = 4,
};
constexpr int cross_correlation = 1;

class Api {
  SharedLibrary library_;

public:
  explicit Api(const std::string& file) : library_(file) {}

  int (*const create)(Handle*) = library_.find("cudnnCreate");
  int (*const destroy)(Handle) = library_.find("cudnnDestroy");
  int (*const set_stream)(Handle, Stream) = library_.find("cudnnSetStream");
  const char* (*const status_name)(int) = library_.find("cudnnGetErrorString");
  int (*const create_descriptor)(Kind,
                                 RawDescriptor*) = library_.find("cudnnBackendCreateDescriptor");
  int (*const destroy_descriptor)(RawDescriptor) = library_.find("cudnnBackendDestroyDescriptor");
  int (*const set)(RawDescriptor, Name, Type, int64_t count,
                   const void* values) = library_.find("cudnnBackendSetAttribute");
  int (*const get)(RawDescriptor, Name, Type, int64_t most, int64_t* count,
                   void* values) = library_.find("cudnnBackendGetAttribute");
  int (*const finalize)(RawDescriptor) = library_.find("cudnnBackendFinalize");
  int (*const execute)(Handle, RawDescriptor plan,
                       RawDescriptor pack) = library_.find("cudnnBackendExecute");
};

}  // namespace graphc::cuda::dnn

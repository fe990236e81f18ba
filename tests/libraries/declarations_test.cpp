// graphc declares what it uses of cuBLAS and cuDNN itself. Here that meets NVIDIA's own.
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "cuda/cublas.h"
#include "cuda/cudnn.h"
#include "host/library_convolutions.h"
#include "testing/catch.h"

#if __has_include(<cublas_v2.h>) && __has_include(<cudnn_graph.h>)
#include <cublas_v2.h>
#include <cudnn_graph.h>
#define HAS_LIBRARY_HEADERS
#endif

namespace graphc::cuda {
namespace {

#ifdef HAS_LIBRARY_HEADERS

constexpr bool same(auto ours, auto theirs) {
  return static_cast<int>(ours) == static_cast<int>(theirs);
}

static_assert(same(Cublas::not_transposed, CUBLAS_OP_N) && same(Cublas::transposed, CUBLAS_OP_T) &&
              same(Cublas::float32, CUDA_R_32F) && same(Cublas::float64, CUDA_R_64F) &&
              same(Cublas::float16, CUDA_R_16F) && same(Cublas::bfloat16, CUDA_R_16BF) &&
              same(Cublas::compute_float32, CUBLAS_COMPUTE_32F) &&
              same(Cublas::compute_float64, CUBLAS_COMPUTE_64F) &&
              same(Cublas::default_algorithm, CUBLAS_GEMM_DEFAULT) &&
              same(Cublas::no_reduced_precision_sums,
                   CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));

/// An enumeration is passed as an int, and any pointer as any other.
template <typename T>
using Passed =
    std::conditional_t<std::is_enum_v<T>, int, std::conditional_t<std::is_pointer_v<T>, void*, T>>;
template <typename Result, typename... Arguments>
Passed<Result> (*passed(Result (*)(Arguments...)))(Passed<Arguments>...) {
  return nullptr;
}
#define SAME_CALL(Ours, ours, theirs) \
  std::is_same_v<decltype(passed(std::declval<Ours>().ours)), decltype(passed(&(theirs)))>

// In C++ the header adds an overload with another type of `computeType`.
using Gemm = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                const void*, const void*, cudaDataType, int, long long, const void*,
                                cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                long long, int, cublasComputeType_t, cublasGemmAlgo_t);
static_assert(SAME_CALL(Cublas, gemm, *static_cast<Gemm>(cublasGemmStridedBatchedEx)) &&
              SAME_CALL(Cublas, create, cublasCreate_v2) &&
              SAME_CALL(Cublas, set_math_mode, cublasSetMathMode) &&
              SAME_CALL(Cublas, set_stream, cublasSetStream_v2) &&
              SAME_CALL(Cublas, set_workspace, cublasSetWorkspace_v2));
static_assert(SAME_CALL(dnn::Api, set, cudnnBackendSetAttribute) &&
              SAME_CALL(dnn::Api, get, cudnnBackendGetAttribute) &&
              SAME_CALL(dnn::Api, execute, cudnnBackendExecute));

// The real cuDNN checks the other names below, but would not notice if these were mixed up.
static_assert(same(dnn::Note::tensor_core, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) &&
              same(dnn::Note::narrows_inputs, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) &&
              same(dnn::Note::narrow_sums, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) &&
              same(dnn::Note::nondeterministic, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) &&
              same(dnn::cross_correlation, CUDNN_CROSS_CORRELATION) &&
              same(dnn::Data::float16, CUDNN_DATA_HALF) &&
              same(dnn::Data::bfloat16, CUDNN_DATA_BFLOAT16) &&
              same(dnn::Name::padding_before, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS) &&
              same(dnn::Name::forward_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA) &&
              same(dnn::Name::data_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA) &&
              same(dnn::Name::filter_alpha, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA) &&
              same(dnn::Kind::variant_pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR) &&
              same(dnn::Name::pack_ids, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS) &&
              same(dnn::Name::pack_pointers, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS) &&
              same(dnn::Name::pack_workspace, CUDNN_ATTR_VARIANT_PACK_WORKSPACE) &&
              same(dnn::Type::pointer, CUDNN_TYPE_VOID_PTR));

#endif

/// An A100 or an H100, as cuDNN saves the properties of a card.
std::vector<char> description_of(int capability) {
  const bool is_h100 = capability == 90;
  const std::string json = fmt::format(
      R"({{"deviceName": "described", "deviceVer": {}, "driverVer": 13000, "cudaDeviceId": 0,
      "pciDeviceId": 0, "isTccDriver": 0, "supportCoopLaunch": 1, "multiProcessorCount": {},
      "warpSize": 32, "maxCtasPerSM": 32, "maxThreadsPerSM": 2048, "maxThreadsPerBlock": 1024,
      "maxRegistersPerSM": 65536, "regsPerBlock": 65536, "maxSharedMemoryPerBlock": 49152,
      "maxSharedMemoryPerBlockOptin": {}, "reservedSharedMemoryPerBlock": 1024,
      "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
      "totalGlobalMem": 80000000000, "l2CacheSize": 41943040, "smClockRateKHz": 1410000,
      "memClockRateKHz": 1593000}})",
      capability * 10, is_h100 ? 132 : 108, is_h100 ? 232448 : 166912);
  return {json.c_str(), json.c_str() + json.size() + 1};
}

struct Case {
  std::string op;
  std::vector<int64_t> input, filter, result;
  std::vector<int64_t> strides, paddings;
  int64_t groups = 1;
  int64_t dilation = 1;
};

/// Those of the op, and of both its gradients.
std::vector<StepConvolution> convolutions_of(Case given, DType dtype, bool channel_last) {
  for (auto* dims : {&given.input, &given.result}) {
    if (channel_last) std::rotate(dims->begin() + 1, dims->begin() + 2, dims->end());
  }
  Attributes attributes;
  attributes.set("strides", given.strides);
  attributes.set("paddings", given.paddings);
  attributes.set("dilations", std::vector(given.strides.size(), given.dilation));
  attributes.set("groups", given.groups);
  attributes.set("data_format", std::string(channel_last ? "NHWC" : "NCHW"));
  attributes.set("input_gradient", true);
  attributes.set("filter_gradient", true);
  const ExpectedResult input{dtype, given.input}, filter{dtype, given.filter};
  const ExpectedResult result{dtype, given.result};
  std::vector<StepConvolution> parts =
      host::convolutions_of(given.op + "_grad", attributes, {input, filter, result, input, filter});
  parts.push_back(host::convolutions_of(given.op, attributes, {input, filter, result}).at(0));
  return parts;
}

}  // namespace

TEST_CASE("the real cuBLAS exports every symbol that is asked for") {
  for (const char* file : {"libcublas.so.13", "libcublas.so.12"}) {
    try {
      const SharedLibrary library(file);
    } catch (const MachineError&) {
      continue;
    }
    CHECK_NOTHROW(Cublas(file));
    return;
  }
  testing::report_skipped("cuBLAS is not installed");
}

TEST_CASE("the real cuDNN makes a plan for every kind of convolution") {
  try {
    const SharedLibrary library("libcudnn.so.9");
  } catch (const MachineError&) {
    return testing::report_skipped("cuDNN 9 is not installed");
  }
  const dnn::Api api("libcudnn.so.9");
  const int capability = GENERATE(80, 90);
  dnn::Descriptor card(api, dnn::Kind::device, "a card");
  card.set(dnn::Name::device_json, dnn::Type::character, description_of(capability));
  card.finalize();

  const std::vector<Case> cases = {
      {"conv2d", {2, 3, 224, 224}, {64, 3, 7, 7}, {2, 64, 112, 112}, {2, 2}, {3, 3}},
      {"conv2d", {1, 64, 56, 56}, {256, 64, 1, 1}, {1, 256, 28, 28}, {2, 2}, {0, 0}},
      {"conv2d", {1, 8, 9, 11}, {6, 4, 3, 2}, {1, 6, 9, 9}, {1, 1}, {2, 0}, 2, 2},
      {"conv2d", {1, 8, 16, 16}, {8, 8, 3, 3}, {1, 8, 8, 8}, {2, 2}, {0, 1, 0, 1}},
      {"depthwise_conv2d", {1, 16, 14, 14}, {16, 1, 5, 5}, {1, 16, 14, 14}, {1, 1}, {2, 2}, 16},
      {"conv2d_transpose", {1, 8, 7, 7}, {8, 4, 3, 3}, {1, 4, 14, 14}, {2, 2}, {1, 1}},
      {"conv3d", {1, 4, 6, 8, 8}, {8, 4, 3, 3, 3}, {1, 8, 6, 8, 8}, {1, 1, 1}, {1, 1, 1}}};
  for (const Case& each : cases) {
    for (const DType dtype : {DType::f32, DType::f16, DType::bf16, DType::f64}) {
      for (const bool channel_last : {false, true}) {
        for (const StepConvolution& part : convolutions_of(each, dtype, channel_last)) {
          CAPTURE(capability, &each - cases.data(), dtype_name(dtype), channel_last,
                  part.arguments.result);
          CHECK_NOTHROW(dnn::ConvolutionPlan(api, {.description = &card}, part.arguments));
        }
      }
    }
  }

  // It does look at what it is given.
  ConvolutionArguments wrong = convolutions_of(cases[0], DType::f32, false).back().arguments;
  ++wrong.features.back();
  CHECK_THROWS_AS(dnn::ConvolutionPlan(api, {.description = &card}, wrong), MachineError);
}

}  // namespace graphc::cuda

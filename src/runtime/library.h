#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "tensor/dtype.h"

// What NVIDIA's libraries are asked to compute, with every size known.
namespace graphc {

enum class Library : uint8_t { cublas, cudnn };

/// The arguments of `cublasGemmStridedBatchedEx`, with alpha 1 and beta 0. Matrices are
/// column-major: C (m by n) = op(A) (m by k) times op(B) (k by n). All sizes are in elements.
struct GemmArguments {
  struct Matrix {
    bool transposed = false;  ///< Never for C.
    int64_t offset = 0;       ///< From the start of the buffer.
    int64_t leading = 1;
    int64_t batch_stride = 0;
  };

  DType dtype = DType::f32;
  int64_t m = 0, n = 0, k = 0, batch_count = 1;
  Matrix a, b, c;
};

/// A cross-correlation of an image with a filter, which gives features, or one of its gradients.
struct ConvolutionArguments {
  enum class Result : uint8_t { features, image, filter };

  Result result = Result::features;  ///< The other two are read.
  DType dtype = DType::f32;
  /// Of the image and the features in memory. The filter is always [out, in, sizes...].
  bool channel_last = false;
  std::vector<int64_t> image, filter, features;  ///< Dims, with the channels second.
  std::vector<int64_t> strides, dilations, padding_before, padding_after;

  auto operator<=>(const ConvolutionArguments&) const = default;
};

/// One convolution of a step, and where its tensors are among the step's inputs and then outputs.
struct StepConvolution {
  ConvolutionArguments arguments;
  int image = 0, filter = 0, features = 0;
};

/// A product or a convolution that a library has agreed to run. Only its queue looks inside.
struct LibraryCall {
  virtual ~LibraryCall() = default;
  uint64_t workspace_bytes = 0;
};

}  // namespace graphc

#include "host/host_ops.h"

#include "host/tensors.h"
#include "support/error.h"
#include "testing/catch.h"

// The parity suite compares the values with Paddle's. Here are the inputs that Paddle refuses.
namespace graphc {
namespace {

Tensor floats(std::vector<int64_t> dims) { return Tensor::zeros(DType::f32, std::move(dims)); }

Tensor indices(const std::vector<int64_t>& values) {
  return host::tensor_of(DType::i64, {std::ssize(values)}, values);
}

std::string refusal(std::string_view name, std::vector<Tensor> inputs, std::vector<int64_t> dims) {
  try {
    run_on_host(name, {{}, std::move(inputs), {{DType::f32, std::move(dims)}}});
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace

TEST_CASE("an op without host code is named") {
  CHECK(has_host_code("conv2d"));
  CHECK_FALSE(has_host_code("sequence_pool"));
  CHECK(refusal("sequence_pool", {}, {}) == "graphc has no code that runs the op 'sequence_pool'");
}

TEST_CASE("host code refuses indices and shapes that do not fit") {
  CHECK(refusal("scatter", {floats({3, 2}), indices({-3}), floats({1, 2})}, {3, 2}).empty());
  CHECK(refusal("scatter", {floats({3, 2}), indices({3}), floats({1, 2})}, {3, 2}) ==
        "scatter: the index 3 is outside an axis of 3");
  CHECK(refusal("scatter", {floats({3, 2}), indices({0, 1}), floats({1, 2})}, {3, 2}) ==
        "scatter: there are fewer updates than indices");
  CHECK(refusal("scatter", {floats({3, 2})}, {3, 2}) == "scatter: input 1 is missing");
  CHECK(refusal("conv2d", {floats({1, 3, 4, 4}), floats({2, 5, 1, 1})}, {1, 2, 4, 4}) ==
        "conv2d: the input has the shape [1, 3, 4, 4], not [-1, 5, -1, -1]");
  CHECK(refusal("roi_align", {floats({1, 1, 4, 4}), floats({2, 4}), indices({3})}, {2, 1, 1, 1}) ==
        "roi_align: image 0 cannot have 3 of the 2 boxes");
}

TEST_CASE("a result must have the type that the plan expects") {
  CHECK(refusal("scatter", {floats({3, 2}), indices({0}), floats({1, 2})}, {-1, 2}).empty());
  CHECK(refusal("scatter", {floats({3, 2}), indices({0}), floats({1, 2})}, {4, 2}) ==
        "scatter: result 0 is float32 [3, 2], but the plan expects float32 [4, 2]");
}

TEST_CASE("a convolution does not depend on the number of threads") {
  Tensor image = floats({3, 4, 5, 5}), filter = floats({6, 2, 3, 3});
  for (int64_t i = 0; i < image.element_count(); ++i) image.set_real(i, 1.0 / (i + 1));
  for (int64_t i = 0; i < filter.element_count(); ++i) filter.set_real(i, 0.1 * (i % 7));
  HostCall call{{}, {image, filter}, {{DType::f32, {3, 6, 3, 3}}}};
  call.attributes.set("groups", int64_t{2});
  const std::vector<Tensor> alone = run_on_host("conv2d", call);
  call.threads = 4;
  CHECK(run_on_host("conv2d", call) == alone);
  CHECK(alone[0].real_at(161) > 0);
}

}  // namespace graphc

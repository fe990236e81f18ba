#include "serving.h"

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include "frontend/npy.h"
#include "support/file.h"
#include "testing/process.h"

namespace graphc::testing {

void require_ok(graphc_status status) {
  if (status != GRAPHC_OK) throw std::runtime_error(graphc_last_error());
}

std::string failure(graphc_status status, graphc_status expected) {
  CHECK(status == expected);
  return status == GRAPHC_OK ? "" : graphc_last_error();
}

DLTensor on_host(const Tensor& tensor) {
  return {.data = const_cast<uint8_t*>(tensor.bytes.data()),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(tensor.dims.size()),
          .dtype = is_float(tensor.dtype) ? DLDataType{kDLFloat, 32, 1} : DLDataType{kDLInt, 64, 1},
          .shape = const_cast<int64_t*>(tensor.dims.data())};
}

Tensor counting(std::vector<int64_t> dims, float first) {
  Tensor tensor = Tensor::zeros(DType::f32, std::move(dims));
  for (int64_t i = 0, count = tensor.element_count(); i < count; ++i) {
    tensor.data<float>()[i] = first + static_cast<float>(i);
  }
  return tensor;
}

Tensor sample_tensor(const std::string& path) { return read_npy(source_path("samples/" + path)); }

bool all_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  bool is_close = actual.dims == expected.dims;
  for (int64_t i = 0, count = expected.element_count(); is_close && i < count; ++i) {
    const double wanted = expected.real_at(i);
    is_close = std::fabs(actual.real_at(i) - wanted) <= tolerance * (1 + std::fabs(wanted));
  }
  return is_close;
}

GpuTensor::GpuTensor(const cuda::Gpu& gpu, Tensor contents, uint64_t offset)
    : gpu_(gpu), like_(std::move(contents)), buffer_(gpu.allocate(like_.bytes.size() + offset)) {
  gpu.call(gpu.driver.copy_to_device, buffer_ + offset, like_.bytes.data(), like_.bytes.size(),
           nullptr);
  gpu.call(gpu.driver.stream_synchronize, nullptr);
  view = on_host(like_);
  view.data = cuda::as_pointer(buffer_);
  view.byte_offset = offset;
  view.device = {kDLCUDA, 0};
}

Tensor GpuTensor::read() const {
  Tensor tensor = like_;
  gpu_.call(gpu_.driver.copy_to_host, tensor.bytes.data(), buffer_ + view.byte_offset,
            tensor.bytes.size(), nullptr);
  gpu_.call(gpu_.driver.stream_synchronize, nullptr);
  return tensor;
}

graphc_status run(graphc_context* context, const std::vector<DLTensor>& inputs,
                  const std::vector<DLTensor>& outputs) {
  std::vector<const DLTensor*> pointers;
  for (const auto* list : {&inputs, &outputs}) {
    for (const DLTensor& tensor : *list) pointers.push_back(&tensor);
  }
  return graphc_run(context, pointers.data(), inputs.size(),
                    outputs.empty() ? nullptr : &pointers[inputs.size()], outputs.size());
}

Tensor fetch(graphc_context* context, graphc_role role, size_t index) {
  DLTensor lent;
  require_ok(graphc_get_tensor(context, role, index, &lent));
  Tensor tensor = Tensor::zeros(DType::f32, {lent.shape, lent.shape + lent.ndim});
  const DLTensor destination = on_host(tensor);
  require_ok(graphc_copy_tensor(context, role, index, &destination));
  return tensor;
}

Serving::~Serving() {
  graphc_model_release(model);
  graphc_context_release(context);
  fake_limit_memory(INT64_MAX);
  fake_skip_work(false);
}

std::string Serving::compile(const std::string& program, const Words& flags) const {
  // The tests of one process, and those after it, share their kernels.
  Words words = {"compile",          program,       "-o",
                 scratch / "bundle", "--cache-dir", build_path("tests/capi/cache")};
  words.insert(words.end(), flags.begin(), flags.end());
  graphc_output(words);
  return scratch / "bundle";
}

graphc_status Serving::try_load(const std::string& bundle) {
  options.notice_data = &notices;
  options.notice = [](void* list, const char* message) {
    static_cast<Words*>(list)->emplace_back(message);
  };
  graphc_model_release(std::exchange(model, nullptr));
  return graphc_model_load(bundle.c_str(), &options, &model);
}

void Serving::load(const std::string& bundle) {
  require_ok(try_load(bundle));
  graphc_context_release(context);
  context = new_context().release();
}

void Serving::load_shares() {
  PirWriter pir;
  const PirWriter::Value x = pir.input("x", {-1, 4});
  const PirWriter::Value doubled = pir.scale(x, 2);
  const PirWriter::Value sums =
      pir.op("sum", {doubled, pir.integers({0})}, {{"keepdim", true}}, {{1, 4}});
  pir.output(pir.op("add", {pir.op("divide", {doubled, sums}), x}));
  write_file_atomically(scratch / "apart.json", R"({"fuse_producers": false})");
  load(compile(pir.save(scratch / "shares.json"), {"--strategy", scratch / "apart.json"}));
}

ContextHandle Serving::new_context(void* stream) const {
  const graphc_context_options chosen{.size = sizeof(chosen), .stream = stream};
  graphc_context* made = nullptr;
  require_ok(graphc_context_create(model, &chosen, &made));
  return {made, graphc_context_release};
}

Tensor shares_of(const Tensor& x) {
  const int64_t count = x.element_count();
  double sums[4] = {};
  for (int64_t i = 0; i < count; ++i) sums[i % 4] += x.real_at(i);
  Tensor shares = x;
  for (int64_t i = 0; i < count; ++i) shares.set_real(i, x.real_at(i) / sums[i % 4] + x.real_at(i));
  return shares;
}

}  // namespace graphc::testing

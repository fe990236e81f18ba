#include <numeric>
#include <thread>

#include "check/emulator_device.h"
#include "codegen/nvrtc.h"
#include "cuda/cuda_device.h"
#include "cuda/cuda_driver.h"
#include "fake_driver.h"
#include "fake_driver/controls.h"
#include "runtime/architecture.h"
#include "testing/catch.h"

namespace graphc {
namespace {

using testing::contains;

std::unique_ptr<Device> make_either(bool cuda) {
  return cuda ? make_cuda_device(fake_driver_path()) : make_emulator_device();
}

DeviceKernel load_scaler(Device& device, const std::string& arch = "sm_90") {
  const Nvrtc::Output compiled = Nvrtc().compile(
      R"(extern "C" __global__ void scale(int factor, long long* values, long long offset) {
        const int i = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        values[i] = values[i] * factor + offset;
      })",
      arch);
  return device.load({"scale", arch, compiled.ptx, compiled.cubin});
}

DeviceLaunch scaling(DeviceAddress values, uint64_t blocks) {
  return {{blocks, 1, 1},
          {2, 3, 1},
          {DeviceArgument::int32(-2), DeviceArgument::pointer(values),
           DeviceArgument::int64(int64_t{1} << 40)}};
}

DeviceAddress upload_counting(Device& device, size_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  const DeviceAddress buffer = device.allocate(count * 8);
  device.upload(buffer, values.data(), count * 8);
  return buffer;
}

int64_t element(Device& device, DeviceAddress buffer, size_t index) {
  int64_t value = 0;
  device.download(&value, buffer + index * 8, 8);
  return value;
}

TEST_CASE("both devices run a kernel with 32-bit and 64-bit arguments") {
  const auto device = make_either(GENERATE(false, true));
  const DeviceAddress values = upload_counting(*device, 13);
  CHECK(values % 256 == 0);
  device->launch(load_scaler(*device), scaling(values, 2));
  device->synchronize();

  const DeviceAddress copy = device->allocate(16);
  device->copy(copy, values + 88, 16);
  device->free(values);
  CHECK(element(*device, copy, 0) == (int64_t{1} << 40) - 22);
  CHECK(element(*device, copy, 1) == 12);
}

TEST_CASE("both devices take empty buffers, and calls from another thread") {
  const auto device = make_either(GENERATE(false, true));
  DeviceAddress values = 0;
  std::thread([&] {
    device->free(upload_counting(*device, 0));
    values = upload_counting(*device, 5);
  }).join();
  CHECK(element(*device, values, 4) == 4);
}

TEST_CASE("both devices blame graphc for a bad kernel and the machine for a lack of memory") {
  const auto device = make_either(GENERATE(false, true));
  const DeviceKernel kernel = load_scaler(*device);
  const DeviceAddress values = upload_counting(*device, 11);
  CHECK_THROWS_AS(device->allocate(uint64_t{1} << 50), MachineError);
  CHECK_THROWS_AS(device->load({"absent", "sm_90", ".version 8.0", ""}), InternalError);
  CHECK_THROWS_AS(device->launch(kernel, scaling(values, 0)), InternalError);
  CHECK_THROWS_AS(device->launch(kernel, scaling(values, (uint64_t{1} << 32) + 1)), InternalError);
  CHECK_THROWS_AS((device->launch(kernel, scaling(values, 2)), device->synchronize()),
                  InternalError);
  CHECK_NOTHROW(device->free(values));
}

TEST_CASE("the emulator device counts what its options ask for, and keeps no time") {
  EmulatorDevice device;
  const DeviceKernel kernel = load_scaler(device);
  const DeviceAddress values = upload_counting(device, 60);
  device.set_options({.count_traffic = true, .sampled_blocks = 2});
  CHECK_FALSE(device.time([&] { device.launch(kernel, scaling(values, 10)); }));
  CHECK(device.counters().buffers.at(values).loaded_bytes == 96);
  device.recycle(values, 8);
  CHECK_THROWS_WITH(element(device, values, 0), contains("nothing wrote"));
}

TEST_CASE("the CUDA device describes its card and times work with events") {
  const auto device = make_cuda_device(fake_driver_path());
  CHECK(device->name() == "Fake GPU");
  CHECK(device->arch() == "sm_90");
  CHECK(device->cache_bytes() == 65536);
  const DeviceKernel kernel = load_scaler(*device);
  const DeviceAddress values = upload_counting(*device, 6000);
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = device->time([&] { device->launch(kernel, scaling(values, 1000)); });
  const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
  CHECK(seconds.value() > 0);
  // Milliseconds mistaken for seconds would be more than the whole call.
  CHECK(seconds.value() <= whole.count());
  // The work runs twice, as a graph, and the first time is not counted.
  CHECK(element(*device, values, 1) == 4 - (int64_t{1} << 40));
}

TEST_CASE("the CUDA device offers a cubin only to a card of its generation") {
  const ScopedVariable card("FAKE_CUDA_CAPABILITY", "86");
  const auto device = make_cuda_device(fake_driver_path());
  const auto cubins_offered = [] { return fake_count("cubins"); };
  const int64_t before = cubins_offered();
  load_scaler(*device, "sm_75");
  CHECK(cubins_offered() == before);
  load_scaler(*device, "sm_80");
  CHECK(cubins_offered() == before + 1);
  CHECK_THROWS_WITH(load_scaler(*device, "sm_89"), contains("Use --arch sm_86"));
}

TEST_CASE("the CUDA device leaves a thread that had no context without one") {
  const auto device = make_cuda_device(fake_driver_path());
  device->free(device->allocate(4));
  const cuda::Driver driver(fake_driver_path());
  cuda::Context current = nullptr;
  driver.checked(driver.context_get_current, &current);
  CHECK(current == nullptr);
}

TEST_CASE("a card gets the newest architecture that it can run") {
  const std::vector<std::string> built = {"sm_75", "sm_90a", "sm_80", "sm_100f", "sm_86"};
  const auto chosen = [&](const char* card) {
    const std::optional<size_t> index = nearest_architecture(built, card);
    return index ? built[*index] : "none";
  };
  CHECK(chosen("sm_70") == "none");
  CHECK(chosen("sm_80") == "sm_80");
  CHECK(chosen("sm_89") == "sm_86");
  CHECK(chosen("sm_90") == "sm_90a");
  CHECK(chosen("sm_103") == "sm_100f");
  CHECK(chosen("sm_120") == "sm_86");
}

TEST_CASE("a driver that is too old is told which version is needed") {
  const ScopedVariable driver("FAKE_CUDA_VERSION", "12040");
  const auto device = make_cuda_device(fake_driver_path());
  CHECK_THROWS_WITH(device->preload({"", "sm_90", "//\n.version 9.0\n.target sm_90\n", ""}),
                    contains("it is for CUDA 12.4") && contains("need one for CUDA 13.0"));
  CHECK_THROWS_WITH(device->preload({"", "sm_90", "//\n.version 8.7\n.target sm_90\n", ""}),
                    contains("need one for CUDA 12.8"));
  CHECK_NOTHROW(device->preload({"", "sm_90", "//\n.version 8.4\n.target sm_90\n", ""}));
}

TEST_CASE("without a GPU, the CUDA device says what to do") {
  const auto complaint = [](const std::string& library) -> std::string {
    try {
      return make_cuda_device(library)->name();
    } catch (const MachineError& error) {
      return error.what();
    }
  };
  const testing::ScratchFolder empty;
  CHECK_THAT(complaint(empty / "libcuda.so.1"),
             contains("Install the driver") && contains("--device emulator"));
  CHECK_THAT(complaint("libm.so.6"), contains("the NVIDIA driver lacks cuInit"));

  const ScopedVariable hidden("CUDA_VISIBLE_DEVICES", "");
  CHECK_THAT(complaint(fake_driver_path()),
             contains("CUDA_ERROR_NO_DEVICE") && contains("nvidia-smi"));
  CHECK(try_make_cuda_device() == nullptr);
}

}  // namespace
}  // namespace graphc

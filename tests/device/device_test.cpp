#include <dlfcn.h>

#include <cstdlib>
#include <numeric>
#include <thread>

#include "codegen/nvrtc.h"
#include "fake_driver.h"
#include "runtime/device/cuda_device.h"
#include "runtime/device/emulator_device.h"
#include "testing/catch.h"

namespace graphc {
namespace {

using testing::contains;

class ScopedVariable {
public:
  ScopedVariable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  ~ScopedVariable() { unsetenv(name_); }

private:
  const char* name_;
};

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
  const auto seconds =
      device->time([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  CHECK(seconds.value() >= 0.019);
  // Milliseconds mistaken for seconds would give 20 or more.
  CHECK(seconds.value() < 19);
}

TEST_CASE("the CUDA device offers a cubin only to a card of its generation") {
  const ScopedVariable card("FAKE_CUDA_CAPABILITY", "86");
  const auto device = make_cuda_device(fake_driver_path());
  void* library = dlopen(fake_driver_path().c_str(), RTLD_NOW);
  const auto cubins_offered = reinterpret_cast<int (*)()>(dlsym(library, "fake_cubins_offered"));
  const int before = cubins_offered();
  load_scaler(*device, "sm_75");
  CHECK(cubins_offered() == before);
  load_scaler(*device, "sm_80");
  CHECK(cubins_offered() == before + 1);
  CHECK_THROWS_WITH(load_scaler(*device, "sm_89"), contains("Use --arch sm_86"));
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

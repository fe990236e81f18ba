#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "machine.h"

namespace emulator = graphc::emulator;
using namespace fake;

namespace {

/// Such as 12080 for PTX 8.7, which came with CUDA 12.8.
int version_needed_by(const char* ptx) {
  const char* directive = std::strstr(ptx, ".version ");
  int major = 0;
  int minor = 0;
  require(directive != nullptr && std::sscanf(directive, ".version %d.%d", &major, &minor) == 2,
          invalid_ptx);
  return (major + 4) * 1000 + (major == 8 && minor >= 6 ? minor + 1 : minor) * 10;
}

int target_of(const char* ptx) {
  const char* directive = std::strstr(ptx, ".target sm_");
  int target = 0;
  if (directive != nullptr) std::sscanf(directive, ".target sm_%d", &target);
  return target;
}

int most_shared_bytes() {
  if (capability() == 90 || capability() == 100) return 227 << 10;
  return capability() == 80 ? 163 << 10 : capability() > 80 ? 99 << 10 : 64 << 10;
}

}  // namespace

Work Context::kernel_work(void* handle, const unsigned (&sizes)[7], void** arguments,
                          void** extra) {
  const std::shared_ptr<Function> function = functions.at(handle);
  require(!function->module.expired(), invalid_handle);
  require(extra == nullptr && sizes[6] <= function->most_dynamic_shared_bytes, invalid_value);
  emulator::Launch launch{.grid = {sizes[0], sizes[1], sizes[2]},
                          .block = {sizes[3], sizes[4], sizes[5]},
                          .dynamic_shared_bytes = sizes[6]};
  for (const uint32_t size : function->kernel.parameter_sizes()) {
    launch.arguments.push_back({.bytes = size});
    std::memcpy(&launch.arguments.back().bits, *arguments++, size);
  }
  // Running no block checks the launch's shape, as the driver does at once.
  function->kernel.run(launch, memory, {.threads = 1, .end_block = 0});
  return [this, function, launch] {
    if (function->module.expired()) throw std::runtime_error("a kernel's module was unloaded");
    if (machine().skips_work) return;
    const bool counts = setting("FAKE_CUDA_COUNT_STORES", 0) != 0;
    const emulator::Counters counters =
        function->kernel.run(launch, memory, {.count_traffic = counts});
    for (const auto& [address, traffic] : counters.buffers) {
      machine().counts["stores"] +=
          static_cast<int64_t>(traffic.requested_bytes - traffic.loaded_bytes);
    }
  };
}

#pragma GCC visibility push(default)
extern "C" {

/// It can run no cubin, so the caller has to fall back on PTX.
Result cuModuleLoadData(void** module, const char* image) {
  return in_context(__func__, [&](Context& context) {
    context.refuse_during_capture();
    if (std::strncmp(image, "\177ELF", 4) == 0) {
      ++machine().counts["cubins"];
      throw Refusal{no_binary_for_gpu};
    }
    require(version_needed_by(image) <= driver_version(), unsupported_ptx_version);
    require(target_of(image) <= capability(), invalid_ptx);
    *module = context.modules.add(std::make_shared<Module>(Module{image}));
  });
}

Result cuModuleUnload(void* module) {
  return in_context(__func__, [&](Context& context) {
    context.modules.remove(module);
    std::erase_if(context.functions.objects,
                  [](const auto& entry) { return entry.second->module.expired(); });
  });
}

Result cuModuleGetFunction(void** function, void* handle, const char* name) {
  const Result result = in_context(__func__, [&](Context& context) {
    const std::shared_ptr<Module>& module = context.modules.at(handle);
    require(module->ptx.find(std::string(".entry ") + name + "(") != std::string::npos, not_found);
    *function =
        context.functions.add(std::make_shared<Function>(Function{module, {name, module->ptx}}));
  });
  return result == invalid_value ? invalid_ptx : result;
}

Result cuFuncSetAttribute(void* function, int attribute, int value) {
  constexpr int max_dynamic_shared_bytes = 8;
  return in_context(__func__, [&](Context& context) {
    require(attribute == max_dynamic_shared_bytes && value >= 0 && value <= most_shared_bytes(),
            invalid_value);
    context.functions.at(function)->most_dynamic_shared_bytes = value;
  });
}

Result cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      void* stream, void** arguments, void** extra) {
  return in_context(__func__, [&](Context& context) {
    const unsigned sizes[] = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes};
    context.enqueue(stream, context.kernel_work(function, sizes, arguments, extra));
  });
}

}  // extern "C"
#pragma GCC visibility pop

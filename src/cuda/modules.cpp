#include "cuda/modules.h"

#include <cstdio>
#include <string>
#include <string_view>

#include "runtime/architecture.h"
#include "support/architecture.h"
#include "support/error.h"

namespace graphc::cuda {
namespace {

/// The release whose driver compiles this PTX, such as "12.8". PTX 8.x came with CUDA 12.x.
std::string release_needed_by(std::string_view ptx) {
  constexpr std::string_view directive = "\n.version ";
  const size_t start = ptx.find(directive);
  int major = 0;
  int minor = 0;
  if (start == std::string_view::npos ||
      std::sscanf(std::string(ptx.substr(start + directive.size(), 8)).c_str(), "%d.%d", &major,
                  &minor) != 2) {
    return "a later release";
  }
  // CUDA 12.6 kept PTX 8.5, and 12.7 was only a driver.
  if (major == 8 && minor >= 6) ++minor;
  return fmt::format("CUDA {}.{}", major + 4, minor);
}

}  // namespace

Modules::~Modules() {
  for (const auto& [digest, module] : modules_) {
    gpu_.call_unchecked(gpu_.driver.module_unload, module);
  }
}

Module Modules::module_of(const KernelImage& image) {
  Digest digest = digest_of(image.ptx);
  digest.low ^= digest_of(image.cubin).high;
  const std::lock_guard lock(mutex_);
  auto found = modules_.find(digest);
  if (found == modules_.end()) found = modules_.emplace(digest, load(image)).first;
  return found->second;
}

Module Modules::load(const KernelImage& image) const {
  if (!can_run(gpu_.capability(), image.arch)) {
    throw MachineError("the kernels are compiled for {}, which {} cannot run. Use --arch sm_{}",
                       image.arch, gpu_.name(), gpu_.capability());
  }
  const Gpu::Scope scope(gpu_);
  const Driver& driver = gpu_.driver;
  Module module = nullptr;
  // The copy ends PTX with a zero and aligns a cubin.
  const auto offer = [&](std::string_view code) {
    return driver.module_load.function(&module, std::string(code).c_str());
  };
  // A cubin runs within its own generation. For any other, the driver compiles the PTX.
  const bool cubin_fits =
      !image.cubin.empty() && architecture_number(image.arch) / 10 == gpu_.capability() / 10;
  Result result = cubin_fits ? offer(image.cubin) : Result::no_binary_for_gpu;
  if (result != Result::success && result != Result::out_of_memory) result = offer(image.ptx);
  if (result == Result::unsupported_ptx_version) {
    int version = 0;
    driver.get_version.function(&version);
    throw MachineError(
        "the NVIDIA driver is too old: it is for CUDA {}.{}, and these kernels need one for {}. "
        "Update the driver, or compile with an NVRTC that is no newer than it (GRAPHC_NVRTC)",
        version / 1000, version % 1000 / 10, release_needed_by(image.ptx));
  }
  driver.check(result, "loading a kernel");
  return module;
}

DeviceKernel Modules::function_of(const KernelImage& image) {
  const Module module = module_of(image);
  const Gpu::Scope scope(gpu_);
  const std::string name(image.name);
  Function function = nullptr;
  gpu_.driver.check(gpu_.driver.module_get_function.function(&function, module, name.c_str()),
                    ("loading kernel " + name).c_str());
  return static_cast<DeviceKernel>(reinterpret_cast<uintptr_t>(function));
}

void Modules::allow_shared_memory(Function function, unsigned dynamic_bytes) {
  if (dynamic_bytes == 0) return;
  const std::lock_guard lock(mutex_);
  unsigned& limit = dynamic_limits_[function];
  if (dynamic_bytes <= limit) return;
  gpu_.call(gpu_.driver.function_set_attribute, function,
            FunctionAttribute::max_dynamic_shared_bytes, static_cast<int>(dynamic_bytes));
  limit = dynamic_bytes;
}

}  // namespace graphc::cuda

#include "cuda/cuda_driver.h"

#include <dlfcn.h>

#include "support/error.h"

namespace graphc::cuda {
namespace {

bool is_our_fault(Result result) {
  switch (result) {
    case Result::invalid_value:
    case Result::invalid_ptx:
    case Result::not_found:
    case Result::illegal_address:
    case Result::launch_out_of_resources:
    case Result::illegal_instruction:
    case Result::misaligned_address:
    case Result::invalid_address_space:
    case Result::launch_failed: return true;
    default: return false;
  }
}

const char* remedy(Result result) {
  if (result == Result::out_of_memory) return "Use smaller inputs, or free the GPU's memory";
  return "Check the GPU with nvidia-smi. `graphc run --device emulator` needs no GPU";
}

void* open_library(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw MachineError(
        "no GPU: the NVIDIA driver cannot be loaded ({}). Install the driver (in a container, "
        "start it with --gpus all). `graphc run --device emulator` needs no GPU",
        dlerror());
  }
  return handle;
}

}  // namespace

Driver::Driver(const std::string& library) : library_(open_library(library)) {}

Driver::Found Driver::find(std::initializer_list<const char*> symbols) const {
  for (const char* symbol : symbols) {
    if (void* address = dlsym(library_, symbol)) return {symbol, address};
  }
  throw MachineError(
      "the NVIDIA driver lacks {}. Update it to one for CUDA 12.0 or later. `graphc run --device "
      "emulator` needs none",
      *symbols.begin());
}

void Driver::check(Result result, const char* symbol) const {
  if (result == Result::success) return;
  if (is_our_fault(result)) {
    throw InternalError("{} failed with {}. `graphc run --device emulator` may show the cause",
                        symbol, describe(result));
  }
  throw MachineError("{} failed with {}. {}", symbol, describe(result), remedy(result));
}

std::string Driver::describe(Result result) const {
  const char* name = nullptr;
  const char* words = nullptr;
  if (get_error_name.function(result, &name) != Result::success ||
      get_error_string.function(result, &words) != Result::success) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", name, words);
}

}  // namespace graphc::cuda

#include "codegen/nvrtc.h"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <new>
#include <tuple>

#include "support/error.h"
#include "support/memory.h"
#include "support/text.h"

namespace graphc {
namespace {

using ProgramHandle = void*;
using SizeFunction = int (*)(ProgramHandle, size_t*);
using BytesFunction = int (*)(ProgramHandle, char*);

constexpr int out_of_memory = 1;       // NVRTC_ERROR_OUT_OF_MEMORY
constexpr int compilation_failed = 6;  // NVRTC_ERROR_COMPILATION

std::string fetch(ProgramHandle program, SizeFunction get_size, BytesFunction get_bytes) {
  size_t size = 0;
  if (get_size(program, &size) != 0) return {};
  std::string bytes(size, '\0');
  if (size > 0) get_bytes(program, bytes.data());
  return bytes;
}

std::string without_terminator(std::string text) {
  if (!text.empty() && text.back() == '\0') text.pop_back();
  return text;
}

}  // namespace

struct Nvrtc::Api {
  std::string path;
  int major = 0;
  int minor = 0;
  int (*version)(int*, int*);
  int (*architecture_count)(int*);
  int (*architectures)(int*);
  const char* (*error_text)(int);
  int (*create)(ProgramHandle*, const char*, const char*, int, const char* const*,
                const char* const*);
  int (*destroy)(ProgramHandle*);
  int (*compile)(ProgramHandle, int, const char* const*);
  SizeFunction ptx_size, cubin_size, log_size;
  BytesFunction ptx, cubin, log;
};

Nvrtc::Nvrtc(const std::string& library) : api_(std::make_unique<Api>()) {
  // Never closed: NVRTC leaves thread-local state behind.
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) {
    const std::string cause = dlerror();
    std::error_code missing;
    const uintmax_t size = std::filesystem::file_size(library, missing);
    if (!missing && is_memory_short(size)) throw std::bad_alloc();
    throw MachineError("cannot load NVRTC: {}. Point GRAPHC_NVRTC at a working libnvrtc.so",
                       printable(cause));
  }
  const auto load = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) {
      throw MachineError("{} lacks {}. Point GRAPHC_NVRTC at NVRTC 12 or later", printable(library),
                         name);
    }
  };
  api_->path = library;
  load(api_->version, "nvrtcVersion");
  load(api_->architecture_count, "nvrtcGetNumSupportedArchs");
  load(api_->architectures, "nvrtcGetSupportedArchs");
  load(api_->error_text, "nvrtcGetErrorString");
  load(api_->create, "nvrtcCreateProgram");
  load(api_->destroy, "nvrtcDestroyProgram");
  load(api_->compile, "nvrtcCompileProgram");
  load(api_->ptx_size, "nvrtcGetPTXSize");
  load(api_->ptx, "nvrtcGetPTX");
  load(api_->cubin_size, "nvrtcGetCUBINSize");
  load(api_->cubin, "nvrtcGetCUBIN");
  load(api_->log_size, "nvrtcGetProgramLogSize");
  load(api_->log, "nvrtcGetProgramLog");
  api_->version(&api_->major, &api_->minor);

  // NVRTC opens its companion by name alone, which fails outside the loader's search path.
  const auto builtins =
      std::filesystem::path(library).replace_filename("libnvrtc-builtins.so." + version());
  if (dlopen(builtins.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr && is_memory_short()) {
    throw std::bad_alloc();
  }
}

Nvrtc::~Nvrtc() = default;

std::string Nvrtc::version() const { return fmt::format("{}.{}", api_->major, api_->minor); }

std::vector<std::string> Nvrtc::architectures() const {
  int count = 0;
  api_->architecture_count(&count);
  std::vector<int> numbers(count);
  api_->architectures(numbers.data());
  std::vector<std::string> names;
  for (const int number : numbers) {
    if (number >= 75) names.push_back(fmt::format("sm_{}", number));
  }
  return names;
}

void Nvrtc::check_architecture(const std::string& arch) const {
  const std::vector<std::string> known = architectures();
  if (std::find(known.begin(), known.end(), arch) == known.end()) {
    throw InputError("unknown architecture '{}'. NVRTC {} knows {}", printable(arch), version(),
                     join(known, ", "));
  }
}

Nvrtc::Output Nvrtc::compile(const std::string& source, const std::string& arch,
                             bool fast_math) const {
  check_architecture(arch);
  const std::string arch_option = "--gpu-architecture=" + arch;
  std::vector<const char*> options = {arch_option.c_str(), "--std=c++17", "--ptxas-options=-v"};
  if (fast_math) options.push_back("--use_fast_math");
  options.push_back("--fmad=false");
  const auto release = std::tie(api_->major, api_->minor);
  if (release >= std::tuple(12, 4)) options.push_back("--minimal");
  // A hit in NVRTC's own cache would come back without ptxas's figures.
  if (release >= std::tuple(12, 9)) options.push_back("--no-cache");

  ProgramHandle program = nullptr;
  errno = 0;
  int status = api_->create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  Output output;
  if (status == 0) {
    status = api_->compile(program, static_cast<int>(options.size()), options.data());
    // Without memory, NVRTC fails in ways that look like a broken install or a bad kernel.
    if (status != 0 && (errno == ENOMEM || is_memory_short())) status = out_of_memory;
    output.log = without_terminator(fetch(program, api_->log_size, api_->log));
    output.ptx = without_terminator(fetch(program, api_->ptx_size, api_->ptx));
    output.cubin = fetch(program, api_->cubin_size, api_->cubin);
    api_->destroy(&program);
  }
  if (status == out_of_memory) throw std::bad_alloc();
  if (status == compilation_failed) throw InternalError("NVRTC refused a kernel:\n{}", output.log);
  if (status != 0) {
    throw MachineError("{} failed with {}. Reinstall it, or point GRAPHC_NVRTC at another.\n{}",
                       printable(api_->path), api_->error_text(status), output.log);
  }
  return output;
}

}  // namespace graphc

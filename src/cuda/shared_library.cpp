#include "cuda/shared_library.h"

#include <dlfcn.h>

#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::cuda {

SharedLibrary::SharedLibrary(const std::string& file)
    : file_(file), handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw MachineError("{}", printable(dlerror()));
}

SharedLibrary::Symbol SharedLibrary::find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw MachineError("{} lacks {}", printable(file_), symbol);
  return {address};
}

std::vector<std::string> library_files(const char* variable, std::vector<std::string> usual) {
  if (const std::string chosen = environment(variable); !chosen.empty()) return {chosen};
  return usual;
}

}  // namespace graphc::cuda

// Preloaded, it makes the file that SYSTEM_AUTHORITY names look like one in the system's folder of
// certificate authorities, which a test may not change.
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

namespace {

/// A TLS library looks for an authority under the hash of its name, and then ".0".
template <typename Result>
Result redirect(const char* function, const char* path, void* other) {
  const std::string_view name(path);
  if (name.starts_with("/etc/ssl/certs/") && name.ends_with(".0"))
    path = std::getenv("SYSTEM_AUTHORITY");
  return reinterpret_cast<Result (*)(const char*, void*)>(dlsym(RTLD_NEXT, function))(path, other);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int stat(const char* path, void* status) { return redirect<int>(__func__, path, status); }
int stat64(const char* path, void* status) { return redirect<int>(__func__, path, status); }
void* fopen(const char* path, void* mode) { return redirect<void*>(__func__, path, mode); }
void* fopen64(const char* path, void* mode) { return redirect<void*>(__func__, path, mode); }

}  // extern "C"
#pragma GCC visibility pop

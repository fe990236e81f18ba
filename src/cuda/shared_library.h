#pragma once

#include <string>
#include <vector>

namespace graphc::cuda {

/// One of NVIDIA's libraries. It stays loaded for good, since they do not survive being unloaded.
class SharedLibrary {
public:
  /// Converts to any pointer to a function.
  struct Symbol {
    void* address;

    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  // These throw MachineError.
  explicit SharedLibrary(const std::string& file);
  Symbol find(const char* symbol) const;

private:
  std::string file_;
  void* handle_;
};

/// The file that `variable` names if it is set, and otherwise the `usual` ones.
std::vector<std::string> library_files(const char* variable, std::vector<std::string> usual);

}  // namespace graphc::cuda

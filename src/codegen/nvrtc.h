#pragma once

#include <memory>
#include <string>
#include <vector>

namespace graphc {

/// The NVRTC library's file, found without loading it: `GRAPHC_NVRTC` (a file or a folder), then
/// a CUDA Toolkit, a conda environment, NVIDIA's pip package or the system's library folders.
/// Throws MachineError, which says how to get it.
std::string find_nvrtc();

/// NVIDIA's run-time compiler. Many threads may use one object at once.
class Nvrtc {
public:
  struct Output {
    std::string ptx;
    std::string cubin;
    std::string log;  ///< With ptxas's figures for each function.
  };

  /// Throws MachineError.
  explicit Nvrtc(const std::string& library = find_nvrtc());
  ~Nvrtc();

  /// Such as "13.0".
  std::string version() const;
  /// Such as "sm_90".
  std::vector<std::string> architectures() const;
  /// Throws InputError, which lists the known ones.
  void check_architecture(const std::string& arch) const;

  /// Compiles source that includes no header, and never contracts a multiply and an add.
  /// An unknown `arch` is an InputError, and source that does not compile is an InternalError.
  Output compile(const std::string& source, const std::string& arch, bool fast_math = false) const;

private:
  struct Api;
  std::unique_ptr<Api> api_;
};

}  // namespace graphc

#pragma once

#include <future>
#include <mutex>
#include <optional>
#include <string>

#include "codegen/generate.h"

namespace graphc {

namespace cache {
class Cache;
}

// The build generates these two definitions.
/// A hash of the sources that this binary was built from.
const char* source_hash();
/// A hash of those among them that can change a kernel.
const char* generator_hash();

/// What turns a key into a kernel, and what identifies it. Many threads may use one object.
class Toolchain {
public:
  virtual ~Toolchain() = default;

  virtual std::string graphc_build() = 0;
  /// Stays the same across changes to graphc that cannot change a kernel.
  virtual std::string generator_build() = 0;
  /// A digest of the library's content, since its version leaves out the patch level.
  virtual std::string nvrtc_build() = 0;
  virtual std::string nvrtc_version() = 0;

  virtual CompiledKernel generate(const Key& key, const CodegenOptions& options) = 0;
  virtual void compile(CompiledKernel& kernel, const Key& key, const CodegenOptions& options) = 0;
};

/// This binary's code generator and this machine's NVRTC, which only nvrtc_version and compile
/// load. They and nvrtc_build throw MachineError without NVRTC.
class InstalledToolchain : public Toolchain {
public:
  /// `cache` remembers the library's digest. If it does not know it yet, another thread starts to
  /// read the library. It may be null.
  explicit InstalledToolchain(cache::Cache* cache);

  std::string graphc_build() override { return source_hash(); }
  std::string generator_build() override { return generator_hash(); }
  std::string nvrtc_build() override { return nvrtc_build_.get(); }
  std::string nvrtc_version() override { return nvrtc().version(); }

  CompiledKernel generate(const Key& key, const CodegenOptions& options) override;
  void compile(CompiledKernel& kernel, const Key& key, const CodegenOptions& options) override;

private:
  const Nvrtc& nvrtc();

  std::shared_future<std::string> nvrtc_build_;
  std::mutex loading_mutex_;
  std::optional<Nvrtc> nvrtc_;
};

}  // namespace graphc

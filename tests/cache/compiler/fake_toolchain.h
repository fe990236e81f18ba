#pragma once

#include <fmt/core.h>

#include <mutex>
#include <string>
#include <vector>

#include "driver/caching/kernel_compiler.h"
#include "support/error.h"
#include "testing/locations.h"

namespace graphc {

/// Its kernels spell out what they were made from.
class FakeToolchain : public Toolchain {
public:
  std::string graphc = "graphc-1";
  std::string other_sources;  ///< Those that generate no code.
  std::string nvrtc = "nvrtc-1";
  std::string version = "13.0";
  std::string failing_key;
  std::vector<std::string> compiled;  ///< The sources, in order.

  std::string graphc_build() override { return graphc + other_sources; }
  std::string generator_build() override { return graphc; }
  std::string nvrtc_build() override { return nvrtc; }
  std::string nvrtc_version() override { return version; }

  CompiledKernel generate(const Key& key, const CodegenOptions& options) override {
    const Variant variant{.function = "kernel", .blocks = 1, .threads = {options.block_size, 1}};
    return {.kind = "elementwise", .variants = {variant}, .source = key.text};
  }

  void compile(CompiledKernel& kernel, const Key& /*key*/, const CodegenOptions& options) override {
    if (kernel.source == failing_key) throw InternalError("NVRTC refused a kernel");
    kernel.cubin = fmt::format("{} {} {} {} {} {}", graphc, nvrtc, options.arch, options.fast_math,
                               options.block_size, kernel.source);
    const std::lock_guard lock(mutex_);
    compiled.push_back(kernel.source);
  }

private:
  std::mutex mutex_;
};

/// The fake toolchain reads only the text.
inline Key key_with_text(const std::string& text) { return {{}, text, digest_of(text)}; }

struct CompilerFixture {
  testing::ScratchFolder scratch;
  CacheOptions options{.directory = scratch.path()};
  cache::Cache cache{options, {}};
  FakeToolchain toolchain;

  /// As a new process would.
  KernelBatch build(const std::vector<KernelRequest>& requests, int jobs = 0) {
    return KernelCompiler(toolchain, &cache).compile(requests, jobs);
  }
};

}  // namespace graphc

#include "driver/version.h"

#include "cache/entry.h"
#include "codegen/nvrtc.h"
#include "driver/caching/toolchain.h"
#include "plan/plan_json.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

std::string describe_nvrtc() {
  try {
    const std::string path = find_nvrtc();
    const Nvrtc nvrtc(path);
    return fmt::format("NVRTC {} at {}\narchitectures: {}", nvrtc.version(), printable(path),
                       join(nvrtc.architectures(), " "));
  } catch (const MachineError& error) {
    return fmt::format("NVRTC is missing: {}", error.what());
  }
}

}  // namespace

std::string describe_versions() {
  return fmt::format("graphc {} (build {:.16})\n{}\nformats: bundle {} and {}, cache entry {}\n",
                     GRAPHC_VERSION, source_hash(), describe_nvrtc(), plan_format_version,
                     newest_plan_version, cache::format_version);
}

}  // namespace graphc

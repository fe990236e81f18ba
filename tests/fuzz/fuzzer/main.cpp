// libFuzzer's entry point. scripts/fuzz.sh builds and runs it.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "targets.h"

namespace {

graphc::fuzzing::Target chosen_target() {
  const char* name = std::getenv("GRAPHC_FUZZ_TARGET");
  const auto target = graphc::fuzzing::find_target(name != nullptr ? name : "");
  if (target == nullptr) {
    std::fputs("GRAPHC_FUZZ_TARGET does not name a target\n", stderr);
    std::_Exit(2);
  }
  return target;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const graphc::fuzzing::Target target = chosen_target();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}

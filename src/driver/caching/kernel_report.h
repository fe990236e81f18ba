#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "codegen/generate.h"
#include "support/digest.h"

namespace graphc {

/// Where the kernels of a plan came from.
struct KernelReport {
  struct Row {
    Digest entry;
    bool hit = false;
  };

  /// One for each group and architecture, with the architecture changing fastest.
  std::vector<Row> rows;
  int hits = 0;  ///< With the cache off, there are neither hits nor misses.
  int misses = 0;
  int compiled = 0;
  int threads = 0;
  /// CPU time, summed over the threads. Loading NVRTC counts as NVRTC's.
  double generate_seconds = 0;
  double nvrtc_seconds = 0;
};

/// Called before the first compilation and after each, by one thread at a time.
using CompileProgress = std::function<void(int done, int total)>;

struct ExplainedMiss {
  int group = 0;  ///< An index into Plan::groups.
  std::string arch;
  Digest entry;
  std::optional<Digest> nearest_entry;
  /// Such as "constant 1e-05 became 1e-06", or why there is nothing to compare with. Never empty.
  std::vector<std::string> differences;
};

}  // namespace graphc

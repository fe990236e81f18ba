#pragma once

#include <string>
#include <vector>

#include "driver/caching/kernel_report.h"
#include "driver/pipeline.h"

namespace graphc {

/// Why a build comes out as it does. Equal cases share a row.
struct Explanation {
  struct Occurrences {
    int64_t count = 0;
    std::vector<std::string> layers;  ///< Each path once; empty where the file has none.
  };
  struct LeftOut {
    std::string op;
    std::string reason;
    std::string detail;
    Occurrences where;
  };
  struct Unmerged {
    std::string producer;
    std::string consumer;
    std::string reason;
    Occurrences where;
  };
  struct Miss {
    Digest key;
    std::vector<std::string> ops;
    ExplainedMiss cause;
  };

  // In the order of first occurrence.
  std::vector<LeftOut> left_out;
  std::vector<Unmerged> refused_merges;
  std::vector<Miss> misses;
  bool cache_enabled = true;
  int64_t kernel_count = 0;
};

/// Plans the program and looks into the cache. Compiles nothing.
Explanation explain_program(const ModelFile& file, const Options& options, BuildLog& log);

}  // namespace graphc

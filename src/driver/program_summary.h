#pragma once

#include <string>
#include <vector>

#include "driver/caching/kernel_report.h"
#include "driver/pipeline.h"
#include "plan/statistics.h"
#include "support/json_writer.h"

namespace graphc {

/// All that `compile` reports of a program, whatever the cache held. It is far smaller than the
/// plan, so the cache keeps it apart and a warm build reads nothing else.
struct ProgramSummary {
  struct Value {
    std::string name;
    std::string dtype;
    Shape shape;
  };
  /// A unique group on one architecture. Resources are those of its most demanding variant.
  struct Kernel {
    std::string key;
    std::string arch;
    int64_t uses = 0;
    std::vector<std::string> ops;
    std::string kind;
    int64_t variants = 0;
    int64_t registers = 0;
    int64_t spill_bytes = 0;
    int64_t shared_bytes = 0;
  };

  std::string format;  ///< "pir" or "program_desc".
  std::vector<std::string> architectures;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  PlanStatistics statistics;
  int64_t shape_cache_hits = 0;
  std::vector<Kernel> kernels;  ///< In the order of KernelReport::rows.
};

/// The plan must have its kernels.
ProgramSummary summarise(const PlannedProgram& program);

/// The fields of `compile --json`. With a report, each kernel also names its cache entry.
void write_summary_fields(JsonWriter& json, const ProgramSummary& summary,
                          const KernelReport* report = nullptr);
/// The inverse, from a whole document. Throws InputError.
ProgramSummary parse_summary(std::string_view text);

}  // namespace graphc

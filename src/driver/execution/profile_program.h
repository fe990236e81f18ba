#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/execution/target.h"
#include "driver/style.h"
#include "runtime/profile/counting.h"
#include "runtime/profile/timing.h"

namespace graphc {

struct ProfileReport {
  /// One distinct launch.
  struct Row {
    std::string key;
    std::string kind;
    std::vector<std::string> ops;
    Variant variant;
    std::vector<int64_t> sizes;
    bool sizes_are_assumed = false;
    int uses = 0;
    uint64_t bytes = 0;
    LaunchCounts counts;
    std::optional<LaunchTime> time;  ///< On a GPU.
  };

  std::string device;
  std::string architecture;
  std::vector<Row> rows;
};

/// Profiles the launches of a program or a bundle. With `every_block`, nothing is sampled.
ProfileReport profile_program(const std::string& model, bool every_block, const Target& target,
                              const Options& options, BuildLog& log,
                              const std::function<void(int done, int total)>& on_progress);

std::string to_text(const ProfileReport& report, const Style& style);
std::string to_json(const ProfileReport& report);

}  // namespace graphc

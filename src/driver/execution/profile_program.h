#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/profile/counting.h"
#include "check/profile/timing.h"
#include "driver/execution/target.h"
#include "driver/style.h"
#include "support/json_writer.h"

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
    Estimate estimate;
    bool is_setup = false;
    bool is_for_split = false;
  };

  /// Of one run, so without the setup steps. Each loop body and both arms of a branch count once.
  struct Totals {
    int64_t launches = 0;
    uint64_t bytes = 0;
    double estimated_seconds = 0;
    double roofline_seconds = 0;
  };

  Totals totals() const;

  std::string device;
  std::string architecture;
  std::string gpu;              ///< The card that the estimates are for.
  int steps_not_estimated = 0;  ///< Library calls and host code.
  bool has_control_flow = false;
  std::vector<Row> rows;
};

struct ProfileOptions {
  bool every_block = false;  ///< Sample nothing.
  /// A value of `--gpu`. If given, it also chooses the architecture, unless a card or `--arch`
  /// does.
  std::string gpu;
};

/// Profiles the launches of a program or a bundle.
ProfileReport profile_program(const std::string& model, const ProfileOptions& profile,
                              const Target& target, const Options& options, BuildLog& log,
                              const std::function<void(int done, int total)>& on_progress);

/// The sentences under the table: the totals, and what they leave out.
std::string describe_estimate(const ProfileReport& report);
void write_estimate(JsonWriter& json, const ProfileReport& report);

std::string to_text(const ProfileReport& report, const Style& style);
std::string to_json(const ProfileReport& report);

}  // namespace graphc

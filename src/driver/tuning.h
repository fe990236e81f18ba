#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "codegen/generate.h"
#include "plan/plan.h"

namespace graphc {

struct BuiltPlan;

/// The configs that `graphc tune` chose. It is an input of a build, like any option.
struct Tuning {
  struct Choice {
    std::string config;
    // For people only.
    std::string card;
    double seconds = 0;
    double default_seconds = 0;
    /// Its products go to cuBLAS or cuDNN. The config still serves where they cannot.
    bool library = false;
  };

  /// By a key's digest and an architecture.
  std::map<std::pair<std::string, std::string>, Choice> choices;

  bool names_library() const;
  /// Empty, which means the default, for a kernel that it lacks.
  std::string config_of(const Digest& key, const std::string& arch) const;
};

/// Throws InputError.
Tuning read_tuning(const std::string& path);
std::string to_json(const Tuning& tuning);

/// The ops whose products are in kernels that are left to a library on all these architectures.
std::vector<int32_t> library_ops(const Tuning& tuning, const BuiltPlan& built,
                                 const std::vector<std::string>& architectures);

/// The choices for the plan's kernels that this graphc can still follow. Those that it cannot are
/// described in `notices`.
Tuning usable_part(const Tuning& tuning, const Plan& plan, CodegenOptions options,
                   std::vector<std::string>& notices);

}  // namespace graphc

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/execution/target.h"
#include "driver/style.h"

namespace graphc {

struct TuneReport {
  struct Candidate {
    std::string config;
    double seconds = 0;  ///< Of all the kernel's launches in one run.
    std::string fault;   ///< Why it failed verification, if it did.
  };

  /// A library step in place of a kernel. The times are of a whole call of the model.
  struct LibraryTrial {
    bool is_chosen = false;
    double earlier_call_seconds = 0;
    double call_seconds = 0;
    std::string refusal;  ///< Why it was not timed, if it was not.
  };

  struct Kernel {
    int32_t group = -1;
    std::string key;
    std::string kind;
    std::vector<std::string> ops;
    std::vector<Candidate> candidates;  ///< The default first.
    size_t chosen = 0;
    std::optional<LibraryTrial> library;

    bool takes_library() const { return library && library->is_chosen; }
  };

  std::string card;
  std::string architecture;
  std::vector<Kernel> kernels;

  bool has_fault() const;
  /// Puts its choices in place of those that `tuning` has for the same kernels.
  void record_in(Tuning& tuning) const;
};

struct TuneOptions {
  size_t most_candidates = 0;  ///< Of each kernel.
  /// Tunes the kernels that `compile --shape` builds, not those that serve every size.
  bool fixes_shapes = false;
  bool tries_libraries = true;
};

/// Times each kernel's configs and the libraries on a GPU, and verifies those that beat the
/// default.
TuneReport tune_program(const std::string& model, const TuneOptions& tune, const Target& target,
                        const Options& options, BuildLog& log,
                        const std::function<void(int done, int total)>& on_progress);

std::string to_text(const TuneReport& report, const Style& style);
std::string to_json(const TuneReport& report);

}  // namespace graphc

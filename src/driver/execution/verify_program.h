#pragma once

#include <functional>
#include <string>
#include <vector>

#include "check/verify/verify.h"
#include "driver/execution/target.h"
#include "driver/style.h"

namespace graphc {

struct VerifyReport {
  enum class Status : uint8_t { passed, partly_checked, failed, not_run };

  struct Kernel {
    std::string key;
    std::string kind;
    std::vector<std::string> ops;
    KernelVerdict verdict;
    bool was_run = true;  ///< False after a fault that stopped the GPU.

    // For a failure.
    std::string sizes;
    std::string deny_ops;
    std::string reproducer;  ///< The file, if one was written.

    Status status() const;
  };

  std::string device;
  std::vector<Kernel> kernels;  ///< One for each unique group and architecture.
  /// The plan's architectures that the GPU did not run.
  std::vector<std::string> architectures_not_checked;
  bool is_strict = false;  ///< Whether a partly checked kernel counts against the whole.

  int count(Status status) const;
  int failures() const { return count(Status::failed); }
  bool succeeded() const;
};

/// Checks the kernels of a program, or of a `.key` file. Reproducers go into `folder`.
VerifyReport verify_program(const std::string& model, const std::string& folder,
                            const Target& target, const Options& options, BuildLog& log,
                            const std::function<void(int done, int total)>& on_progress);

std::string to_text(const VerifyReport& report, const Style& style);
std::string to_json(const VerifyReport& report);

}  // namespace graphc

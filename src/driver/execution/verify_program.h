#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver/execution/target.h"
#include "driver/style.h"
#include "runtime/check/verify.h"

namespace graphc {

struct VerifyReport {
  struct Kernel {
    std::string key;
    std::string kind;
    std::vector<std::string> ops;
    KernelVerdict verdict;

    // For a failure.
    std::string sizes;
    std::string deny_ops;
    std::string reproducer;  ///< The file, if one was written.
  };

  std::string device;
  std::vector<Kernel> kernels;  ///< One for each unique group and architecture.

  int failures() const;
};

/// Checks the kernels of a program, or of a `.key` file. Reproducers go into `folder`.
VerifyReport verify_program(const std::string& model, const std::string& folder,
                            const Target& target, const Options& options, BuildLog& log,
                            const std::function<void(int done, int total)>& on_progress);

std::string to_text(const VerifyReport& report, const Style& style);
std::string to_json(const VerifyReport& report);

}  // namespace graphc

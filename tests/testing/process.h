#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "testing/locations.h"

namespace graphc::testing {

struct ProcessOptions {
  /// Added to the test's own, from which graphc's and Paddle's settings are removed.
  std::map<std::string, std::string> environment;
  std::string folder;  ///< The working directory; empty for the test's.
  std::string input;   ///< Standard input.
};

struct ProcessResult {
  int exit_code = -1;  ///< 128 plus the number of the signal, if one ended it.
  std::string out;
  std::string err;
};

/// A child process, which is killed at the end of the scope if it still runs. Its default cache is
/// an empty folder of its own, so pass --cache-dir to share one.
class Process {
public:
  explicit Process(const std::vector<std::string>& command, const ProcessOptions& options = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void send_signal(int number) const;
  ProcessResult wait();

private:
  ScratchFolder files_;
  pid_t id_ = -1;
};

/// The command line that starts build/graphc with `arguments`.
std::vector<std::string> graphc_command(std::vector<std::string> arguments);

ProcessResult run_graphc(const std::vector<std::string>& arguments,
                         const ProcessOptions& options = {});

/// The standard output of a run that must succeed; otherwise throws with its standard error.
std::string graphc_output(const std::vector<std::string>& arguments,
                          const ProcessOptions& options = {});

/// Each file below `folder`, by its relative path.
std::map<std::string, std::string> files_below(const std::string& folder);

}  // namespace graphc::testing

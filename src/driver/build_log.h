#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace graphc {

/// What a build has to say besides its result. The command line decides what to show.
/// Only one thread may use it at a time.
struct BuildLog {
  struct PassTime {
    std::string name;
    double wall_seconds = 0;
    double cpu_seconds = 0;  ///< Of all threads.
  };

  std::vector<std::string> warnings;
  std::vector<PassTime> pass_times;
  /// Hears how many of the kernels that need compiling are done.
  std::function<void(size_t done, size_t total)> on_progress = [](size_t, size_t) {};

  void warn(const std::vector<std::string>& more) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  }
};

/// Adds its own lifetime to the log as one pass.
class PassTimer {
public:
  PassTimer(BuildLog& log, std::string name);
  ~PassTimer();
  PassTimer(const PassTimer&) = delete;
  PassTimer& operator=(const PassTimer&) = delete;

private:
  BuildLog& log_;
  std::string name_;
  std::chrono::steady_clock::time_point wall_start_;
  double cpu_start_;
};

/// Returns `pass()`.
template <typename Pass>
auto timed(BuildLog& log, std::string name, const Pass& pass) {
  const PassTimer timer(log, std::move(name));
  return pass();
}

/// The table that `--time-passes` shows.
std::string format_pass_times(const BuildLog& log);

}  // namespace graphc

#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace graphc {

/// What a build has to say besides its result. The command line decides what to show.
class BuildLog {
public:
  struct PassTime {
    std::string name;
    double wall_seconds = 0;
    double cpu_seconds = 0;  ///< Of all threads.
    /// Named shares of the CPU time.
    std::vector<std::pair<std::string, double>> parts;
  };

  std::vector<PassTime> pass_times;
  /// Hears how many of the kernels that need compiling are done.
  std::function<void(int done, int total)> on_progress = [](int, int) {};

  // Any thread may call these.
  void warn(const std::string& warning);
  void warn(const std::vector<std::string>& warnings);
  std::function<void(const std::string&)> warning_sink();
  /// The warnings since the last call.
  std::vector<std::string> take_warnings();

private:
  std::mutex mutex_;
  std::vector<std::string> warnings_;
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

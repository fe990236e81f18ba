#include "driver/build_log.h"

#include <fmt/core.h>

#include <ctime>
#include <utility>

namespace graphc {
namespace {

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::string format_row(const BuildLog::PassTime& pass) {
  std::string row = fmt::format("{:<24}{:>10.2f}{:>10.2f}\n", pass.name, pass.wall_seconds * 1e3,
                                pass.cpu_seconds * 1e3);
  for (const auto& [name, seconds] : pass.parts) {
    row += fmt::format("  {:<22}{:>10}{:>10.2f}\n", name, "-", seconds * 1e3);
  }
  return row;
}

}  // namespace

void BuildLog::warn(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  warnings_.push_back(warning);
}

void BuildLog::warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) warn(warning);
}

std::function<void(const std::string&)> BuildLog::warning_sink() {
  return [this](const std::string& warning) { warn(warning); };
}

std::vector<std::string> BuildLog::take_warnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

PassTimer::PassTimer(BuildLog& log, std::string name)
    : log_(log),
      name_(std::move(name)),
      wall_start_(std::chrono::steady_clock::now()),
      cpu_start_(cpu_seconds()) {}

PassTimer::~PassTimer() {
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - wall_start_;
  log_.pass_times.push_back({std::move(name_), wall.count(), cpu_seconds() - cpu_start_});
}

std::string format_pass_times(const BuildLog& log) {
  std::string table = fmt::format("{:<24}{:>10}{:>10}\n", "pass", "wall ms", "CPU ms");
  BuildLog::PassTime total{"total"};
  for (const BuildLog::PassTime& pass : log.pass_times) {
    table += format_row(pass);
    total.wall_seconds += pass.wall_seconds;
    total.cpu_seconds += pass.cpu_seconds;
  }
  return table + format_row(total);
}

}  // namespace graphc

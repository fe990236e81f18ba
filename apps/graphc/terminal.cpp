#include "terminal.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "support/environment.h"
#include "support/error.h"

namespace graphc::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

bool is_capable_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment("TERM") != "dumb";
}

Style style_for(int descriptor) {
  return Style(is_capable_terminal(descriptor) && environment("NO_COLOR").empty());
}

}  // namespace

Terminal::Terminal(bool quiet)
    : quiet_(quiet),
      redraws_(!quiet && is_capable_terminal(STDERR_FILENO)),
      output_style_(style_for(STDOUT_FILENO)),
      error_style_(style_for(STDERR_FILENO)) {}

void Terminal::print(std::string_view text) {
  clear_progress();
  if (text.empty()) return;
  if (std::fwrite(text.data(), text.size(), 1, stdout) == 1 && std::fflush(stdout) == 0) return;
  // A reader such as `head` has seen enough.
  if (errno == EPIPE) return;
  throw MachineError("cannot write to standard output: {}", std::generic_category().message(errno));
}

void Terminal::note(std::string_view message) {
  if (!quiet_) report(std::string(message));
}

void Terminal::warn(std::string_view message) {
  if (!quiet_) report(fmt::format("graphc: {} {}", error_style_.notable("warning:"), message));
}

void Terminal::fail(std::string_view message) {
  report(fmt::format("graphc: {} {}", error_style_.bad("error:"), message));
}

void Terminal::show_progress(std::string_view activity, int done, int total) {
  if (!redraws_ || total == 0) return;
  constexpr int width = 24;
  std::fputs(fmt::format("{}{} [{:<{}}] {}/{}", erase_line, activity,
                         std::string(width * done / total, '='), width, done, total)
                 .c_str(),
             stderr);
  progress_shown_ = true;
}

void Terminal::clear_progress() {
  if (std::exchange(progress_shown_, false)) std::fputs(erase_line, stderr);
}

void Terminal::report(const std::string& line) {
  clear_progress();
  std::fputs((line.ends_with('\n') ? line : line + '\n').c_str(), stderr);
}

}  // namespace graphc::cli

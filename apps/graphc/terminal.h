#pragma once

#include <string>
#include <string_view>

#include "driver/style.h"

namespace graphc::cli {

/// Standard output for results, and standard error for all else.
class Terminal {
public:
  /// Quiet leaves results and errors only.
  explicit Terminal(bool quiet = false);

  /// For text that goes to standard output: plain unless that is a terminal and NO_COLOR is unset.
  const Style& style() const { return output_style_; }
  bool quiet() const { return quiet_; }

  /// Throws MachineError if standard output cannot be written.
  void print(std::string_view text);
  // Each of these ends its line.
  void note(std::string_view message);
  void warn(std::string_view message);
  void fail(std::string_view message);

  /// One line that is redrawn in place, on a terminal only. The next output removes it.
  void show_progress(std::string_view activity, int done, int total);
  void clear_progress();

private:
  void report(const std::string& line);

  bool quiet_;
  bool redraws_;
  bool progress_shown_ = false;
  Style output_style_;
  Style error_style_;
};

}  // namespace graphc::cli

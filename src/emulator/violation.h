#pragma once

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace graphc::emulator {

/// A Fault in the making. Each level that it passes through adds what it knows of the place.
struct Violation : std::runtime_error {
  template <typename... Args>
  explicit Violation(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}

  Violation in_lane(int culprit) && {
    lane = culprit;
    return std::move(*this);
  }
  Violation on_line(int ptx_line) && {
    line = ptx_line;
    return std::move(*this);
  }

  std::optional<int> line;
  int lane = 0;
  std::string thread;  ///< Such as "block (1, 0, 0), thread (33, 0, 0)".
};

}  // namespace graphc::emulator

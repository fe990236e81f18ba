#pragma once

#include <string>
#include <string_view>

namespace graphc {

/// Emphasis in a report: terminal colours, or none.
class Style {
public:
  explicit Style(bool coloured = false) : coloured_(coloured) {}

  std::string strong(std::string_view text) const { return painted("1", text); }
  std::string faint(std::string_view text) const { return painted("2", text); }
  std::string good(std::string_view text) const { return painted("32", text); }
  std::string notable(std::string_view text) const { return painted("33", text); }
  std::string bad(std::string_view text) const { return painted("1;31", text); }

private:
  std::string painted(const std::string& code, std::string_view text) const {
    return coloured_ ? "\x1b[" + code + "m" + std::string(text) + "\x1b[0m" : std::string(text);
  }

  bool coloured_;
};

}  // namespace graphc

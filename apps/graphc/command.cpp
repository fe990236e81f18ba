#include "command.h"

#include <charconv>

#include "support/text.h"

namespace graphc::cli {

Flags operator+(Flags left, const Flags& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

void Arguments::add(const std::string& name, const std::vector<std::string>& values) {
  std::vector<std::string>& known = values_[name];
  known.insert(known.end(), values.begin(), values.end());
}

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? fallback : values.back();
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

int64_t Arguments::integer(const std::string& name, int64_t fallback, int64_t least,
                           int64_t most) const {
  if (!has(name)) return fallback;
  const std::string digits = text(name);
  const char* end = digits.data() + digits.size();
  int64_t value = 0;
  const auto parsed = std::from_chars(digits.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
    const std::string range = most == INT64_MAX ? fmt::format("of at least {}", least)
                                                : fmt::format("from {} to {}", least, most);
    throw InputError("{} takes a whole number {}, not '{}'", name, range, printable(digits));
  }
  return value;
}

void Invocation::print(std::string_view text) {
  show_warnings();
  output_is_taken ? terminal.note(text) : terminal.print(text);
}

void Invocation::leave_output_to(std::string_view file) {
  if (wants_json()) throw InputError("{} and --json cannot both go to standard output", file);
  output_is_taken = true;
}

void Invocation::show_warnings() {
  for (const std::string& warning : log.take_warnings()) terminal.warn(warning);
}

}  // namespace graphc::cli

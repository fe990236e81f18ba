#include "cache/cache_options.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

/// Takes a number that is not negative off the front of `text`. NaN if there is none.
double take_number(std::string_view& text) {
  double number = NAN;
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text.front())) == 0) return number;
  const char* end =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed).ptr;
  text.remove_prefix(end - text.data());
  return number;
}

/// NaN for text that is not a unit.
double bytes_per_unit(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const size_t prefix = std::string_view("kmgt").find(unit.front());
  if (prefix == std::string_view::npos) return NAN;
  unit.remove_prefix(1);
  if (unit == "b") return std::pow(1000, prefix + 1);
  return unit.empty() || unit == "i" || unit == "ib" ? std::pow(1024, prefix + 1) : NAN;
}

double seconds_from_environment(const char* name, double fallback) {
  const std::string value = environment(name);
  if (value.empty()) return fallback;
  std::string_view rest = value;
  const double seconds = take_number(rest);
  if (rest.empty() && seconds >= 0.001 && seconds <= 86400) return seconds;
  throw InputError("{}: '{}' is not a number of seconds, such as 5 or 0.5", name, printable(value));
}

std::string default_directory() {
  if (std::string chosen = environment_path("GRAPHC_CACHE_DIR"); !chosen.empty()) return chosen;
  const std::string root = environment_path("XDG_CACHE_HOME");
  return root.empty() ? expand_home("~/.cache/graphc") : root + "/graphc";
}

}  // namespace

uint64_t parse_size(std::string_view text, std::string_view source) {
  std::string_view unit = text;
  const double number = take_number(unit);
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  const double bytes = number * bytes_per_unit(lower_case(unit));
  if (std::isnan(bytes) || bytes > 0x1p62) {
    throw InputError("{}: '{}' is not a size, such as 5G or 200M", source, printable(text));
  }
  return static_cast<uint64_t>(bytes);
}

CacheOptions cache_options_from_environment() {
  CacheOptions options;
  options.directory = default_directory();
  if (const std::string size = environment("GRAPHC_CACHE_MAX_SIZE"); !size.empty()) {
    options.max_bytes = parse_size(size, "GRAPHC_CACHE_MAX_SIZE");
  }
  options.read_only = environment_switch("GRAPHC_CACHE_READ_ONLY", false);
  options.remote.url = environment("GRAPHC_REMOTE_CACHE");
  options.remote.token = environment("GRAPHC_REMOTE_CACHE_TOKEN");
  options.remote.ca_file = environment_path("GRAPHC_REMOTE_CACHE_CA_FILE");
  options.remote.timeout_seconds =
      seconds_from_environment("GRAPHC_REMOTE_CACHE_TIMEOUT", options.remote.timeout_seconds);
  return options;
}

}  // namespace graphc

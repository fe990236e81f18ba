#include "support/environment.h"

#include <strings.h>

#include <cstdlib>

#include "support/error.h"
#include "support/text.h"

namespace graphc {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool environment_switch(const char* name, bool fallback) {
  const std::string value = environment(name);
  if (value.empty()) return fallback;
  for (const char* yes : {"1", "true", "t", "yes", "y", "on"}) {
    if (strcasecmp(value.c_str(), yes) == 0) return true;
  }
  for (const char* no : {"0", "false", "f", "no", "n", "off"}) {
    if (strcasecmp(value.c_str(), no) == 0) return false;
  }
  throw InputError("{}: '{}' is neither true nor false", name, printable(value));
}

}  // namespace graphc

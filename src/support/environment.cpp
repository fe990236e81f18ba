#include "support/environment.h"

#include <pwd.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/error.h"
#include "support/text.h"

namespace graphc {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string expand_home(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const size_t end = std::min(path.find('/'), path.size());
  const std::string user = path.substr(1, end - 1);
  if (user.empty() && !environment("HOME").empty()) return environment("HOME") + path.substr(end);
  const passwd* account = user.empty() ? getpwuid(getuid()) : getpwnam(user.c_str());
  if (account != nullptr) return account->pw_dir + path.substr(end);
  return user.empty() ? "." + path.substr(end) : path;
}

std::string environment_path(const char* name) { return expand_home(environment(name)); }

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

#pragma once

#include <string>

namespace graphc {

/// The variable's value; empty if it is not set.
std::string environment(const char* name);

/// With a leading `~` or `~user` replaced as a shell would: YAML and .env files leave it there.
std::string expand_home(const std::string& path);

/// A variable that names a file or a folder, with expand_home applied.
std::string environment_path(const char* name);

/// A variable that is true or false, in any of the usual spellings. Throws InputError.
bool environment_switch(const char* name, bool fallback);

}  // namespace graphc

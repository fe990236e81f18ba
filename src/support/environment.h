#pragma once

#include <string>

namespace graphc {

/// The variable's value; empty if it is not set.
std::string environment(const char* name);

/// A variable that is true or false, in any of the usual spellings. Throws InputError.
bool environment_switch(const char* name, bool fallback);

}  // namespace graphc

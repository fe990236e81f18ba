#pragma once

#include <string>
#include <vector>

#include "command.h"

namespace graphc::cli {

struct CommandLine {
  const Command* command = nullptr;  ///< Null if the words only ask for `help` or the version.
  Arguments arguments;
  std::string help;
  bool wants_version = false;
};

/// `words` excludes the program's name. Throws InputError for wrong usage.
CommandLine parse_command_line(const Command& root, const std::vector<std::string>& words);

}  // namespace graphc::cli

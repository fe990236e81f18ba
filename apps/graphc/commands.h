#pragma once

#include "command.h"

namespace graphc::cli {

// Each is defined in the file of its name.
Command bench_command();
Command cache_command();
Command compile_command();
Command completion_command();
Command diff_command();
Command explain_command();
Command keys_command();
Command ops_command();
Command profile_command();
Command run_command();
Command tune_command();
Command verify_command();
Command viz_command();

/// `graphc` itself, with all the subcommands.
Command root_command();

}  // namespace graphc::cli

#pragma once

#include "command.h"
#include "frontend/model_file.h"

namespace graphc::cli {

// Flags that several subcommands share. resolve_options gives them their meaning.

Flag model_flag();
Flag model_or_bundle_flag();
/// Reads the program that MODEL names. Throws InputError, also for a bundle.
ModelFile open_model_argument(Invocation& invocation);

Flag json_flag();
/// Taken before or after any subcommand.
Flags global_flags();
/// Where the cache is and how large it may grow.
Flags cache_location_flags();
/// For a command that takes a MODEL: targets, shapes, filters, the strategy and the cache.
Flags build_flags();
/// Warns of those that were given, but come too late for a program that is already compiled. `more`
/// are those that a run heeds and this command does not.
void warn_of_late_flags(Invocation& invocation, std::vector<std::string> more = {});
/// MODEL, for a command that executes a program or a bundle.
std::string model_to_execute(Invocation& invocation);

// For commands that execute a program.
Flag device_flag();
/// The same, without the reference evaluator.
Flag kernel_device_flag();
/// The card that an estimate is for.
Flag gpu_flag();
Flag seed_flag();
/// --input, --random-inputs, --seed and --params.
Flags input_flags();
/// --steps and --save-params.
Flags training_flags();

/// Flags beat the strategy file, which beats the environment. Throws InputError.
Options resolve_options(const Arguments& arguments, BuildLog& log);

}  // namespace graphc::cli

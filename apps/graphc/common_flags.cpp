#include "common_flags.h"

#include "plan/bundle.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

Flags under_heading(const std::string& section, Flags flags) {
  for (Flag& flag : flags) flag.section = section;
  return flags;
}

Flag cache_dir_flag() {
  return {"--cache-dir", "DIR",
          "Default: GRAPHC_CACHE_DIR, else $XDG_CACHE_HOME/graphc, else ~/.cache/graphc"};
}

}  // namespace

Flag model_flag() {
  return {.names = "MODEL",
          .help = "A program file, a folder that holds one, a Paddle path prefix, or - for stdin",
          .required = true};
}

ModelFile open_model_argument(Invocation& invocation) {
  const PassTimer timer(invocation.log, "load the file");
  const std::string argument = invocation.arguments.text("MODEL");
  const std::string path = locate_model(argument);
  if (is_bundle(path)) {
    throw InputError("{}: it is a bundle, and this command needs the program that it came from",
                     printable(argument));
  }
  return open_model(path);
}

Flag json_flag() { return {"--json", "", "Print one JSON document"}; }

Flags global_flags() {
  return {{"-q,--quiet", "", "Print no progress, warnings or compile summary"}, cache_dir_flag()};
}

Flags cache_location_flags() {
  return under_heading(
      "Cache",
      {cache_dir_flag(),
       {"--cache-max-size", "SIZE", "Such as 500M. Default: GRAPHC_CACHE_MAX_SIZE, else 5G"},
       {"--cache-read-only", "", "Never write to the cache. Also GRAPHC_CACHE_READ_ONLY=1"},
       {.names = "--remote-cache",
        .value = "URL",
        .help = "An HTTP(S) cache to share. Also GRAPHC_REMOTE_CACHE",
        .may_be_empty = true}});
}

Flags build_flags() {
  const Flags planning = {
      {.names = "--arch", .value = "ARCH", .help = "Target. Default: sm_90", .repeatable = true},
      {.names = "--shape",
       .value = "NAME=DIMS",
       .help = "Fix or name an input's dims: x=1,3,224,224 or x=N,3,H,W",
       .repeatable = true},
      {.names = "--allow-ops",
       .value = "OPS",
       .help = "Fuse only these, as in 'add;relu'. Also FLAGS_allow_cinn_ops",
       .repeatable = true,
       .may_be_empty = true},
      {.names = "--deny-ops",
       .value = "OPS",
       .help = "Leave these out. Also FLAGS_deny_cinn_ops",
       .repeatable = true,
       .may_be_empty = true},
      {.names = "--eligible",
       .value = "SET",
       .help = "cinn also leaves out what CINN's built-in deny list does. Default: all",
       .choices = {"all", "cinn"}},
      {"--strategy", "FILE", "Filters and fusion switches, as JSON"},
      {"--fast-math", "", "Allow quicker, less exact division and math functions"},
      {"-j,--jobs", "N", "Compile threads. Default: the lesser of new groups and usable cores"},
      {"--time-passes", "", "Show the time of each pass on standard error"}};
  const Flags cache_use = {{"--no-cache", "", "No cache, no deduplication, one thread"},
                           {"--require-cached", "", "Exit with 1 rather than compile anything"}};
  return under_heading("Build", planning) + cache_location_flags() +
         under_heading("Cache", cache_use);
}

Flag device_flag() {
  return {.names = "--device",
          .value = "DEVICE",
          .help = "Default: cuda where a GPU answers, else emulator",
          .choices = {"emulator", "cuda", "reference"}};
}

Flag kernel_device_flag() {
  Flag flag = device_flag();
  std::erase(flag.choices, "reference");
  return flag;
}

Flag seed_flag() { return {"--seed", "N", "Seeds all that is random. Default: 0"}; }

Flags input_flags() {
  return {{.names = "--input", .value = "NAME=FILE", .help = "A .npy input", .repeatable = true},
          {"--random-inputs", "", "Draw the inputs and weights that are missing"},
          seed_flag(),
          {"--params", "PATH", "A .pdiparams file or a folder. Default: found beside MODEL"}};
}

Flags training_flags() {
  return {{"--steps", "N", "Run N times, carrying updated parameters"},
          {"--save-params", "FILE", "Write the parameters after the last step as .pdiparams"}};
}

}  // namespace graphc::cli

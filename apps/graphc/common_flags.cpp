#include "common_flags.h"

#include "check/profile/gpu_model.h"
#include "driver/precision.h"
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

Flag model_or_bundle_flag() {
  Flag flag = model_flag();
  flag.help = "A bundle, or a program as for compile. Here --shape sizes the inputs that are drawn";
  return flag;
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
       .help = "Fix or name an input's dims: x=1,3,224,224, x=N,3,H,W or 'k*=B,T,64'",
       .repeatable = true},
      {.names = "--tuning", .value = "FILE", .help = "Use the configs that `graphc tune` chose"},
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
      {.names = "--products",
       .value = "HOW",
       .help =
           "Products and convolutions as kernels, or as cuBLAS and cuDNN steps. Default: generated",
       .choices = {"generated", "library"}},
      {.names = "--precision",
       .value = "TYPE",
       .help = "What float32 products and tensors may be rounded to. Default: declared",
       .choices = precision_names()},
      {.names = "--keep-float32",
       .value = "NAMES",
       .help = "Ops or layers that --precision leaves alone, as in 'exp;/Head/'",
       .repeatable = true,
       .may_be_empty = true},
      {"--strategy", "FILE", "Filters and fusion switches, as JSON"},
      {"--fast-math", "", "Allow quicker, less exact division and math functions"},
      {"-j,--jobs", "N", "Compile threads. Default: the lesser of new groups and usable cores"},
      {"--time-passes", "", "Show the time of each pass on standard error"}};
  const Flags cache_use = {{"--no-cache", "", "No cache, no deduplication, one thread"},
                           {"--require-cached", "", "Exit with 1 rather than compile anything"}};
  return under_heading("Build", planning) + cache_location_flags() +
         under_heading("Cache", cache_use);
}

void warn_of_late_flags(Invocation& invocation, std::vector<std::string> more) {
  more.insert(more.end(), {"--allow-ops", "--deny-ops", "--eligible", "--products", "--precision",
                           "--keep-float32", "--tuning", "--fast-math"});
  for (const std::string& flag : more) {
    if (!invocation.arguments.has(flag)) continue;
    invocation.log.warn(flag + " has no effect on a program that is already compiled");
  }
}

std::string model_to_execute(Invocation& invocation) {
  std::string model = invocation.arguments.text("MODEL");
  if (is_bundle(model)) warn_of_late_flags(invocation);
  return model;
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

Flag gpu_flag() {
  return {.names = "--gpu",
          .value = "CARD",
          .help = "The card to estimate times for (default: h100)",
          .choices = gpu_model_names()};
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

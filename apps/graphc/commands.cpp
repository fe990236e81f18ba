#include "commands.h"

#include "common_flags.h"

namespace graphc::cli {

Command root_command() {
  return {
      .name = "graphc",
      .summary = "Compiles saved PaddlePaddle programs into fused, cached CUDA kernels",
      .examples = {"graphc compile samples/llama", "graphc compile --help"},
      .flags = global_flags(),
      .subcommands =
          {
              compile_command(),
              viz_command(),
              keys_command(),
              explain_command(),
              diff_command(),
              run_command(),
              verify_command(),
              profile_command(),
              bench_command(),
              tune_command(),
              ops_command(),
              cache_command(),
              completion_command(),
          },
  };
}

}  // namespace graphc::cli

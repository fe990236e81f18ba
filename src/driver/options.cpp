#include "driver/options.h"

#include <fmt/core.h>

#include "support/text.h"

namespace graphc {

std::string describe_build(const Options& options) {
  std::string text =
      fmt::format("arch {}\nfast_math {}\nblock_size {}\n", join(options.architectures, " "),
                  options.strategy.fast_math, options.strategy.block_size);
  for (const ShapeOverride& shape : options.shapes) {
    text += fmt::format("shape {}={}\n", printable(shape.input), printable(join(shape.dims, ",")));
  }
  for (const std::vector<int64_t>& dims : options.example_sizes) {
    text += fmt::format("example {}\n", format_dims(dims));
  }
  for (const auto& [kernel, choice] : options.tuning.choices) {
    text += fmt::format("tuning {} {} {}{}\n", printable(kernel.first), printable(kernel.second),
                        printable(choice.config), choice.library ? " library" : "");
  }
  return text + describe_planning(options.strategy);
}

}  // namespace graphc

#include "driver/caching/kernel_entry.h"

#include <fmt/core.h>

#include <charconv>

#include "driver/caching/toolchain.h"
#include "plan/plan_json.h"

namespace graphc {

KernelRecipe make_recipe(const Key& key, const CodegenOptions& options, Toolchain& toolchain) {
  return {key.text, options, toolchain.generator_build(), toolchain.nvrtc_build()};
}

std::vector<std::pair<std::string, std::string>> settings_of(const KernelRecipe& recipe) {
  // This stops compiling when CodegenOptions gains a field, so none can be left out of the name.
  const auto& [arch, fast_math, block_size, config, dynamic_shared] = recipe.options;
  return {{"architecture", arch},
          {"fast_math", fast_math ? "true" : "false"},
          {"block_size", std::to_string(block_size)},
          {"config", config},
          {"dynamic_shared", dynamic_shared ? "true" : ""},
          {"graphc", recipe.generator_build},
          {"nvrtc", recipe.nvrtc_build}};
}

cache::EntryId entry_id(const KernelRecipe& recipe) {
  std::string text;
  for (const auto& [name, value] : settings_of(recipe)) {
    if (!value.empty()) text += fmt::format("{} {}\n", name, value);
  }
  return {cache::Kind::kernel, digest_of(text + recipe.key)};
}

cache::Entry make_kernel_entry(const KernelRecipe& recipe, const CompiledKernel& kernel,
                               const std::string& nvrtc_version) {
  cache::Entry entry{
      entry_id(recipe),
      {{"key", recipe.key},
       {"nvrtc_version", nvrtc_version},
       {"launch", write_json([&](JsonWriter& json) { write_kernel_fields(json, kernel); })},
       {"source", kernel.source},
       {"ptx", kernel.ptx},
       {"cubin", kernel.cubin}}};
  for (auto& setting : settings_of(recipe)) entry.parts.insert(std::move(setting));
  return entry;
}

KernelRecipe recipe_in(const cache::Entry& entry) {
  KernelRecipe recipe;
  recipe.key = entry.part("key");
  recipe.options.arch = entry.part("architecture");
  recipe.options.fast_math = entry.part("fast_math") == "true";
  const std::string_view block_size = entry.part("block_size");
  std::from_chars(block_size.begin(), block_size.end(), recipe.options.block_size);
  // Entries from before there were configs have none.
  if (entry.parts.contains("config")) recipe.options.config = entry.part("config");
  recipe.options.dynamic_shared =
      entry.parts.contains("dynamic_shared") && entry.part("dynamic_shared") == "true";
  recipe.generator_build = entry.part("graphc");
  recipe.nvrtc_build = entry.part("nvrtc");
  return recipe;
}

std::string nvrtc_version_in(const cache::Entry& entry) {
  return std::string(entry.part("nvrtc_version"));
}

CompiledKernel kernel_in(const cache::Entry& entry) {
  const JsonTape launch = parse_json(entry.part("launch"));
  CompiledKernel kernel = read_kernel_fields({launch, 0});
  kernel.source = entry.part("source");
  kernel.ptx = entry.part("ptx");
  kernel.cubin = entry.part("cubin");
  return kernel;
}

}  // namespace graphc

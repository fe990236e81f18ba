#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cache/entry.h"
#include "codegen/generate.h"

namespace graphc {

class Toolchain;

/// All that a kernel's bytes depend on.
struct KernelRecipe {
  std::string key;  ///< The key's text.
  CodegenOptions options;
  std::string generator_build;
  std::string nvrtc_build;
};

KernelRecipe make_recipe(const Key& key, const CodegenOptions& options, Toolchain& toolchain);

/// All of the recipe but its key, as names and values in a fixed order.
std::vector<std::pair<std::string, std::string>> settings_of(const KernelRecipe& recipe);

/// The digest is of the key and of just what settings_of shows, so the two cannot drift apart.
cache::EntryId entry_id(const KernelRecipe& recipe);

/// `nvrtc_version` is only for people to read.
cache::Entry make_kernel_entry(const KernelRecipe& recipe, const CompiledKernel& kernel,
                               const std::string& nvrtc_version);

KernelRecipe recipe_in(const cache::Entry& entry);
std::string nvrtc_version_in(const cache::Entry& entry);
CompiledKernel kernel_in(const cache::Entry& entry);

}  // namespace graphc

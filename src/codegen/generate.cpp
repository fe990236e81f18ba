// Chooses a key's config, and then its variants.

#include "codegen/generate.h"

#include <algorithm>

#include "codegen/attention/attention_variants.h"
#include "codegen/products/product_variants.h"
#include "codegen/streaming_variants.h"
#include "graph/product.h"
#include "kernel/faults.h"
#include "support/architecture.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

GpuTarget target_of(const CodegenOptions& options) {
  return {.architecture = architecture_number(options.arch),
          .prefers_dynamic_shared = options.dynamic_shared};
}

/// The default comes first.
std::vector<int> block_sizes(const CodegenOptions& options) {
  std::vector<int> sizes = {options.block_size};
  for (const int size : {128, 256, 512}) {
    if (size != options.block_size) sizes.push_back(size);
  }
  return sizes;
}

bool has_product(const Function& function) {
  const std::optional<Anchor> anchor = anchor_of(function);
  return anchor && anchor->kind == Anchor::Kind::product;
}

bool has_attention(const Key& key) {
  return std::any_of(key.function.nodes.begin(), key.function.nodes.end(), is_attention);
}

}  // namespace

std::vector<std::string> candidates(const Key& key, const CodegenOptions& options) {
  std::vector<std::string> configs;
  const Function function = without_faults(key.function);
  if (has_attention(key) && has_product(function)) {
    for (const AttentionTile& tile : candidate_attention_tiles(function, target_of(options)))
      configs.push_back(to_string(tile));
    return configs;
  }
  if (has_product(function)) {
    for (const TileConfig& tile : candidate_tiles(function, target_of(options)))
      configs.push_back(to_string(tile));
    if (!configs.empty()) return configs;
    if (has_one_schedule(function, target_of(options))) return {"streamed"};
  }
  for (const int size : block_sizes(options)) configs.push_back(fmt::format("block={}", size));
  return configs;
}

CompiledKernel generate_kernel(const Key& key, const CodegenOptions& options,
                               const std::set<std::string>& unbounded) {
  size_t choice = 0;
  if (!options.config.empty()) {
    const std::vector<std::string> known = candidates(key, options);
    choice = std::find(known.begin(), known.end(), options.config) - known.begin();
    if (choice == known.size()) {
      throw InputError("the kernel {} has no config '{}'", key.digest.hex(),
                       printable(options.config));
    }
  }
  VariantList variants(key, unbounded);
  const GpuTarget target = target_of(options);
  const std::vector<int> sizes = block_sizes(options);
  const int block_size = sizes[std::min(choice, sizes.size() - 1)];
  const Function function = without_faults(key.function);
  if (has_attention(key)) {
    if (!has_product(function))
      throw InputError("the key {} has more around its attention than a kernel can compute",
                       key.digest.hex());
    add_attention_variants(variants, function, target, choice);
    return variants.finish("attention");
  }
  return variants.finish(
      has_product(function)
          ? add_product_variants(variants, function, target, block_size, choice)
          : add_streaming_variants(variants, function, target, block_size,
                                   choice == 0 && block_size == CodegenOptions().block_size));
}

}  // namespace graphc

#include "driver/caching/inspection.h"

#include <algorithm>
#include <mutex>

#include "driver/caching/kernel_entry.h"
#include "support/parallel.h"
#include "support/text.h"

namespace graphc {
namespace {

bool was_built_by(const KernelRecipe& recipe, Toolchain& toolchain) {
  return recipe.generator_build == toolchain.generator_build() &&
         recipe.nvrtc_build == toolchain.nvrtc_build();
}

/// Empty if a fresh compilation gives the same entry.
std::string compare_with_fresh(const cache::Entry& stored, Toolchain& toolchain) {
  const KernelRecipe recipe = recipe_in(stored);
  if (entry_id(recipe) != stored.id) return "its key and settings do not give its name";

  CompiledKernel kernel;
  try {
    const Key key = parse_key(recipe.key);
    kernel = toolchain.generate(key, recipe.options);
    toolchain.compile(kernel, key, recipe.options);
  } catch (const InputError& error) {
    return fmt::format("it cannot be compiled again: {}", error.what());
  }
  std::vector<std::string> differing;
  const cache::Entry fresh = make_kernel_entry(recipe, kernel, toolchain.nvrtc_version());
  for (const auto& [name, part] : fresh.parts) {
    if (stored.part(name) != part) differing.push_back(name);
  }
  return differing.empty() ? "" : "a fresh compilation differs in " + join(differing, ", ");
}

struct Finding {
  cache::Health health = cache::Health::whole;
  bool recompiled = false;
  bool other_toolchain = false;
  std::string problem;
};

Finding check(const InspectedEntry& inspected, Toolchain* recompiler) {
  Finding finding{inspected.health};
  if (inspected.health == cache::Health::damaged) finding.problem = "damaged";
  if (recompiler != nullptr && inspected.health == cache::Health::whole &&
      inspected.stored.id.kind == cache::Kind::kernel) {
    finding.recompiled = was_built_by(recipe_in(inspected.entry), *recompiler);
    finding.other_toolchain = !finding.recompiled;
    if (finding.recompiled) finding.problem = compare_with_fresh(inspected.entry, *recompiler);
  }
  return finding;
}

void record(CacheVerification& verification, const cache::EntryId& id, const Finding& finding) {
  verification.checked += id.kind != cache::Kind::note;
  verification.other_version += finding.health == cache::Health::other_version;
  verification.recompiled += finding.recompiled;
  verification.other_toolchain += finding.other_toolchain;
  if (!finding.problem.empty()) verification.faults.push_back({id, finding.problem});
}

}  // namespace

std::optional<InspectedEntry> inspect(cache::Store& store, const cache::StoredEntry& stored) {
  try {
    const std::optional<std::string> sealed = store.read(stored.id);
    if (!sealed) return std::nullopt;
    cache::Unsealed read = cache::unseal(*sealed, stored.id);
    return InspectedEntry{stored, read.health, std::move(read.entry)};
  } catch (const cache::FileError&) {
    return InspectedEntry{stored};
  }
}

std::vector<InspectedEntry> find_entries(cache::Store& store, std::string_view prefix) {
  const std::vector<cache::StoredEntry> entries = store.list().entries;
  std::vector<InspectedEntry> found;
  for (const cache::StoredEntry& stored : entries) {
    if (stored.id.kind == cache::Kind::note || !stored.id.file_name().starts_with(prefix)) continue;
    if (auto inspected = inspect(store, stored)) found.push_back(std::move(*inspected));
  }
  if (!found.empty()) return found;

  for (const cache::StoredEntry& stored : entries) {
    if (stored.id.kind != cache::Kind::kernel) continue;
    std::optional<InspectedEntry> inspected = inspect(store, stored);
    if (inspected && inspected->health == cache::Health::whole &&
        digest_of(recipe_in(inspected->entry).key).hex().starts_with(prefix)) {
      found.push_back(std::move(*inspected));
    }
  }
  if (!found.empty()) return found;
  throw InputError("no entry or key in the cache starts with '{}'. `graphc cache list` shows them",
                   printable(prefix));
}

CacheVerification verify_cache(cache::Store& store, Toolchain* recompiler, int jobs,
                               const CompileProgress& progress) {
  const cache::Listing listing = store.list();
  CacheVerification verification{.strays = listing.strays};
  std::mutex mutex;
  int done = 0;
  parallel_for(listing.entries.size(), jobs > 0 ? jobs : usable_cores(), [&](size_t index) {
    const std::optional<InspectedEntry> inspected = inspect(store, listing.entries[index]);
    const Finding finding = inspected ? check(*inspected, recompiler) : Finding();

    const std::lock_guard lock(mutex);
    if (inspected) record(verification, inspected->stored.id, finding);
    if (progress) progress(++done, static_cast<int>(listing.entries.size()));
  });
  std::ranges::sort(verification.faults, {}, &EntryFault::id);
  return verification;
}

}  // namespace graphc

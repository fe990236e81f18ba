#include "driver/caching/miss_explanation.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "driver/caching/kernel_entry.h"
#include "driver/caching/key_difference.h"
#include "support/text.h"

namespace graphc {
namespace {

/// Reading this many takes about a second.
constexpr size_t most_candidates = 5000;
constexpr size_t shown_digits = 12;

struct Candidate {
  Digest entry;
  KernelRecipe recipe;
  KeyOutline outline;
  std::string nvrtc_version;
  bool still_wanted = false;  ///< By this very program, so probably not what a group used to be.
};

struct Survey {
  std::vector<Candidate> candidates;  ///< Most recently used first.
  std::map<Digest, cache::Health> unusable;
};

Survey survey(cache::Store& store, const std::set<cache::EntryId>& wanted) {
  Survey found;
  try {
    const std::vector<cache::StoredEntry> entries = store.list().entries;
    for (auto stored = entries.rbegin(); stored != entries.rend(); ++stored) {
      const bool is_wanted = wanted.contains(stored->id);
      if (stored->id.kind != cache::Kind::kernel) continue;
      if (found.candidates.size() >= most_candidates && !is_wanted) continue;

      const cache::Unsealed read = cache::unseal(store.read(stored->id).value_or(""), stored->id);
      if (read.health != cache::Health::whole) {
        found.unusable[stored->id.digest] = read.health;
        continue;
      }
      const KernelRecipe recipe = recipe_in(read.entry);
      found.candidates.push_back({stored->id.digest, recipe, KeyOutline(recipe.key),
                                  nvrtc_version_in(read.entry), is_wanted});
    }
  } catch (const cache::FileError&) {
    // The look-up has already warned of an unreadable cache.
  }
  return found;
}

size_t settings_distance(const KernelRecipe& a, const KernelRecipe& b) {
  const auto of_a = settings_of(a);
  const auto of_b = settings_of(b);
  size_t distance = 0;
  for (size_t index = 0; index < of_a.size(); ++index) distance += of_a[index] != of_b[index];
  return distance;
}

/// A convolution or a pooling is mostly views, as a linear layer is, but never a change to one.
bool has_window(const KernelRecipe& recipe) {
  return recipe.key.find(" = window ") != std::string::npos;
}

const Candidate* find_nearest(const std::vector<Candidate>& candidates, const KernelRecipe& recipe,
                              const KeyOutline& outline) {
  const Candidate* nearest = nullptr;
  std::tuple<size_t, size_t, bool, size_t> least;
  for (const Candidate& candidate : candidates) {
    const size_t primitives = outline.primitive_distance(candidate.outline);
    // With less than about two thirds in common, it is another group and not a changed one.
    if (primitives * 3 > outline.size() + candidate.outline.size()) continue;
    if (has_window(candidate.recipe) != has_window(recipe)) continue;
    const bool same_key = candidate.recipe.key == recipe.key;
    const std::tuple distance(primitives, settings_distance(candidate.recipe, recipe) + !same_key,
                              candidate.still_wanted && !same_key,
                              outline.node_distance(candidate.outline) + !same_key);
    if (nearest == nullptr || distance < least) {
      nearest = &candidate;
      least = distance;
    }
  }
  return nearest;
}

std::string nvrtc_change(const Candidate& before, Toolchain& toolchain) {
  const std::string version = toolchain.nvrtc_version();
  if (version != before.nvrtc_version) {
    return fmt::format("NVRTC {} became {}", before.nvrtc_version, version);
  }
  return fmt::format("NVRTC {} build {} became {}", version,
                     before.recipe.nvrtc_build.substr(0, shown_digits),
                     toolchain.nvrtc_build().substr(0, shown_digits));
}

std::vector<std::string> changes_from(const Candidate& before, const KernelRecipe& recipe,
                                      const KeyOutline& outline, Toolchain& toolchain) {
  std::vector<std::string> changes = outline.changes_from(before.outline);
  const auto old_settings = settings_of(before.recipe);
  const auto new_settings = settings_of(recipe);
  for (size_t index = 0; index < new_settings.size(); ++index) {
    const auto& [name, value] = new_settings[index];
    const std::string& old_value = old_settings[index].second;
    if (value == old_value) continue;
    changes.push_back(name == "nvrtc"
                          ? nvrtc_change(before, toolchain)
                          : fmt::format("{} {} became {}", name, old_value.substr(0, shown_digits),
                                        value.substr(0, shown_digits)));
  }
  if (changes.empty()) changes.emplace_back("it was stored only after the look-up");
  std::ranges::transform(changes, changes.begin(), printable);
  return changes;
}

void explain(ExplainedMiss& miss, const KernelRecipe& recipe, const Survey& cached,
             Toolchain& toolchain) {
  const KeyOutline outline(recipe.key);
  if (const auto fault = cached.unusable.find(miss.entry); fault != cached.unusable.end()) {
    miss.differences = {fault->second == cache::Health::damaged
                            ? "its entry is damaged"
                            : "its entry is of another format version"};
  } else if (const Candidate* nearest = find_nearest(cached.candidates, recipe, outline)) {
    miss.nearest_entry = nearest->entry;
    miss.differences = changes_from(*nearest, recipe, outline, toolchain);
  } else {
    miss.differences = {cached.candidates.empty() ? "the cache holds no kernels"
                                                  : "no cached group is like it"};
  }
}

}  // namespace

std::map<size_t, ExplainedMiss> find_misses(const std::vector<KernelRequest>& requests,
                                            Toolchain& toolchain, cache::Cache* cache) {
  std::vector<KernelRecipe> recipes;
  std::vector<cache::EntryId> ids;
  for (const KernelRequest& request : requests) {
    recipes.push_back(make_recipe(*request.key, request.options, toolchain));
    ids.push_back(entry_id(recipes.back()));
  }
  std::vector<std::optional<cache::Entry>> entries(ids.size());
  if (cache != nullptr) entries = cache->get(ids);

  std::map<size_t, ExplainedMiss> misses;
  for (size_t index = 0; index < ids.size(); ++index) {
    if (entries[index]) continue;
    misses[index] = {.arch = recipes[index].options.arch,
                     .entry = ids[index].digest,
                     .differences = {"the cache is off"}};
  }
  if (cache == nullptr || misses.empty()) return misses;

  const Survey cached = survey(cache->store(), {ids.begin(), ids.end()});
  for (auto& [index, miss] : misses) explain(miss, recipes[index], cached, toolchain);
  return misses;
}

}  // namespace graphc

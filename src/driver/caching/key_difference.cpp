#include "driver/caching/key_difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "support/text.h"

namespace graphc {
namespace {

using Texts = std::vector<std::string>;

size_t distance_between(const Texts& sorted_a, const Texts& sorted_b) {
  std::vector<std::string_view> unshared;
  std::ranges::set_symmetric_difference(sorted_a, sorted_b, std::back_inserter(unshared));
  return unshared.size();
}

/// What is left of `texts`, in order, once each of `others` has cancelled one equal to it.
Texts without(const Texts& texts, const Texts& others) {
  std::map<std::string_view, int> cancelled;
  for (const std::string& other : others) ++cancelled[other];
  Texts rest;
  for (const std::string& text : texts) {
    if (cancelled[text]-- <= 0) rest.push_back(text);
  }
  return rest;
}

void add_changes(Texts& changes, std::string_view subject, const Texts& before,
                 const Texts& after) {
  const Texts gone = without(before, after);
  const Texts added = without(after, before);
  for (size_t index = 0; index < std::max(gone.size(), added.size()); ++index) {
    const std::string change =
        index >= added.size()  ? fmt::format("{} {} is gone", subject, gone[index])
        : index >= gone.size() ? fmt::format("{} {} is new", subject, added[index])
                               : fmt::format("{} {} became {}", subject, gone[index], added[index]);
    if (std::ranges::find(changes, change) == changes.end()) changes.push_back(change);
  }
}

}  // namespace

KeyOutline::KeyOutline(std::string_view text) : lines_(split(text, "\n")) {
  // A node's line is `%2 = primitive %0 %1 attributes : dtype[shape]`.
  for (const std::string& line : lines_) {
    const size_t colon = line.rfind(" : ");
    Texts words = split(std::string_view(line).substr(0, colon), " ");
    std::erase_if(words, [](const std::string& word) { return word[0] == '%' || word == "="; });
    if (!line.starts_with('%') || colon == std::string::npos || words.empty()) continue;

    const std::string type = line.substr(colon + 3);
    const size_t bracket = std::min(type.find('['), type.size());
    nodes_.push_back({words.front(), join({words.begin() + 1, words.end()}, " "),
                      type.substr(0, bracket), type.substr(bracket)});
    primitives_.push_back(words.front());
    descriptions_.push_back(join(words, " ") + type);
  }
  std::ranges::sort(primitives_);
  std::ranges::sort(descriptions_);
}

size_t KeyOutline::primitive_distance(const KeyOutline& other) const {
  return distance_between(primitives_, other.primitives_);
}

size_t KeyOutline::node_distance(const KeyOutline& other) const {
  return distance_between(descriptions_, other.descriptions_);
}

Texts KeyOutline::attributes_of(const std::string& primitive) const {
  Texts attributes;
  for (const Node& node : nodes_) {
    if (node.primitive == primitive && !node.attributes.empty()) {
      attributes.push_back(node.attributes);
    }
  }
  return attributes;
}

Texts KeyOutline::distinct(std::string Node::*field) const {
  Texts values;
  for (const Node& node : nodes_) {
    if (std::ranges::find(values, node.*field) == values.end()) values.push_back(node.*field);
  }
  return values;
}

Texts KeyOutline::changes_from(const KeyOutline& before) const {
  Texts changes;
  add_changes(changes, "primitive", before.primitives_, primitives_);
  for (const std::string& primitive : distinct(&Node::primitive)) {
    add_changes(changes, primitive, before.attributes_of(primitive), attributes_of(primitive));
  }
  add_changes(changes, "dtype", before.distinct(&Node::dtype), distinct(&Node::dtype));
  add_changes(changes, "shape", before.distinct(&Node::shape), distinct(&Node::shape));
  if (!changes.empty() || lines_ == before.lines_) return changes;

  // The same pieces, put together another way.
  const auto [old_line, new_line] = std::ranges::mismatch(before.lines_, lines_);
  return {fmt::format("the wiring changed: '{}' became '{}'",
                      old_line != before.lines_.end() ? *old_line : "",
                      new_line != lines_.end() ? *new_line : "")};
}

}  // namespace graphc

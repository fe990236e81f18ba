#include "viz/repeats.h"

#include <algorithm>
#include <functional>

namespace graphc {
namespace {

constexpr size_t longest_layer = 1024;
/// A fold that hides fewer steps adds more to a picture than it takes away.
constexpr size_t least_hidden = 4;

size_t hidden_by(const Repeat& repeat) { return repeat.end() - repeat.start - repeat.length; }

/// Every repeat that cannot be extended.
std::vector<Repeat> maximal_repeats(const std::vector<uint64_t>& sequence) {
  const auto is_uniform = [&](size_t start, size_t length) {
    const uint64_t* end = sequence.data() + start + length;
    return std::adjacent_find(sequence.data() + start, end, std::not_equal_to()) == end;
  };
  std::vector<Repeat> repeats;
  for (size_t length = 2; length <= std::min(longest_layer, sequence.size() / 2); ++length) {
    size_t matched = 0;
    for (size_t at = length; at <= sequence.size(); ++at) {
      if (at < sequence.size() && sequence[at] == sequence[at - length]) {
        ++matched;
        continue;
      }
      const size_t start = at - matched - length;
      if (matched >= length && !is_uniform(start, length)) {
        repeats.push_back({start, length, matched / length + 1});
      }
      matched = 0;
    }
  }
  return repeats;
}

}  // namespace

std::vector<Repeat> find_repeats(const std::vector<uint64_t>& sequence) {
  std::vector<Repeat> candidates = maximal_repeats(sequence);
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Repeat& a, const Repeat& b) { return hidden_by(a) > hidden_by(b); });
  std::vector<bool> taken(sequence.size());
  std::vector<Repeat> chosen;
  for (const Repeat& candidate : candidates) {
    // Any stretch of a repeat repeats too, so what a better one left of it may still fold.
    size_t start = candidate.start;
    while (start < candidate.end() && taken[start]) ++start;
    size_t end = start;
    while (end < candidate.end() && !taken[end]) ++end;
    const Repeat repeat{start, candidate.length, (end - start) / candidate.length};
    if (repeat.count < 2 || hidden_by(repeat) < least_hidden) continue;
    for (size_t at = start; at < repeat.end(); ++at) taken[at] = true;
    chosen.push_back(repeat);
  }
  std::sort(chosen.begin(), chosen.end(),
            [](const Repeat& a, const Repeat& b) { return a.start < b.start; });
  return chosen;
}

}  // namespace graphc

#include "runtime/architecture.h"

#include "support/architecture.h"

namespace graphc {

bool can_run(int capability, std::string_view architecture) {
  const int needed = architecture_number(architecture);
  // Code with the suffix "a" is for one kind of card, and with "f" for one generation.
  if (architecture.ends_with('a')) return needed == capability;
  return needed <= capability && (!architecture.ends_with('f') || needed / 10 == capability / 10);
}

std::optional<size_t> nearest_architecture(const std::vector<std::string>& architectures,
                                           std::string_view card) {
  std::optional<size_t> best;
  for (size_t i = 0; i < architectures.size(); ++i) {
    if (!can_run(architecture_number(card), architectures[i])) continue;
    if (!best || architecture_number(architectures[i]) > architecture_number(architectures[*best]))
      best = i;
  }
  return best;
}

}  // namespace graphc

#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace graphc {

/// Sorts `items` and drops the repeats.
template <typename T, typename Less = std::less<>>
void sort_unique(std::vector<T>& items, Less less = {}) {
  std::sort(items.begin(), items.end(), less);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace graphc

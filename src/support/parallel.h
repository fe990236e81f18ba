#pragma once

#include <cstddef>
#include <functional>

namespace graphc {

/// The cores that this process may use, after its affinity mask and its cgroup's CPU quota.
int usable_cores();

/// Calls `work(index)` for every index below `count`, starting them in order on up to `threads`
/// threads, the caller's included. After a throw no more start; the lowest index's is rethrown.
void parallel_for(size_t count, int threads, const std::function<void(size_t)>& work);

}  // namespace graphc

#pragma once

#include <map>
#include <vector>

#include "driver/caching/kernel_compiler.h"

namespace graphc {

/// The requests that `cache` cannot serve, by position, each compared with the nearest of the
/// recently used local entries. `cache` may be null.
std::map<size_t, ExplainedMiss> find_misses(const std::vector<KernelRequest>& requests,
                                            Toolchain& toolchain, cache::Cache* cache);

}  // namespace graphc

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/store.h"
#include "driver/caching/kernel_report.h"
#include "driver/caching/toolchain.h"

// Looking into a cache. None of this counts as a use of its entries.
namespace graphc {

struct InspectedEntry {
  cache::StoredEntry stored;
  cache::Health health = cache::Health::damaged;
  cache::Entry entry;  ///< If whole.
};

/// Nothing if it has been evicted since the listing. An unreadable entry counts as damaged.
std::optional<InspectedEntry> inspect(cache::Store& store, const cache::StoredEntry& stored);

/// The kernel and program entries whose digest starts with `prefix`; if there are none, the
/// kernels whose key's digest does. Throws InputError if nothing does.
std::vector<InspectedEntry> find_entries(cache::Store& store, std::string_view prefix);

struct EntryFault {
  cache::EntryId id;
  std::string problem;
};

struct CacheVerification {
  int checked = 0;
  int other_version = 0;
  int recompiled = 0;
  int other_toolchain = 0;  ///< Kernels that this graphc and NVRTC cannot be expected to reproduce.
  std::vector<EntryFault> faults;
  std::vector<std::string> strays;
};

/// Checks every checksum. With a `recompiler`, also rebuilds each kernel from its key and compares
/// the bytes, on `jobs` threads (0 for the usable cores).
CacheVerification verify_cache(cache::Store& store, Toolchain* recompiler, int jobs,
                               const CompileProgress& progress = {});

}  // namespace graphc

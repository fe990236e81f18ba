#pragma once

#include <cstdint>
#include <string>

#include "cache/store.h"

// A cache as one file, to carry between CI jobs. Numbers and strings are as in wire.h.
//
//     archive = "graphc-cache-archive\n" number(version) { string(sealed entry) } string("")
//
// The least recently used entry comes first, so an import keeps the order of eviction.
namespace graphc::cache {

struct Transferred {
  int entries = 0;
  uint64_t bytes = 0;
  int damaged = 0;
  int skipped = 0;  ///< Of another format version, or larger than the cache's limit.
};

/// Replaces `path` only once the archive is whole. Throws MachineError.
Transferred export_archive(Store& store, const std::string& path);

/// Adds to what the store holds. Throws InputError, after importing what came before the fault,
/// or MachineError.
Transferred import_archive(Store& store, const std::string& path);

}  // namespace graphc::cache

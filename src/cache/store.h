#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/entry.h"
#include "cache/file_system.h"

namespace graphc::cache {

struct StoredEntry {
  EntryId id;
  uint64_t bytes = 0;
  Time last_used;
};

uint64_t total_bytes(const std::vector<StoredEntry>& entries);

struct Listing {
  std::vector<StoredEntry> entries;  ///< Least recently used first.
  std::vector<std::string> strays;   ///< Paths of files that the store did not make.
};

struct Removed {
  int entries = 0;  ///< Notes are not counted.
  uint64_t bytes = 0;
};

/// Sealed entries in a folder, which any number of threads and processes may share:
///
///     entries/<first digit>/<digest>.<kind>   its modification time is that of its last use
///     entries/tmp/                            entries being written, then renamed into place
///     entries/size                            never less than the sum of the entries' sizes
///     entries/lock                            empty; each lock is on one of its bytes
///
/// Nothing is synced to the disk: a file that a power cut tears fails its checksum.
/// Passing errors such as ESTALE are retried. The others are thrown as FileError.
class Store {
public:
  Store(const std::string& directory, uint64_t max_bytes,
        std::shared_ptr<FileSystem> files = std::make_shared<FileSystem>(),
        std::chrono::milliseconds lock_patience = std::chrono::seconds(20));

  std::string path_of(const EntryId& id) const;
  /// False only if nothing has ever been written here.
  bool exists();

  std::optional<std::string> read(const EntryId& id);
  void mark_used(const EntryId& id);

  /// Evicts what it must to stay within the limit. Returns false, and writes nothing, if the entry
  /// alone is over the limit or one of another format version has its name.
  bool write(const EntryId& id, std::string_view sealed);
  void remove(const EntryId& id);

  /// Waits until nobody else is making this entry. A lock only saves work, so the result is null
  /// rather than an error if locks do not work here, or if the holder seems to be stuck.
  FileLock lock(const EntryId& id);

  Listing list();

  /// Removes abandoned temporary files, the entries last used before `unused_since`, and then the
  /// least recently used until the rest fit in `max_bytes`.
  Removed prune(uint64_t max_bytes, Time unused_since = Time::min());

private:
  FileLock wait_for_lock(int64_t byte);
  void make_folders(const EntryId& id);
  void sweep_temporary_files();
  void publish(const EntryId& id, std::string_view sealed);

  // These need the lock on the size.
  void make_room(uint64_t bytes);
  Removed evict(const std::vector<StoredEntry>& entries, uint64_t max_bytes, Time unused_since,
                uint64_t arriving_bytes);
  std::optional<uint64_t> read_size();
  void write_size(uint64_t bytes);

  std::string root_;
  uint64_t max_bytes_;
  std::shared_ptr<FileSystem> files_;
  std::chrono::milliseconds lock_patience_;
  std::atomic<bool> out_of_patience_ = false;
  std::atomic<bool> swept_ = false;
};

}  // namespace graphc::cache

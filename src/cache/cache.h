#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cache/cache_options.h"
#include "cache/entry.h"
#include "cache/remote.h"
#include "cache/store.h"
#include "cache/warn_once.h"

namespace graphc::cache {

/// The store and the remote tier as a build sees them: every failure becomes a miss or a skipped
/// write, and each tier warns once. Many threads may use one object.
class Cache {
public:
  /// Touches neither the disk nor the network. Throws InputError.
  Cache(const CacheOptions& options, const WarningSink& warn,
        std::shared_ptr<FileSystem> files = std::make_shared<FileSystem>());

  std::optional<Entry> get_local(const EntryId& id);

  /// Asks the server, all at once, for those that the store lacks, and stores what comes.
  std::vector<std::optional<Entry>> get(const std::vector<EntryId>& ids);

  /// Stores it now. The server gets it at the next upload().
  void put(const Entry& entry);
  void upload();

  /// Hold it from a last get_local until put, so that racing builds make the entry once.
  FileLock lock(const EntryId& id);

  /// Whether `get` could find anything at all. False only for a folder that nothing has used.
  bool may_hold_entries();

  Store& store() { return store_; }

private:
  void put_local(const EntryId& id, const std::string& sealed);

  bool read_only_;
  Store store_;
  WarnOnce warn_;
  std::optional<Remote> remote_;
  std::mutex uploads_mutex_;
  std::map<EntryId, std::string> uploads_;
};

}  // namespace graphc::cache

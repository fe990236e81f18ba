#include "cache/cache.h"

#include <utility>

#include "support/text.h"

namespace graphc::cache {

Cache::Cache(const CacheOptions& options, const WarningSink& warn,
             std::shared_ptr<FileSystem> files)
    : read_only_(options.read_only),
      store_(options.directory, options.max_bytes, std::move(files)),
      warn_(warn) {
  if (!options.remote.url.empty()) remote_.emplace(options.remote, warn);
}

std::optional<Entry> Cache::get_local(const EntryId& id) {
  std::optional<std::string> sealed;
  try {
    sealed = store_.read(id);
  } catch (const FileError& error) {
    warn_(fmt::format("cache: {}; building what cannot be read", error.what()));
  }
  if (!sealed) return std::nullopt;

  Unsealed stored = unseal(*sealed, id);
  if (stored.health == Health::damaged) {
    warn_(fmt::format("cache: {} is damaged, and counts as a miss", printable(store_.path_of(id))));
  }
  if (stored.health != Health::whole) return std::nullopt;
  if (!read_only_) store_.mark_used(id);
  return std::move(stored.entry);
}

std::vector<std::optional<Entry>> Cache::get(const std::vector<EntryId>& ids) {
  std::vector<std::optional<Entry>> entries;
  std::vector<EntryId> missing;
  for (const EntryId& id : ids) {
    entries.push_back(get_local(id));
    if (!entries.back()) missing.push_back(id);
  }
  if (!remote_) return entries;

  std::map<EntryId, Entry> fetched;
  for (Entry& entry : remote_->fetch(missing)) {
    put_local(entry.id, seal(entry));
    fetched[entry.id] = std::move(entry);
  }
  for (size_t index = 0; index < ids.size(); ++index) {
    if (const auto found = fetched.find(ids[index]); found != fetched.end()) {
      entries[index] = found->second;
    }
  }
  return entries;
}

void Cache::put(const Entry& entry) {
  if (read_only_) return;
  std::string sealed = seal(entry);
  put_local(entry.id, sealed);
  if (remote_ && entry.id.kind != Kind::note) {
    const std::lock_guard lock(uploads_mutex_);
    uploads_[entry.id] = std::move(sealed);
  }
}

void Cache::put_local(const EntryId& id, const std::string& sealed) {
  if (read_only_) return;
  try {
    store_.write(id, sealed);
  } catch (const FileError& error) {
    warn_(fmt::format("cache: {}; the next build will repeat this work", error.what()));
  }
}

void Cache::upload() {
  const std::lock_guard lock(uploads_mutex_);
  if (remote_) remote_->upload(std::exchange(uploads_, {}));
}

FileLock Cache::lock(const EntryId& id) { return read_only_ ? nullptr : store_.lock(id); }

bool Cache::may_hold_entries() { return remote_ || store_.exists(); }

}  // namespace graphc::cache

#include "cache/store.h"

#include <algorithm>
#include <cerrno>
#include <random>
#include <thread>
#include <tuple>

#include "cache/wire.h"

namespace graphc::cache {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view shard_names = "0123456789abcdef";
constexpr const char* temporary_folder = "tmp";
constexpr const char* size_file = "size";
constexpr const char* lock_file = "lock";
constexpr int64_t size_lock_byte = 0;
constexpr auto abandoned_after = 1h;

/// A full cache is trimmed to this share of its limit, so that few writes have to scan it.
constexpr double trimmed_share = 0.85;

bool is_own_folder(std::string_view name) {
  return name == temporary_folder ||
         (name.size() == 1 && shard_names.find(name) != std::string_view::npos);
}

/// Network file systems fail in these ways while another machine changes a folder.
bool is_passing(const FileError& error) {
  return error.number() == ESTALE || error.number() == EBUSY || error.number() == EINTR ||
         error.number() == EAGAIN;
}

template <typename Action>
auto with_retries(const Action& action) {
  for (auto pause = 1ms;; pause *= 2) {
    try {
      return action();
    } catch (const FileError& error) {
      if (!is_passing(error) || pause > 16ms) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

/// Folders are made only once something needs them, and again if somebody has deleted them.
template <typename Action, typename MakeFolders>
auto in_folders(const Action& action, const MakeFolders& make_folders) {
  try {
    return with_retries(action);
  } catch (const FileError& error) {
    if (error.number() != ENOENT && error.number() != ENOTDIR) throw;
  }
  with_retries(make_folders);
  return with_retries(action);
}

/// For housekeeping, whose failure must not undo or hide anything else.
template <typename Action>
bool try_to(const Action& action) {
  try {
    with_retries(action);
    return true;
  } catch (const FileError&) {
    return false;
  }
}

std::string size_record(uint64_t bytes) {
  std::string record;
  append_number(record, bytes);
  append_number(record, digest_of(record).low);
  return record;
}

}  // namespace

Store::Store(const std::string& directory, uint64_t max_bytes, std::shared_ptr<FileSystem> files,
             std::chrono::milliseconds lock_patience)
    : root_(directory + "/entries/"),
      max_bytes_(max_bytes),
      files_(std::move(files)),
      lock_patience_(lock_patience) {
  if (directory.empty()) throw InputError("the cache's folder has an empty name");
}

std::string Store::path_of(const EntryId& id) const {
  const std::string name = id.file_name();
  return root_ + name.front() + '/' + name;
}

bool Store::exists() {
  bool found = true;
  try_to([&] { found = !files_->list(root_).empty(); });
  return found;
}

std::optional<std::string> Store::read(const EntryId& id) {
  return with_retries([&] { return files_->read(path_of(id)); });
}

void Store::mark_used(const EntryId& id) {
  try_to([&] { files_->touch(path_of(id)); });
}

bool Store::write(const EntryId& id, std::string_view sealed) {
  if (sealed.size() > max_bytes_) return false;
  std::optional<std::string> replaced;
  try_to([&] { replaced = files_->read(path_of(id)); });
  if (replaced == sealed) {
    mark_used(id);
    return true;
  }
  if (replaced && unseal(*replaced).health == Health::other_version) return false;
  // It may be a folder, which no rename replaces.
  if (replaced && replaced->empty()) remove(id);

  if (!swept_.exchange(true)) sweep_temporary_files();
  publish(id, sealed);
  return true;
}

void Store::publish(const EntryId& id, std::string_view sealed) {
  const std::string temporary = fmt::format("{}{}/{}.{:08x}.tmp", root_, temporary_folder,
                                            id.file_name(), std::random_device()());
  const auto make_missing = [&] { make_folders(id); };
  try {
    in_folders([&] { files_->write(temporary, sealed); }, make_missing);
    try_to([&] { files_->touch(temporary); });
    // The size grows before the entry appears, so a kill in between can only make it too large.
    const FileLock lock = wait_for_lock(size_lock_byte);
    make_room(sealed.size());
    in_folders([&] { files_->rename(temporary, path_of(id)); }, make_missing);
  } catch (const FileError&) {
    try_to([&] { files_->remove(temporary); });
    throw;
  }
}

void Store::remove(const EntryId& id) {
  with_retries([&] { files_->remove(path_of(id)); });
}

FileLock Store::lock(const EntryId& id) {
  return wait_for_lock(size_lock_byte + 1 + static_cast<int64_t>(id.digest.low >> 2));
}

FileLock Store::wait_for_lock(int64_t byte) {
  const auto deadline = std::chrono::steady_clock::now() + lock_patience_;
  try {
    for (auto pause = 100us;; pause = std::min(pause * 2, 10000us)) {
      FileLock lock = in_folders([&] { return files_->try_lock(root_ + lock_file, byte); },
                                 [&] { files_->make_folder(root_); });
      if (lock || out_of_patience_) return lock;
      if (std::chrono::steady_clock::now() > deadline) out_of_patience_ = true;
      std::this_thread::sleep_for(pause);
    }
  } catch (const FileError&) {
    return nullptr;
  }
}

void Store::make_folders(const EntryId& id) {
  for (const FileInfo& file : files_->list(root_)) {
    if (is_own_folder(file.name) && !file.is_folder) files_->remove(root_ + file.name);
  }
  files_->make_folder(root_ + temporary_folder);
  files_->make_folder(root_ + id.file_name().front());
}

void Store::sweep_temporary_files() {
  const Time abandoned_before = std::chrono::system_clock::now() - abandoned_after;
  const std::string folder = root_ + temporary_folder + '/';
  try_to([&] {
    for (const FileInfo& file : files_->list(folder)) {
      if (file.modified < abandoned_before) try_to([&] { files_->remove(folder + file.name); });
    }
  });
}

Listing Store::list() {
  const auto files_in = [&](const std::string& folder) {
    return with_retries([&] { return files_->list(folder); });
  };
  Listing listing;
  for (const FileInfo& folder : files_in(root_)) {
    if (folder.name == temporary_folder || folder.name == size_file || folder.name == lock_file) {
      continue;
    }
    if (!is_own_folder(folder.name) || !folder.is_folder) {
      listing.strays.push_back(root_ + folder.name);
      continue;
    }
    for (const FileInfo& file : files_in(root_ + folder.name)) {
      const std::optional<EntryId> id = EntryId::from_file_name(file.name);
      if (id && file.name.starts_with(folder.name)) {
        listing.entries.push_back({*id, file.bytes, file.modified});
      } else {
        listing.strays.push_back(root_ + folder.name + '/' + file.name);
      }
    }
  }
  std::ranges::sort(listing.entries, [](const StoredEntry& a, const StoredEntry& b) {
    return std::tie(a.last_used, a.id) < std::tie(b.last_used, b.id);
  });
  std::ranges::sort(listing.strays);
  return listing;
}

Removed Store::prune(uint64_t max_bytes, Time unused_since) {
  if (!exists()) return {};
  sweep_temporary_files();
  const FileLock lock = wait_for_lock(size_lock_byte);
  return evict(list().entries, max_bytes, unused_since, 0);
}

void Store::make_room(uint64_t bytes) {
  const std::optional<uint64_t> recorded = read_size();
  if (recorded && *recorded + bytes <= max_bytes_) {
    write_size(*recorded + bytes);
    return;
  }
  // The record may only be lost or too large, and then nothing need go.
  const std::vector<StoredEntry> entries = list().entries;
  const auto trimmed = static_cast<uint64_t>(static_cast<double>(max_bytes_) * trimmed_share);
  evict(entries, total_bytes(entries) + bytes <= max_bytes_ ? max_bytes_ : trimmed, Time::min(),
        bytes);
}

Removed Store::evict(const std::vector<StoredEntry>& entries, uint64_t max_bytes, Time unused_since,
                     uint64_t arriving_bytes) {
  uint64_t total = total_bytes(entries) + arriving_bytes;
  Removed removed;
  std::optional<FileError> failure;
  for (const StoredEntry& entry : entries) {
    if (max_bytes > 0 && total <= max_bytes && entry.last_used >= unused_since) break;
    try {
      remove(entry.id);
    } catch (const FileError& error) {
      // One entry that cannot go must not keep the others.
      failure = error;
      continue;
    }
    total -= entry.bytes;
    if (entry.id.kind == Kind::note) continue;
    ++removed.entries;
    removed.bytes += entry.bytes;
  }
  write_size(total);
  if (failure && total > max_bytes) throw FileError(*failure);
  return removed;
}

std::optional<uint64_t> Store::read_size() {
  std::string record;
  try_to([&] { record = files_->read(root_ + size_file).value_or(""); });
  std::string_view rest = record;
  const std::optional<uint64_t> bytes = take_number(rest);
  return bytes && record.starts_with(size_record(*bytes)) ? bytes : std::nullopt;
}

void Store::write_size(uint64_t bytes) {
  const auto write = [&] { files_->write(root_ + size_file, size_record(bytes)); };
  if (try_to(write)) return;
  // It may be another user's file, in a folder that both can write.
  try_to([&] { files_->remove(root_ + size_file); });
  with_retries(write);
}

uint64_t total_bytes(const std::vector<StoredEntry>& entries) {
  uint64_t total = 0;
  for (const StoredEntry& entry : entries) total += entry.bytes;
  return total;
}

}  // namespace graphc::cache

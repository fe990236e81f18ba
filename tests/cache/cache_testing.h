#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "cache/cache.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/locations.h"

namespace graphc::cache {

/// The same for the same number, and no smaller for being compressed.
inline Entry sample_entry(int number, size_t bytes = 100) {
  std::mt19937 random(number);
  std::string noise(bytes, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  return {{Kind::kernel, digest_of(std::to_string(number))}, {{"cubin", noise}, {"key", "text"}}};
}

/// As a later graphc might write it: the same frame, with another version.
std::string seal_as_version_2(const Entry& entry);

/// Quicker than replacing the file, which makes some file systems wait for the disk.
void overwrite(const std::string& path, std::string_view bytes);

uint64_t bytes_below(const std::string& folder);

/// A scratch cache folder, and the warnings of the builds that open it.
struct CacheFolder {
  testing::ScratchFolder scratch;
  CacheOptions options{.directory = scratch / "cache"};
  std::vector<std::string> warnings;
  std::mutex warnings_mutex;

  /// As a new process would.
  Cache open(std::shared_ptr<FileSystem> files = std::make_shared<FileSystem>()) {
    const auto warn = [this](const std::string& warning) {
      const std::lock_guard lock(warnings_mutex);
      warnings.push_back(warning);
    };
    return {options, warn, std::move(files)};
  }

  Store store() const { return {options.directory, options.max_bytes}; }
  std::string path_of(const Entry& entry) const { return store().path_of(entry.id); }
};

/// Calls `hook` before each step, so that a test can count it, fail it or die in it. A write takes
/// two steps, with half of its bytes on the disk in between.
class HookedFileSystem : public FileSystem {
public:
  using Hook = std::function<void(std::string_view step, const std::string& path)>;
  explicit HookedFileSystem(Hook hook) : hook_(std::move(hook)) {}

  std::optional<std::string> read(const std::string& path) override;
  void write(const std::string& path, std::string_view bytes) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void make_folder(const std::string& path) override;
  void touch(const std::string& path) override;
  std::vector<FileInfo> list(const std::string& folder) override;
  FileLock try_lock(const std::string& path, int64_t byte) override;

private:
  Hook hook_;
};

inline std::shared_ptr<FileSystem> hooked(HookedFileSystem::Hook hook) {
  return std::make_shared<HookedFileSystem>(std::move(hook));
}

}  // namespace graphc::cache

#include "cache_testing.h"

#include "cache/wire.h"

namespace graphc::cache {

std::string seal_as_version_2(const Entry& entry) {
  std::string checked;
  append_number(checked, 2);
  checked += "a body in some later format, for " + entry.id.file_name();
  std::string bytes = "graphc-entry\n";
  append_number(bytes, digest_of(checked).high);
  append_number(bytes, digest_of(checked).low);
  return bytes + checked;
}

void overwrite(const std::string& path, std::string_view bytes) {
  std::filesystem::remove(path);
  FileSystem().write(path, bytes);
}

uint64_t bytes_below(const std::string& folder) {
  uint64_t bytes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.is_regular_file()) bytes += file.file_size();
  }
  return bytes;
}

std::optional<std::string> HookedFileSystem::read(const std::string& path) {
  hook_("read", path);
  return FileSystem::read(path);
}

void HookedFileSystem::write(const std::string& path, std::string_view bytes) {
  hook_("write", path);
  FileSystem::write(path, bytes.substr(0, bytes.size() / 2));
  hook_("finish", path);
  FileSystem::write(path, bytes);
}

void HookedFileSystem::rename(const std::string& from, const std::string& to) {
  hook_("rename", to);
  FileSystem::rename(from, to);
}

void HookedFileSystem::remove(const std::string& path) {
  hook_("remove", path);
  FileSystem::remove(path);
}

void HookedFileSystem::make_folder(const std::string& path) {
  hook_("make_folder", path);
  FileSystem::make_folder(path);
}

void HookedFileSystem::touch(const std::string& path) {
  hook_("touch", path);
  FileSystem::touch(path);
}

std::vector<FileInfo> HookedFileSystem::list(const std::string& folder) {
  hook_("list", folder);
  return FileSystem::list(folder);
}

FileLock HookedFileSystem::try_lock(const std::string& path, int64_t byte) {
  hook_("lock", path);
  return FileSystem::try_lock(path, byte);
}

}  // namespace graphc::cache

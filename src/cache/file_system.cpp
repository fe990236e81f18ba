#include "cache/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <system_error>

#include "support/text.h"

namespace graphc::cache {
namespace {

// O_NONBLOCK, so that a stray named pipe cannot hang a build.
constexpr int open_flags = O_CLOEXEC | O_NONBLOCK;
constexpr mode_t mode_before_umask = 0666;

bool is_absent(int error) { return error == ENOENT || error == ENOTDIR; }

struct FolderCloser {
  void operator()(DIR* folder) const { closedir(folder); }
};

FileInfo describe(std::string name, const struct stat& status) {
  const auto modified = std::chrono::seconds(status.st_mtim.tv_sec) +
                        std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  return {std::move(name), static_cast<uint64_t>(status.st_size), Time(modified),
          S_ISDIR(status.st_mode)};
}

}  // namespace

FileError::FileError(std::string_view action, const std::string& path, int number)
    : MachineError("cannot {} {}: {}", action, printable(path),
                   std::generic_category().message(number)),
      number_(number) {}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::optional<std::string> FileSystem::read(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | open_flags));
  if (file.number() < 0 && is_absent(errno)) return std::nullopt;
  struct stat status {};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) throw FileError("read", path, errno);

  std::string bytes(S_ISREG(status.st_mode) ? status.st_size : 0, '\0');
  for (size_t filled = 0; filled < bytes.size();) {
    const ssize_t count = ::read(file.number(), bytes.data() + filled, bytes.size() - filled);
    if (count < 0) throw FileError("read", path, errno);
    if (count == 0) bytes.resize(filled);
    filled += count;
  }
  return bytes;
}

void FileSystem::write(const std::string& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | open_flags, mode_before_umask));
  if (file.number() < 0) throw FileError("write", path, errno);
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.number(), bytes.data(), bytes.size());
    if (count < 0) throw FileError("write", path, errno);
    bytes.remove_prefix(count);
  }
}

void FileSystem::rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw FileError("write", to, errno);
}

void FileSystem::remove(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error && !is_absent(error.value())) throw FileError("remove", path, error.value());
}

void FileSystem::make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw FileError("create", path, error.value());
}

void FileSystem::touch(const std::string& path) {
  // The system's own stamp is too coarse to order entries, but only the owner may give another.
  std::array<timespec, 2> now{};
  clock_gettime(CLOCK_REALTIME, now.data());
  now[1] = now[0];
  if (utimensat(AT_FDCWD, path.c_str(), now.data(), 0) != 0 &&
      utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0) {
    throw FileError("update", path, errno);
  }
}

std::vector<FileInfo> FileSystem::list(const std::string& folder) {
  const std::unique_ptr<DIR, FolderCloser> stream(opendir(folder.c_str()));
  if (!stream && is_absent(errno)) return {};
  if (!stream) throw FileError("list", folder, errno);

  std::vector<FileInfo> files;
  while (const dirent* file = readdir(stream.get())) {
    const std::string name = file->d_name;
    struct stat status {};
    // Another process may remove a file between the two calls.
    if (name != "." && name != ".." &&
        fstatat(dirfd(stream.get()), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
      files.push_back(describe(name, status));
    }
  }
  return files;
}

FileLock FileSystem::try_lock(const std::string& path, int64_t byte) {
  auto file = std::make_unique<Descriptor>(
      open(path.c_str(), O_RDWR | O_CREAT | open_flags, mode_before_umask));
  if (file->number() < 0) throw FileError("write", path, errno);

  // Unlike a classic lock, this kind belongs to the descriptor, so it also works between threads.
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = byte;
  range.l_len = 1;
  if (fcntl(file->number(), F_OFD_SETLK, &range) == 0) return file;
  if (errno == EAGAIN || errno == EACCES) return nullptr;
  throw FileError("lock", path, errno);
}

}  // namespace graphc::cache

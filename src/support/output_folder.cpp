#include "support/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace graphc {
namespace {

namespace fs = std::filesystem;

constexpr const char* staging_suffix = ".graphc-staging";

class InterruptsDeferred {
public:
  InterruptsDeferred() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&deferred, number);
    pthread_sigmask(SIG_BLOCK, &deferred, &previous_);
  }
  ~InterruptsDeferred() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  InterruptsDeferred(const InterruptsDeferred&) = delete;
  InterruptsDeferred& operator=(const InterruptsDeferred&) = delete;

private:
  sigset_t previous_{};
};

/// A locked folder in which files wait. Its name is fixed, so writers take turns, and each clears
/// away what a killed one left.
class Staging {
public:
  explicit Staging(fs::path path) : path_(std::move(path)) {
    while (!try_to_lock()) {
    }
  }
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    close(descriptor_);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  /// Returns the folder that now holds the contents.
  fs::path fill(const FolderContents& contents) const {
    fs::path staged = path_ / "contents";
    fs::remove_all(staged);
    fs::create_directory(staged);
    for (const std::string& name : contents.subfolders) fs::create_directory(staged / name);
    for (const auto& file : contents.files) write_file_atomically(staged / file.path, file.bytes);
    return staged;
  }

private:
  /// Fails if the writer that held the lock has removed the folder meanwhile.
  bool try_to_lock() {
    if (mkdir(path_.c_str(), 0777) != 0 && errno != EEXIST) throw_last_error();
    descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor_ < 0 && errno != ENOENT) throw_last_error();
    if (descriptor_ < 0) return false;
    flock(descriptor_, LOCK_EX);  // Where there are no locks, a lone writer still works.
    struct stat locked {};
    struct stat named {};
    if (fstat(descriptor_, &locked) == 0 && stat(path_.c_str(), &named) == 0 &&
        locked.st_ino == named.st_ino) {
      return true;
    }
    close(descriptor_);
    return false;
  }

  [[noreturn]] static void throw_last_error() {
    throw std::system_error(errno, std::generic_category());
  }

  fs::path path_;
  int descriptor_ = -1;
};

struct Survey {
  std::vector<fs::path> own_files;
  bool has_others = false;
};

Survey survey(const fs::path& folder, const FolderContents& contents) {
  Survey found;
  const auto& subfolders = contents.subfolders;
  std::vector<fs::path> places = {folder};
  for (const std::string& name : subfolders) places.push_back(folder / name);
  for (const fs::path& place : places) {
    if (!fs::is_directory(place)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(place)) {
      const std::string relative = entry.path().lexically_relative(folder);
      if (entry.is_regular_file() && contents.is_own_file(relative)) {
        found.own_files.push_back(entry.path());
      } else if (!fs::is_directory(entry.symlink_status()) ||
                 std::count(subfolders.begin(), subfolders.end(), relative) == 0) {
        found.has_others = true;
      }
    }
  }
  return found;
}

/// Whether a new folder can take this one's place unnoticed.
bool is_replaceable(const fs::path& folder) {
  struct stat own {};
  struct stat parent {};
  if (stat(folder.c_str(), &own) != 0) return true;
  std::error_code ignored;
  return stat(folder.parent_path().c_str(), &parent) == 0 && own.st_dev == parent.st_dev &&
         own.st_uid == geteuid() && access(folder.c_str(), W_OK) == 0 &&
         access(folder.parent_path().c_str(), W_OK) == 0 && !fs::equivalent(folder, ".", ignored);
}

bool swap_in(const fs::path& staged, const fs::path& folder) {
  if (!fs::exists(folder)) return std::rename(staged.c_str(), folder.c_str()) == 0;
  fs::permissions(staged, fs::status(folder).permissions());
  return renameat2(AT_FDCWD, staged.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) == 0;
}

void move_in(const fs::path& staged, const fs::path& folder, const FolderContents& contents) {
  fs::create_directory(folder);
  for (const std::string& name : contents.subfolders) fs::create_directory(folder / name);
  if (!contents.files.empty()) fs::remove(folder / contents.files.back().path);
  for (const fs::path& old_file : survey(folder, contents).own_files) fs::remove(old_file);
  for (const auto& file : contents.files) fs::rename(staged / file.path, folder / file.path);
}

void replace(const fs::path& folder, const FolderContents& contents) {
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw std::system_error(std::make_error_code(std::errc::not_a_directory));
  }
  fs::create_directories(folder.parent_path());
  const InterruptsDeferred deferred;
  if (is_replaceable(folder)) {
    const Staging beside(folder.parent_path() /
                         ("." + folder.filename().string() + staging_suffix));
    if (!survey(folder, contents).has_others && swap_in(beside.fill(contents), folder)) return;
  }
  fs::create_directory(folder);
  const Staging inside(folder / staging_suffix);
  move_in(inside.fill(contents), folder, contents);
}

}  // namespace

void replace_own_files(const std::string& folder, const FolderContents& contents) {
  try {
    fs::path path = fs::weakly_canonical(fs::absolute(folder));
    replace(path.has_filename() ? path : path.parent_path(), contents);
  } catch (const std::system_error& error) {
    throw MachineError(
        "{}: cannot write to it: {}. Choose a folder that is writable and has free space",
        printable(folder), error.code().message());
  }
}

}  // namespace graphc

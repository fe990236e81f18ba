#include "support/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>

#include "support/error.h"
#include "support/file.h"
#include "support/replacing.h"
#include "support/text.h"

namespace graphc {
namespace {

namespace fs = std::filesystem;

constexpr const char* staging_suffix = ".graphc-staging";

/// Gives a staged file or folder the access of the one that it will replace, if there is one.
bool inherit(const fs::path& old, const fs::path& staged) {
  return !fs::exists(old) || copy_access(old, staged);
}

struct Staged {
  fs::path path;
  bool is_lookalike = true;  ///< Whether its folders have the access of those that they replace.
  /// Files that must be written where they are, or their links or their owner would be lost.
  std::set<std::string> kept_files;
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

  /// Files that the folder has keep their access, and new ones get what they would get there.
  Staged fill(const FolderContents& contents, const fs::path& folder) const {
    Staged staged{path_ / "contents"};
    fs::remove_all(staged.path);
    fs::create_directory(staged.path);
    staged.is_lookalike = inherit(folder, staged.path);
    for (const std::string& place : contents.subfolders) {
      fs::create_directory(staged.path / place);
      if (!inherit(folder / place, staged.path / place)) staged.is_lookalike = false;
    }
    for (const auto& file : contents.files) {
      const fs::path old = folder / file.path;
      if (fs::exists(fs::symlink_status(old))) {
        write_file_atomically(staged.path / file.path, "");
        if (has_other_names(old) || !inherit(old, staged.path / file.path)) {
          staged.kept_files.insert(file.path);
        }
      }
      write_file_atomically(staged.path / file.path, file.bytes);
    }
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

bool swap_in(const Staged& staged, const fs::path& folder) {
  if (!fs::exists(folder)) return std::rename(staged.path.c_str(), folder.c_str()) == 0;
  return staged.is_lookalike && staged.kept_files.empty() &&
         renameat2(AT_FDCWD, staged.path.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) == 0;
}

void move_in(const Staged& staged, const fs::path& folder, const FolderContents& contents) {
  for (const std::string& name : contents.subfolders) fs::create_directory(folder / name);
  const auto discard = [&](const std::string& name) {
    if (!staged.kept_files.contains(name)) fs::remove(folder / name);
  };
  if (!contents.files.empty()) discard(contents.files.back().path);
  for (const fs::path& old_file : survey(folder, contents).own_files) {
    discard(old_file.lexically_relative(folder));
  }
  for (const auto& file : contents.files) {
    const fs::path place = folder / file.path;
    // A subfolder that is a link may lead to another file system, where no rename reaches.
    if (staged.kept_files.contains(file.path) ||
        std::rename((staged.path / file.path).c_str(), place.c_str()) != 0) {
      write_file_atomically(place, file.bytes);
    }
  }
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
    if (!survey(folder, contents).has_others && swap_in(beside.fill(contents, folder), folder))
      return;
  }
  fs::create_directory(folder);
  const Staging inside(folder / staging_suffix);
  move_in(inside.fill(contents, folder), folder, contents);
}

}  // namespace

void replace_own_files(const std::string& folder, const FolderContents& contents) {
  try {
    const auto tidy = [](const fs::path& given) {
      const fs::path path = fs::weakly_canonical(fs::absolute(given));
      return path.has_filename() ? path : path.parent_path();
    };
    replace(tidy(follow_links(tidy(folder))), contents);
  } catch (const std::system_error& error) {
    throw MachineError(
        "{}: cannot write to it: {}. Choose a folder that is writable and has free space",
        printable(folder), error.code().message());
  }
}

}  // namespace graphc

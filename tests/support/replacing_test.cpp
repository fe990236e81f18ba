#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "support/error.h"
#include "support/file.h"
#include "support/output_folder.h"
#include "testing/catch.h"
#include "testing/locations.h"

namespace graphc::testing {
namespace {

namespace fs = std::filesystem;

struct stat status_of(const std::string& path) {
  struct stat status {};
  REQUIRE(stat(path.c_str(), &status) == 0);
  return status;
}

/// Moves it to another group if this user has one. Returns its group.
gid_t restrict_access(const std::string& path, mode_t mode) {
  gid_t groups[64] = {};
  const int count = getgroups(64, groups);
  const gid_t other = geteuid() == 0 ? 4321 : count > 0 ? groups[count - 1] : getegid();
  const bool moved = chown(path.c_str(), static_cast<uid_t>(-1), other) == 0;
  REQUIRE(chmod(path.c_str(), mode) == 0);
  return moved ? other : status_of(path).st_gid;
}

void write_folder(const std::string& folder, const std::string& bytes) {
  replace_own_files(folder, {.subfolders = {"parts"},
                             .files = {{"parts/one", bytes}, {"index", bytes}},
                             .is_own_file = [](const std::string&) { return true; }});
}

TEST_CASE("a file is written through its links") {
  const ScratchFolder folder;
  fs::create_directory(folder / "deep");
  fs::create_symlink("../second", folder / "deep/first");
  fs::create_symlink("real", folder / "second");
  CHECK_THROWS_WITH(read_file(folder / "deep/first"), contains("real, which does not exist"));
  write_file_atomically(folder / "deep/first", "made through a broken link");
  fs::create_hard_link(folder / "real", folder / "twin");
  write_file_atomically(folder / "deep/first", "new");
  CHECK(fs::is_symlink(folder / "deep/first"));
  CHECK(fs::is_symlink(folder / "second"));
  CHECK(read_file(folder / "twin") == "new");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 4);

  fs::create_symlink("loop", folder / "loop");
  CHECK_THROWS_AS(write_file_atomically(folder / "loop", ""), MachineError);
}

TEST_CASE("a replaced file keeps its mode and group") {
  const ScratchFolder folder;
  write_file_atomically(folder / "file", "old");
  const gid_t group = restrict_access(folder / "file", 0640);
  write_file_atomically(folder / "file", "new");
  CHECK((status_of(folder / "file").st_mode & ALLPERMS) == 0640);
  CHECK(status_of(folder / "file").st_gid == group);
}

TEST_CASE("a path that stands for a descriptor is written at that descriptor's position") {
  const ScratchFolder folder;
  write_file_atomically(folder / "log", "earlier ");
  const int log = open((folder / "log").c_str(), O_WRONLY | O_APPEND);
  write_file_atomically("/dev/fd/" + std::to_string(log), "later");
  close(log);
  CHECK(read_file(folder / "log") == "earlier later");
}

TEST_CASE("a replaced folder and all in it keep their modes and groups") {
  const ScratchFolder folder;
  write_folder(folder / "out", "old");
  const std::pair<std::string, mode_t> entries[] = {
      {"out", 02750}, {"out/parts", 0700}, {"out/parts/one", 0600}, {"out/index", 0640}};
  gid_t group = 0;
  for (const auto& [name, mode] : entries) group = restrict_access(folder / name, mode);
  write_folder(folder / "out", "new");
  CHECK(read_file(folder / "out/parts/one") == "new");
  for (const auto& entry : entries) {
    CHECK((status_of(folder / entry.first).st_mode & ALLPERMS) == entry.second);
    CHECK(status_of(folder / entry.first).st_gid == group);
  }
}

TEST_CASE("a replaced folder keeps the links to it and in it") {
  const ScratchFolder folder;
  fs::create_symlink("real", folder / "out");
  write_folder(folder / "out", "old");
  fs::rename(folder / "real/index", folder / "elsewhere");
  fs::create_symlink("../elsewhere", folder / "real/index");
  fs::create_hard_link(folder / "real/parts/one", folder / "twin");
  write_folder(folder / "out", "new");
  CHECK(fs::is_symlink(folder / "out"));
  CHECK(fs::is_symlink(folder / "out/index"));
  CHECK(read_file(folder / "elsewhere") == "new");
  CHECK(read_file(folder / "twin") == "new");
}

}  // namespace
}  // namespace graphc::testing

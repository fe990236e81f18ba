#include <sys/stat.h>

#include <cerrno>

#include "cache_testing.h"

namespace graphc::cache {
namespace {

namespace fs = std::filesystem;
using testing::contains;

/// What a build does with one entry.
void check_miss_and_repair(CacheFolder& folder, const Entry& entry) {
  folder.warnings.clear();
  Cache cache = folder.open();
  REQUIRE_FALSE(cache.get_local(entry.id));
  cache.put(entry);
  REQUIRE(folder.open().get_local(entry.id) == entry);
  REQUIRE(folder.warnings.size() == 1);
  REQUIRE_THAT(folder.warnings[0], contains(entry.id.file_name() + " is damaged"));
}

TEST_CASE(
    "an entry that is cut at any length, or has any byte flipped, is a miss and is repaired") {
  CacheFolder folder;
  const Entry entry = sample_entry(1);
  const std::string whole = seal(entry);
  folder.open().put(entry);
  for (size_t place = 0; place < whole.size(); ++place) {
    CAPTURE(place);
    std::string flipped = whole;
    flipped[place] ^= 3;
    for (const std::string& damaged : {whole.substr(0, place), flipped}) {
      overwrite(folder.path_of(entry), damaged);
      check_miss_and_repair(folder, entry);
    }
  }
}

TEST_CASE("whatever else stands in an entry's place is replaced") {
  CacheFolder folder;
  const Entry entry = sample_entry(1);
  folder.open().put(entry);
  const std::string path = folder.path_of(entry);
  fs::remove(path);
  SECTION("another entry") { write_file_atomically(path, seal(sample_entry(2))); }
  SECTION("the entry and more") { write_file_atomically(path, seal(entry) + "x"); }
  SECTION("a folder") { fs::create_directories(path + "/inner"); }
  SECTION("a named pipe") { REQUIRE(mkfifo(path.c_str(), 0600) == 0); }
  check_miss_and_repair(folder, entry);
}

TEST_CASE("an entry of another format version is a quiet miss, and is left alone") {
  CacheFolder folder;
  const Entry entry = sample_entry(1);
  folder.open().put(entry);
  write_file_atomically(folder.path_of(entry), seal_as_version_2(entry));

  Cache cache = folder.open();
  CHECK_FALSE(cache.get_local(entry.id));
  cache.put(entry);
  CHECK(read_file(folder.path_of(entry)) == seal_as_version_2(entry));
  CHECK(folder.warnings.empty());
}

TEST_CASE("no missing or misplaced file of the store's own blocks later writes") {
  const Entry entry = sample_entry(2);
  const std::string shard = entry.id.file_name().substr(0, 1);
  const std::string name = GENERATE_COPY(as<std::string>(), "size", "lock", "tmp", shard, "");
  const std::string replacement = GENERATE(as<std::string>(), "nothing", "file", "folder");
  if (name.empty() && replacement == "file") return;  // That may be the user's own.
  CAPTURE(name, replacement);

  CacheFolder folder;
  Cache cache = folder.open();
  cache.put(sample_entry(1));
  const std::string path = folder.options.directory + "/entries/" + name;
  fs::remove_all(path);
  if (replacement == "file") write_file_atomically(path, "stray");
  if (replacement == "folder") fs::create_directory(path);

  cache.put(entry);
  CHECK(cache.get_local(entry.id) == entry);
  CHECK(folder.warnings.empty());
}

TEST_CASE("a cache that cannot be written still serves hits, warns once and keeps no scraps") {
  const auto [failing_step, error] =
      GENERATE(table<std::string, int>({{"finish", ENOSPC}, {"write", EROFS}, {"rename", EACCES}}));
  CacheFolder folder;
  folder.open().put(sample_entry(0));
  const std::string step_name = failing_step;
  const int number = error;
  Cache cache = folder.open(hooked([&](std::string_view step, const std::string& path) {
    if (step == step_name) throw FileError("write", path, number);
  }));

  for (int index = 1; index < 5; ++index) cache.put(sample_entry(index));
  CHECK(cache.get_local(sample_entry(0).id) == sample_entry(0));
  CHECK_FALSE(cache.get_local(sample_entry(1).id));
  REQUIRE(folder.warnings.size() == 1);
  CHECK_THAT(folder.warnings[0], contains(std::generic_category().message(number)));
  CHECK(fs::is_empty(folder.options.directory + "/entries/tmp"));
}

TEST_CASE("a cache whose folder is a file costs one warning, and the file is kept") {
  CacheFolder folder;
  write_file_atomically(folder.options.directory, "mine");
  Cache cache = folder.open();
  CHECK(cache.lock(sample_entry(1).id) == nullptr);
  cache.put(sample_entry(1));
  cache.put(sample_entry(2));
  CHECK_FALSE(cache.get_local(sample_entry(1).id));
  CHECK(folder.warnings.size() == 1);
  CHECK(read_file(folder.options.directory) == "mine");
}

/// Three builds of one entry each, the last of which must evict. Returns how many then hit.
int build_three(CacheFolder& folder, const std::shared_ptr<FileSystem>& files) {
  folder.options.max_bytes = seal(sample_entry(0)).size() * 5 / 2;
  Cache cache = folder.open(files);
  int hits = 0;
  for (int number = 0; number < 3; ++number) {
    const Entry entry = sample_entry(number);
    const FileLock lock = cache.lock(entry.id);
    cache.put(entry);
    hits += cache.get_local(entry.id) == entry;
  }
  return hits;
}

int steps_to_build_three() {
  CacheFolder folder;
  int steps = 0;
  build_three(folder, hooked([&](std::string_view, const std::string&) { ++steps; }));
  return steps;
}

TEST_CASE("ESTALE or EBUSY at any step is ridden out without a warning") {
  const int error = GENERATE(ESTALE, EBUSY);
  for (int failing = steps_to_build_three() - 1; failing >= 0; --failing) {
    CAPTURE(failing);
    CacheFolder folder;
    int step = 0;
    const auto files = hooked([&](std::string_view, const std::string& path) {
      if (step++ == failing) throw FileError("use", path, error);
    });
    REQUIRE(build_three(folder, files) == 3);
    REQUIRE(folder.warnings.empty());
  }
}

TEST_CASE("a disk that fails for good from any step on costs at most one warning") {
  for (int failing = steps_to_build_three() - 1; failing >= 0; --failing) {
    CAPTURE(failing);
    CacheFolder folder;
    int step = 0;
    const auto files = hooked([&](std::string_view, const std::string& path) {
      if (step++ >= failing) throw FileError("use", path, EIO);
    });
    const int hits = build_three(folder, files);
    REQUIRE(folder.warnings.size() == (hits == 3 ? 0 : 1));
    REQUIRE(build_three(folder, std::make_shared<FileSystem>()) == 3);
  }
}

TEST_CASE("a handle that stays stale is a miss and a warning") {
  CacheFolder folder;
  folder.open().put(sample_entry(1));
  Cache cache = folder.open(hooked(
      [](std::string_view, const std::string& path) { throw FileError("read", path, ESTALE); }));
  CHECK_FALSE(cache.get_local(sample_entry(1).id));
  CHECK(folder.warnings.size() == 1);
}

}  // namespace
}  // namespace graphc::cache

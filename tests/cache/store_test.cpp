#include <sys/stat.h>

#include "cache_testing.h"

namespace graphc::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void age(const std::string& path, std::chrono::hours hours) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - hours);
}

TEST_CASE("an entry comes back as it was put, in another process's cache object") {
  CacheFolder folder;
  Entry entry = sample_entry(1);
  entry.parts["empty"] = "";
  entry.parts[std::string("a\0b", 3)] = std::string(100000, '\0');
  CHECK_FALSE(folder.open().may_hold_entries());
  CHECK_FALSE(folder.open().get_local(entry.id));
  CHECK_FALSE(fs::exists(folder.options.directory));

  folder.open().put(entry);
  CHECK(folder.open().may_hold_entries());
  CHECK(folder.open().get_local(entry.id) == entry);
  CHECK_FALSE(folder.open().get_local({Kind::program, entry.id.digest}));
  CHECK(folder.warnings.empty());
}

TEST_CASE("200 entries under a 1 MiB limit: it holds throughout, and the recently used survive") {
  CacheFolder folder;
  folder.options.max_bytes = 1 << 20;
  const auto entry = [](int number) { return sample_entry(number, 20000); };
  uint64_t most_bytes = 0;
  for (int number = 0; number < 200; ++number) {
    folder.open().put(entry(number));
    REQUIRE(folder.open().get_local(entry(0).id));
    most_bytes = std::max(most_bytes, bytes_below(folder.options.directory));
  }
  CHECK(most_bytes <= 1 << 20);
  CHECK(most_bytes > 1'000'000);
  for (int number = 160; number < 200; ++number) CHECK(folder.open().get_local(entry(number).id));
  CHECK_FALSE(folder.open().get_local(entry(1).id));
  CHECK(folder.warnings.empty());
}

TEST_CASE("few writes scan the folder") {
  CacheFolder folder;
  folder.options.max_bytes = 100'000;
  const Entry first = sample_entry(-1);
  folder.open().put(first);
  const std::string shard = fs::path(folder.path_of(first)).parent_path();
  int scans = 0;
  const auto files = hooked([&](std::string_view step, const std::string& path) {
    scans += step == "list" && path == shard;
  });
  for (int number = 0; number < 80; ++number) folder.open(files).put(sample_entry(number, 1000));
  CHECK(scans == 0);
  for (int number = 80; number < 380; ++number) folder.open(files).put(sample_entry(number, 1000));
  CHECK(scans > 1);
  CHECK(scans < 30);
}

TEST_CASE("the limit holds when the record of the size is lost or wrong") {
  const std::string record = GENERATE(std::string(), std::string(16, '\0'), std::string(99, 'x'));
  CacheFolder folder;
  folder.options.max_bytes = 10'000;
  for (int number = 0; number < 30; ++number) {
    folder.open().put(sample_entry(number, 1000));
    CHECK(total_bytes(folder.store().list().entries) <= 10'000);
    write_file_atomically(folder.options.directory + "/entries/size", record);
  }
}

TEST_CASE("an entry that is larger than the limit is not stored, and evicts nothing") {
  CacheFolder folder;
  folder.options.max_bytes = 1000;
  folder.open().put(sample_entry(1));
  folder.open().put(sample_entry(2, 2000));
  CHECK(folder.open().get_local(sample_entry(1).id));
  CHECK_FALSE(folder.open().get_local(sample_entry(2).id));
}

TEST_CASE("a write removes old temporary files, and not those that may still be in use") {
  CacheFolder folder;
  folder.open().put(sample_entry(1));
  const std::string temporary = folder.options.directory + "/entries/tmp/";
  write_file_atomically(temporary + "old.tmp", "x");
  write_file_atomically(temporary + "new.tmp", "x");
  age(temporary + "old.tmp", 2h);

  folder.open().put(sample_entry(2));
  CHECK_FALSE(fs::exists(temporary + "old.tmp"));
  CHECK(fs::exists(temporary + "new.tmp"));
}

TEST_CASE("pruning goes by age and by size, and never removes a file that is not an entry") {
  CacheFolder folder;
  for (int number = 0; number < 5; ++number) folder.open().put(sample_entry(number));
  const std::vector<std::string> strays = {folder.path_of(sample_entry(0)) + ".txt",
                                           folder.options.directory + "/entries/readme"};
  for (const std::string& stray : strays) write_file_atomically(stray, "mine");
  age(folder.path_of(sample_entry(3)), 48h);
  Store store = folder.store();
  const uint64_t each = store.list().entries.front().bytes;

  CHECK(store.prune(UINT64_MAX, std::chrono::system_clock::now() - 24h).entries == 1);
  CHECK_FALSE(store.read(sample_entry(3).id));
  CHECK(store.prune(3 * each).bytes == each);
  CHECK_FALSE(store.read(sample_entry(0).id));
  CHECK(store.prune(0).entries == 3);
  CHECK(store.list().entries.empty());
  CHECK(store.list().strays == strays);
}

TEST_CASE("new files and folders respect the umask") {
  const mode_t mask = GENERATE(0002, 0077);
  CacheFolder folder;
  const mode_t before = umask(mask);
  folder.open().put(sample_entry(1));
  umask(before);
  int checked = 0;
  for (const auto& file : fs::recursive_directory_iterator(folder.scratch.path())) {
    const mode_t wanted = (file.is_directory() ? 0777 : 0666) & ~mask;
    CHECK(static_cast<mode_t>(file.status().permissions()) == wanted);
    ++checked;
  }
  CHECK(checked > 3);
}

TEST_CASE("a read-only cache object serves hits and changes nothing") {
  CacheFolder folder;
  folder.open().put(sample_entry(1));
  folder.options.read_only = true;
  Cache cache =
      folder.open(hooked([](std::string_view step, const std::string&) { CHECK(step == "read"); }));
  CHECK(cache.get({sample_entry(1).id}).front() == sample_entry(1));
  CHECK(cache.lock(sample_entry(2).id) == nullptr);
  cache.put(sample_entry(2));
  CHECK_FALSE(cache.get_local(sample_entry(2).id));
}

TEST_CASE("sizes take binary and decimal units") {
  CHECK(parse_size("0", "") == 0);
  CHECK(parse_size("1234", "") == 1234);
  CHECK(parse_size("5G", "") == uint64_t{5} << 30);
  CHECK(parse_size("1.5 MiB", "") == 3 << 19);
  CHECK(parse_size("200mb", "") == 200'000'000);
  for (const char* bad : {"", "G", "-1G", "5X", "5GG", "nan", "1e3", "99999999999T"}) {
    CHECK_THROWS_WITH(parse_size(bad, "--flag"), testing::contains("--flag: '"));
  }
}

}  // namespace
}  // namespace graphc::cache

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <thread>
#include <utility>

#include "cache_testing.h"

namespace graphc::cache {
namespace {

using namespace std::chrono_literals;

/// A forked copy of the test. It exits with 0 if `work` returns true.
class Child {
public:
  explicit Child(const std::function<bool()>& work) : id_(fork()) {
    if (id_ != 0) return;
    try {
      _exit(work() ? 0 : 1);
    } catch (const std::exception&) {
      _exit(2);
    }
  }
  ~Child() { kill(); }

  /// The exit code, or minus the signal that ended or stopped it.
  int wait() {
    int status = 0;
    REQUIRE(waitpid(id_, &status, WUNTRACED) == id_);
    if (WIFSTOPPED(status)) return -WSTOPSIG(status);
    id_ = -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  void kill() {
    if (id_ > 0 && ::kill(id_, SIGKILL) == 0) waitpid(std::exchange(id_, -1), nullptr, 0);
  }

private:
  pid_t id_;
};

/// Gets or makes each entry, as a build does. False if one came back wrong.
bool build(
    Cache& cache, int count, const std::function<void()>& on_make = [] {}) {
  for (int number = 0; number < count; ++number) {
    const Entry wanted = sample_entry(number, 2000);
    const FileLock lock = cache.lock(wanted.id);
    if (const std::optional<Entry> found = cache.get_local(wanted.id)) {
      if (found != wanted) return false;
    } else {
      on_make();
      cache.put(wanted);
    }
  }
  return true;
}

/// Returns how many entries the 16 made between them.
size_t race(CacheFolder& folder, int entries) {
  const std::string tally = folder.scratch / "tally";
  std::deque<Child> racers;
  for (int racer = 0; racer < 16; ++racer) {
    racers.emplace_back([&] {
      Cache cache = folder.open();
      const bool right = build(cache, entries, [&] {
        std::ofstream(tally, std::ios::app) << 'x';
        std::this_thread::sleep_for(1ms);
      });
      return right && folder.warnings.empty();
    });
  }
  for (Child& racer : racers) CHECK(racer.wait() == 0);
  return read_file(tally).size();
}

TEST_CASE("16 racing processes make each entry once") {
  CacheFolder folder;
  CHECK(race(folder, 40) == 40);
}

TEST_CASE("16 racing processes all get the right bytes while another keeps clearing the cache") {
  CacheFolder folder;
  const std::string finished = folder.scratch / "finished";
  Child pruner([&] {
    int removed = 0;
    for (bool last = false; !last; std::this_thread::sleep_for(1ms)) {
      last = std::filesystem::exists(finished);
      removed += folder.store().prune(0).entries;
    }
    return removed >= 40;
  });
  CHECK(race(folder, 40) >= 40);
  write_file_atomically(finished, "");
  CHECK(pruner.wait() == 0);
}

TEST_CASE("16 processes that write different entries at once keep to the limit") {
  CacheFolder folder;
  folder.options.max_bytes = 50'000;
  std::deque<Child> writers;
  for (int writer = 0; writer < 16; ++writer) {
    writers.emplace_back([&] {
      Cache cache = folder.open();
      for (int number = 0; number < 20; ++number)
        cache.put(sample_entry(writer * 20 + number, 2000));
      return folder.warnings.empty();
    });
  }
  for (Child& writer : writers) CHECK(writer.wait() == 0);
  CHECK(bytes_below(folder.options.directory) <= 50'000);
  CHECK(bytes_below(folder.options.directory) > 40'000);
}

TEST_CASE(
    "a kill at each of more than 100 steps leaves a cache that is whole, unlocked and capped") {
  constexpr int entries = 8;
  int kills = 0;
  for (;; ++kills) {
    CAPTURE(kills);
    CacheFolder folder;
    folder.options.max_bytes = 12'000;
    Child victim([&] {
      int step = 0;
      Cache cache = folder.open(hooked([&](std::string_view, const std::string&) {
        if (step++ == kills) raise(SIGKILL);
      }));
      return build(cache, entries);
    });
    const int outcome = victim.wait();
    if (outcome == 0) break;
    REQUIRE(outcome == -SIGKILL);

    Cache cache = folder.open();
    for (int number = 0; number < entries; ++number) {
      const Entry entry = sample_entry(number, 2000);
      const FileLock lock = cache.lock(entry.id);
      REQUIRE(lock);
      if (!cache.get_local(entry.id)) cache.put(entry);
      REQUIRE(cache.get_local(entry.id) == entry);
      REQUIRE(total_bytes(cache.store().list().entries) <= 12'000);
    }
    REQUIRE(folder.warnings.empty());
  }
  CHECK(kills > 100);
}

TEST_CASE("a lock's holder delays others for a while if it is stuck, and not at all once dead") {
  CacheFolder folder;
  const EntryId id = sample_entry(1).id;
  Child holder([&] {
    const FileLock lock = folder.store().lock(id);
    return raise(SIGSTOP) == 0;
  });
  REQUIRE(holder.wait() == -SIGSTOP);

  Store store(folder.options.directory, 1000, std::make_shared<FileSystem>(), 20ms);
  CHECK(store.lock(sample_entry(2).id) != nullptr);
  CHECK(store.lock(id) == nullptr);
  holder.kill();
  CHECK(store.lock(id) != nullptr);
}

}  // namespace
}  // namespace graphc::cache

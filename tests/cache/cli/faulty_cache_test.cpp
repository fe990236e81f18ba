#include <chrono>
#include <csignal>
#include <deque>
#include <thread>

#include "cached_builds.h"
#include "testing/web_server.h"

namespace graphc::testing {
namespace {

struct Racers : CachedBuilds {
  /// Starts 16 builds at once and calls `meanwhile`. Returns how many kernels they compiled.
  int64_t race(const std::function<void()>& meanwhile) const {
    const auto expected = uncached_bundle();
    std::deque<Process> builds;
    for (int index = 0; index < 16; ++index) {
      const std::string bundle = scratch / std::to_string(index);
      builds.emplace_back(graphc_command(with_cache({"compile", model, "--json", "-o", bundle})));
    }
    meanwhile();
    int64_t compiled = 0;
    for (int index = 0; index < 16; ++index) {
      const ProcessResult result = builds[index].wait();
      REQUIRE(result.err.empty());
      CHECK((files_below(scratch / std::to_string(index)) == expected));
      compiled += JsonDocument(result.out)["compiled"].integer();
    }
    return compiled;
  }
};

TEST_CASE_METHOD(Racers, "16 racing builds give equal bytes and compile each key once") {
  CHECK(race([] {}) == 2);
}

TEST_CASE_METHOD(Racers, "16 racing builds give equal bytes while another process prunes") {
  race([&] {
    for (int round = 0; round < 30; ++round) {
      CHECK(run({"cache", "prune", "--cache-max-size", "1"}).exit_code == 0);
    }
  });
}

TEST_CASE_METHOD(CachedBuilds, "100 builds killed at spread moments leave a sound cache") {
  const auto expected = uncached_bundle();
  const Words build = with_cache({"compile", model, "-o", scratch / "bundle"});
  const auto start = std::chrono::steady_clock::now();
  graphc_output(build);
  auto lifetime = std::chrono::steady_clock::now() - start;

  for (int kills = 0; kills < 100;) {
    cache::Store(cache, 0).prune(0);
    Process victim(graphc_command(build));
    std::this_thread::sleep_for(lifetime * kills / 100);
    victim.send_signal(SIGKILL);
    if (victim.wait().exit_code == 0) {
      lifetime = lifetime * 9 / 10;
    } else {
      ++kills;
    }
    REQUIRE(run({"cache", "verify"}).exit_code == 0);
  }
  CHECK(run_graphc(build).err.empty());
  CHECK((files_below(scratch / "bundle") == expected));
}

TEST_CASE_METHOD(CachedBuilds,
                 "with every file of the cache damaged, a build warns once and repairs") {
  REQUIRE(compilations() == 2);
  for (const auto& [name, bytes] : files_below(cache)) {
    write_file_atomically(cache + "/" + name, bytes.substr(0, bytes.size() / 2));
  }
  CHECK(run({"cache", "verify"}).exit_code == 1);

  const ProcessResult build = run({"compile", model, "-o", scratch / "bundle"});
  CHECK(line_count(build.err) == 1);
  CHECK_THAT(build.err, contains("damaged"));
  CHECK((files_below(scratch / "bundle") == uncached_bundle()));
  CHECK(run({"cache", "verify"}).exit_code == 0);
  CHECK(compilations() == 0);
}

TEST_CASE_METHOD(CachedBuilds, "a cache that cannot be written costs one warning") {
  Words command = graphc_command(with_cache({"compile", model}));
  SECTION("its folder is a file") { write_file_atomically(cache, ""); }
  SECTION("no file may grow past 2 kB, as on a disk that fills up") {
    command.insert(command.begin(), {"sh", "-c", "ulimit -f 4 && exec \"$@\"", "sh"});
  }
  const ProcessResult build = Process(command).wait();
  CHECK(build.exit_code == 0);
  CHECK(line_count(build.err) == 1);
  CHECK_THAT(build.err, contains("cache: cannot "));
}

TEST_CASE_METHOD(CachedBuilds, "a read-only cache gives its hits and stays as it was") {
  REQUIRE(compilations() == 2);
  const auto before = files_below(cache);
  two_kernel_program(0.25).save(model);
  const ProcessOptions read_only{.environment = {{"GRAPHC_CACHE_READ_ONLY", "1"}}};
  CHECK(report({"compile", model}, read_only)["cache"]["hits"].integer() == 1);
  CHECK(run({"cache", "clear"}, read_only).exit_code == 2);
  CHECK((files_below(cache) == before));
}

TEST_CASE_METHOD(CachedBuilds, "a cache too small for any kernel changes no byte") {
  REQUIRE(run({"compile", model, "--cache-max-size", "1K", "-o", scratch / "bundle"}).exit_code ==
          0);
  CHECK((files_below(scratch / "bundle") == uncached_bundle()));
  CHECK(report({"cache", "stats"})["bytes"].integer() <= 1024);
}

TEST_CASE_METHOD(CachedBuilds, "a machine with an empty cache builds from the remote one") {
  if (!WebServer::is_installed()) return;
  WebServer server({.token = "token"});
  ProcessOptions farm{.environment = {{"GRAPHC_REMOTE_CACHE", server.url()},
                                      {"GRAPHC_REMOTE_CACHE_TOKEN", "token"}}};
  CHECK(run_graphc({"compile", model, "-o", scratch / "first"}, farm).err.empty());
  const JsonDocument second = report({"compile", model, "-o", scratch / "second"}, farm);
  CHECK(second["cache"]["program_hit"].boolean());
  CHECK((files_below(scratch / "second") == files_below(scratch / "first")));

  server.pause();
  farm.environment["GRAPHC_REMOTE_CACHE_TIMEOUT"] = "0.2";
  CHECK(run({"compile", model, "--require-cached"}, farm).err.empty());
  const ProcessResult alone = run_graphc({"compile", model, "-o", scratch / "alone"}, farm);
  CHECK(line_count(alone.err) == 1);
  CHECK((files_below(scratch / "alone") == files_below(scratch / "first")));
}

}  // namespace
}  // namespace graphc::testing

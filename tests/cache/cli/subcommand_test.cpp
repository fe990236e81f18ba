#include "cached_builds.h"

namespace graphc::testing {
namespace {

namespace fs = std::filesystem;

struct FilledCache : CachedBuilds {
  JsonDocument summary = report({"compile", model, "-o", scratch / "bundle"});
  std::string key{summary["kernels"].at(0)["key"].text()};
  std::string entry{summary["kernels"].at(0)["entry"].text()};

  /// Changes one part of the first kernel's entry, and gives it a good checksum.
  void tamper(const std::string& part) const {
    cache::Store store(cache, UINT64_MAX);
    const cache::EntryId id{cache::Kind::kernel, *Digest::from_hex(entry)};
    cache::Entry changed = cache::unseal(*store.read(id)).entry;
    changed.parts.at(part) += '\n';
    store.write(id, cache::seal(changed));
  }
};

TEST_CASE_METHOD(CachedBuilds, "the cache subcommands take a missing folder as empty") {
  CHECK(report({"cache", "stats"})["max_bytes"].integer() == int64_t{5} << 30);
  CHECK(length_of(report({"cache", "list"})["entries"]) == 0);
  CHECK(report({"cache", "verify", "--recompile"})["checked"].integer() == 0);
  CHECK(report({"cache", "clear"})["removed"].integer() == 0);
  CHECK(report({"cache", "export", scratch / "archive"})["exported"].integer() == 0);
  CHECK(run({"cache", "show", "0"}).exit_code == 2);
  CHECK_FALSE(fs::exists(cache));
}

TEST_CASE_METHOD(FilledCache, "stats, list and show agree with the build") {
  const JsonDocument stats = report({"cache", "stats"});
  CHECK(stats["kernels"].integer() == 2);
  CHECK(stats["programs"].integer() == 1);

  const JsonDocument list = report({"cache", "list"});
  int64_t bytes = 0;
  for (const JsonValue row : list["entries"]) bytes += row["bytes"].integer();
  CHECK(bytes == stats["bytes"].integer());
  CHECK(list["entries"].at(0)["model"].text() == model);
  CHECK_THAT(run({"cache", "list"}).out, contains(entry) && contains(key));

  const std::string shown = run({"cache", "show", entry.substr(0, 10)}).out;
  CHECK_THAT(shown, contains("tanh") && contains("sm_90"));
  CHECK(run({"cache", "show", key}).out == shown);
  CHECK(run({"cache", "show", entry, "--part", "cubin"}).out ==
        read_file(scratch / ("bundle/kernels/" + key + ".sm_90.cubin")));
}

TEST_CASE_METHOD(FilledCache, "verify --recompile finds a wrong kernel under a good checksum") {
  CHECK(report({"cache", "verify", "--recompile"})["recompiled"].integer() == 2);
  const auto [part, problem] = GENERATE(table<std::string, std::string>(
      {{"cubin", "differs in cubin"}, {"key", "do not give its name"}}));
  tamper(part);
  CHECK(run({"cache", "verify"}).exit_code == 0);

  const ProcessResult result = run({"cache", "verify", "--recompile", "--repair"});
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.out, contains(entry) && contains(problem));
  CHECK(compilations() == 1);
}

TEST_CASE_METHOD(FilledCache, "prune keeps the recently used, and clear keeps only strays") {
  const std::string stray = entry_paths(cache::Kind::program).at(0) + ".bak";
  write_file_atomically(stray, "mine");
  CHECK_THAT(run({"cache", "verify"}).out, contains(stray));
  CHECK(report({"cache", "prune"})["removed"].integer() == 0);

  fs::last_write_time(entry_paths(cache::Kind::kernel).at(0),
                      fs::file_time_type::clock::now() - std::chrono::days(40));
  CHECK(report({"cache", "prune", "--unused-days", "30"})["removed"].integer() == 1);
  CHECK(report({"cache", "clear"})["removed"].integer() == 2);
  CHECK(report({"cache", "stats"})["entries"].integer() == 0);
  CHECK(read_file(stray) == "mine");
}

TEST_CASE_METHOD(FilledCache, "export and import carry a warm build to another cache") {
  CHECK(report({"cache", "export", "-o", scratch / "archive"})["exported"].integer() == 3);
  CHECK(run({"cache", "export", scratch / "no/such/folder"}).exit_code == 3);
  cache = scratch / "another";
  CHECK(run({"cache", "import", model}).exit_code == 2);
  CHECK(report({"cache", "import", scratch / "archive"})["imported"].integer() == 3);
  CHECK(report({"compile", model})["cache"]["program_hit"].boolean());
}

// Never regenerate these files: they stand for the caches that users already have.
TEST_CASE_METHOD(CachedBuilds, "a cache and an export of format version 1 still open") {
  const std::string fixtures = source_path("tests/cache/version_1");
  SECTION("the folder") { fs::copy(fixtures + "/cache", cache, fs::copy_options::recursive); }
  SECTION("the export") { REQUIRE(run({"cache", "import", fixtures + "/export"}).exit_code == 0); }

  const JsonDocument verified = report({"cache", "verify", "--recompile"});
  CHECK(verified["checked"].integer() == 2);
  CHECK(verified["other_toolchain"].integer() == 1);
  const std::string kernel = fs::path(entry_paths(cache::Kind::kernel).at(0)).stem();
  CHECK_THAT(run({"cache", "show", kernel}).out, contains("float32") && contains("sm_90"));
  CHECK(run({"cache", "show", kernel, "--part", "cubin"}).out.starts_with("\177ELF"));
  CHECK(run({"compile", model}).err.empty());
}

}  // namespace
}  // namespace graphc::testing

#include <fstream>
#include <regex>

#include "cached_builds.h"
#include "codegen/nvrtc.h"

namespace graphc::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE_METHOD(CachedBuilds, "a warm build of 80 layers runs no pass and does not load NVRTC") {
  two_kernel_program(0.5, 80).save(model);
  const ProcessOptions trace_libraries{.environment = {{"LD_DEBUG", "files"}}};
  const ProcessResult cold = run({"compile", model, "--time-passes"}, trace_libraries);
  const ProcessResult warm =
      run({"compile", model, "--time-passes", "--require-cached", "--json"}, trace_libraries);
  REQUIRE(warm.exit_code == 0);
  for (const char* sign_of_work : {"libnvrtc", "\nlower", "\nfuse"}) {
    CHECK_THAT(cold.err, contains(sign_of_work));
    CHECK_THAT(warm.err, !contains(sign_of_work));
  }
  CHECK_THAT(cold.err + warm.err, !contains("libcurl"));
  const JsonDocument summary(warm.out);
  CHECK(summary["cache"]["program_hit"].boolean());
  CHECK(summary["cache"]["hits"].integer() == 2);
  CHECK(summary["launches"].integer() == 160);
}

TEST_CASE_METHOD(CachedBuilds, "a warm build repeats the first one's warnings") {
  const Words command = {"compile", model, "--deny-ops", "rellu"};
  const std::string first = run(command).err;
  CHECK_THAT(first, contains("rellu"));
  CHECK(run(command).err == first);
  CHECK(report(command)["cache"]["program_hit"].boolean());
}

TEST_CASE_METHOD(CachedBuilds, "a warm build notices an evicted kernel and compiles only that") {
  REQUIRE(compilations() == 2);
  fs::remove(entry_paths(cache::Kind::kernel).at(0));
  CHECK(run({"compile", model, "--require-cached"}).exit_code == 1);
  const JsonDocument summary = report({"compile", model});
  CHECK_FALSE(summary["cache"]["program_hit"].boolean());
  CHECK(summary["compiled"].integer() == 1);
}

TEST_CASE_METHOD(CachedBuilds, "kernels alone satisfy --require-cached, and no cache cannot") {
  REQUIRE(compilations() == 2);
  fs::remove(entry_paths(cache::Kind::program).at(0));
  CHECK(run({"compile", model, "--require-cached"}).exit_code == 0);
  CHECK(run({"compile", model, "--require-cached", "--no-cache"}).exit_code == 2);
}

TEST_CASE_METHOD(CachedBuilds, "NVRTC is known by its content, not by its path or its time") {
  REQUIRE(compilations() == 2);
  const std::string copy = scratch / "libnvrtc.so";
  fs::copy_file(find_nvrtc(), copy);
  const ProcessOptions use_copy{.environment = {{"GRAPHC_NVRTC", copy}}};
  CHECK(report({"compile", model}, use_copy)["cache"]["program_hit"].boolean());

  // The last byte is in the section table, which loading does not read.
  const fs::file_time_type modified = fs::last_write_time(copy);
  fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
  std::fstream(copy, std::ios::in | std::ios::out).seekp(-1, std::ios::end).put('!');
  fs::last_write_time(copy, modified);
  CHECK(run({"compile", model, "--require-cached"}, use_copy).exit_code == 1);
  CHECK(std::regex_search(run({"explain", model}, use_copy).out,
                          std::regex("NVRTC [0-9.]+ build [0-9a-f]+ became [0-9a-f]+")));
}

TEST_CASE_METHOD(CachedBuilds, "explain names the group that missed, the field and both values") {
  two_kernel_program(1e-5).save(model);
  REQUIRE(compilations() == 2);
  two_kernel_program(1e-6).save(model);
  const std::string explanation = run({"explain", model}).out;
  CHECK_THAT(explanation, contains("constant 1e-05 became 1e-06"));

  const JsonDocument summary = report({"compile", model});
  CHECK(summary["compiled"].integer() == 1);
  CHECK_THAT(explanation,
             contains(std::string(summary["kernels"].at(0)["key"].text().substr(0, 8))));
}

TEST_CASE_METHOD(CachedBuilds, "two block sizes live side by side, each with its own launch") {
  std::map<std::string, std::map<std::string, std::string>> cold;
  for (const bool warm : {false, true}) {
    for (const std::string size : {"64", "512"}) {
      write_file_atomically(scratch / "strategy", "{\"block_size\": " + size + "}");
      const JsonDocument summary = report({"compile", model, "--products", "library", "--strategy",
                                           scratch / "strategy", "-o", scratch / "bundle"});
      CHECK(summary["compiled"].integer() == (warm ? 0 : 2));
      const auto bundle = files_below(scratch / "bundle");
      CHECK((cold.try_emplace(size, bundle).first->second == bundle));
    }
  }
  CHECK(cold["64"]["plan.json"] != cold["512"]["plan.json"]);
}

TEST_CASE_METHOD(CachedBuilds, "a bare viz draws the program compiled last, even by a warm build") {
  CHECK(run({"viz", "--dot"}).exit_code == 2);
  const std::string longer = two_kernel_program(0.5, 2).save(scratch / "longer.json");
  for (const std::string& last : {model, longer, model}) {
    run({"compile", last});
    CHECK(run({"viz", "--dot"}).out == graphc_output({"viz", last, "--dot"}));
  }
  for (const std::string& path : entry_paths(cache::Kind::program)) fs::remove(path);
  CHECK_THAT(run({"viz", "--dot"}).err, contains("model.json, is no longer in the cache"));
}

/// The text with one number or truth value changed, for each that it has.
std::vector<std::string> mutants_of(const std::string& text) {
  const std::regex field(R"([:,\[](true|false|-?[0-9][0-9.e+-]*)(?=[,\]}]))");
  std::vector<std::string> mutants;
  for (std::sregex_iterator match(text.begin(), text.end(), field), end; match != end; ++match) {
    const std::string old = match->str(1);
    const std::string changed = old == "true"    ? "false"
                                : old == "false" ? "true"
                                                 : fmt::format("{}", std::stod(old) + 1);
    mutants.push_back(std::string(text).replace(match->position(1), old.size(), changed));
  }
  return mutants;
}

TEST_CASE_METHOD(CachedBuilds, "whichever field of a program changes its results changes its key") {
  PirWriter pir;
  PirWriter::Value x = pir.input("x", {8, 8});
  x = pir.op("scale", {x, pir.full(1.5)}, {{"bias", 0.25}, {"bias_after_scale", true}});
  x = pir.op("leaky_relu", {x}, {{"negative_slope", 0.125}});
  x = pir.op("gelu", {x}, {{"approximate", false}});
  pir.output(pir.op("softmax", {x}, {{"axis", int64_t{0}}}));

  const auto results = [&]() -> std::string {
    const std::string folder = scratch / "results";
    const ProcessResult result =
        run({"run", model, "--device", "reference", "--random-inputs", "-o", folder});
    return result.exit_code == 0 ? files_below(folder).begin()->second : "";
  };
  const auto key = [&] { return run({"keys", model}).out; };
  pir.save(model);
  const std::string original_results = results();
  const std::string original_key = key();
  REQUIRE(compilations() == 1);

  int changed = 0;
  for (const std::string& mutant : mutants_of(pir.text())) {
    CAPTURE(mutant);
    write_file_atomically(model, mutant);
    const std::string mutant_results = results();
    if (mutant_results.empty() || mutant_results == original_results) continue;
    ++changed;
    CHECK(key() != original_key);
    REQUIRE(run({"compile", model, "-o", scratch / "cached"}).exit_code == 0);
    CHECK((files_below(scratch / "cached") == uncached_bundle()));
  }
  CHECK(changed >= 6);
}

}  // namespace
}  // namespace graphc::testing

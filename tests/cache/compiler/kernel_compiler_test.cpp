#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

#include "fake_toolchain.h"
#include "testing/catch.h"

namespace graphc {
namespace {

using testing::contains;

std::vector<Key> keys_with_texts(const std::vector<std::string>& texts) {
  std::vector<Key> keys;
  for (const std::string& text : texts) keys.push_back(key_with_text(text));
  return keys;
}

std::vector<KernelRequest> requests_for(const std::vector<Key>& keys, int uses = 1) {
  std::vector<KernelRequest> requests;
  for (const Key& key : keys) requests.push_back({&key, {}, uses});
  return requests;
}

/// Each of 16 threads asks one compiler for all the keys, in an order of its own.
/// Returns how many compilations they report between them.
int compile_from_many_threads(KernelCompiler& compiler, const std::vector<Key>& keys,
                              const std::vector<CompiledKernel>& expected) {
  std::atomic<int> compiled = 0;
  std::atomic<int> wrong = 0;
  const auto call = [&](int seed) {
    std::vector<KernelRequest> requests = requests_for(keys);
    std::ranges::shuffle(requests, std::mt19937(seed));
    const KernelBatch batch = compiler.compile(requests, 3);
    compiled += batch.report.compiled;
    for (size_t index = 0; index < requests.size(); ++index) {
      wrong += batch.kernels[index].cubin != expected[requests[index].key - keys.data()].cubin;
    }
  };
  std::vector<std::jthread> callers;
  for (int seed = 0; seed < 16; ++seed) callers.emplace_back(call, seed);
  callers.clear();
  CHECK(wrong == 0);
  return compiled;
}

TEST_CASE_METHOD(CompilerFixture, "many threads at once compile each key once") {
  std::vector<Key> keys;
  for (int number = 0; number < 50; ++number) keys.push_back(key_with_text(std::to_string(number)));
  const KernelBatch expected = KernelCompiler(toolchain, nullptr).compile(requests_for(keys));
  toolchain.compiled.clear();

  options.read_only = GENERATE(false, true);
  cache::Cache shared(options, {});
  KernelCompiler compiler(toolchain, &shared);
  CHECK(compile_from_many_threads(compiler, keys, expected.kernels) == 50);
  CHECK(toolchain.compiled.size() == 50);
}

TEST_CASE_METHOD(CompilerFixture, "many threads with NVRTC itself give the bytes of one thread") {
  std::vector<Key> keys;
  for (const char* primitive : {"exp", "log", "sqrt", "tanh"}) {
    keys.push_back(parse_key(fmt::format(
        "%0 = input : float32[1024]\n%1 = {} %0 : float32[1024]\nreturn %1\n", primitive)));
  }
  InstalledToolchain alone(nullptr);
  const KernelBatch expected = KernelCompiler(alone, nullptr).compile(requests_for(keys));

  InstalledToolchain installed(&cache);
  KernelCompiler compiler(installed, &cache);
  CHECK(compile_from_many_threads(compiler, keys, expected.kernels) == 4);
}

TEST_CASE_METHOD(CompilerFixture, "threads are the lesser of the misses and the jobs") {
  const std::vector<Key> keys = keys_with_texts({"a", "b", "c", "d", "e"});
  const std::vector<KernelRequest> all = requests_for(keys);
  CHECK(build({all.begin(), all.begin() + 3}, 2).report.threads == 2);

  const KernelReport partly = build(all, 8).report;
  CHECK(partly.threads == 2);
  CHECK(partly.hits == 3);
  CHECK(partly.misses == 2);
  CHECK(partly.compiled == 2);
  CHECK(build(all, 8).report.threads == 0);
}

TEST_CASE_METHOD(CompilerFixture, "the longest source is compiled first, and progress counts up") {
  const std::vector<Key> keys = keys_with_texts({"bb", "a", "dddd", "ccc"});
  std::vector<int> progress;
  const KernelBatch batch =
      KernelCompiler(toolchain, &cache).compile(requests_for(keys), 1, [&](int done, int total) {
        CHECK(total == 4);
        progress.push_back(done);
      });
  CHECK(toolchain.compiled == std::vector<std::string>{"dddd", "ccc", "bb", "a"});
  CHECK(progress == std::vector{0, 1, 2, 3, 4});
  CHECK(batch.kernels[0].source == "bb");
}

TEST_CASE_METHOD(CompilerFixture, "without a cache every use is compiled, on one thread") {
  const std::vector<Key> keys = keys_with_texts({"a", "b"});
  const KernelReport report =
      KernelCompiler(toolchain, nullptr).compile(requests_for(keys, 3), 8).report;
  CHECK(report.compiled == 6);
  CHECK(toolchain.compiled.size() == 6);
  CHECK(report.threads == 1);
  CHECK(report.rows[1].entry == build(requests_for(keys)).report.rows[1].entry);
}

TEST_CASE_METHOD(CompilerFixture, "a change to any one of the toolchain and the options misses") {
  const Key key = key_with_text("a");
  KernelRequest request{&key};
  const std::string before = build({request}).kernels[0].cubin;
  REQUIRE(build({request}).report.hits == 1);

  SECTION("NVRTC, even with the same version") { toolchain.nvrtc = "nvrtc-2"; }
  SECTION("graphc, with its device prelude") { toolchain.graphc = "graphc-2"; }
  SECTION("the architecture") { request.options.arch = "sm_80"; }
  SECTION("fast math") { request.options.fast_math = true; }
  SECTION("the block size") { request.options.block_size = 128; }

  const KernelBatch after = build({request});
  CHECK(after.report.misses == 1);
  CHECK(after.kernels[0].cubin != before);
}

TEST_CASE_METHOD(CompilerFixture,
                 "a change to graphc outside its code generator keeps the kernels") {
  const Key key = key_with_text("a");
  build({{&key}});
  toolchain.other_sources = "a new viz";
  CHECK(build({{&key}}).report.hits == 1);
}

TEST_CASE_METHOD(CompilerFixture, "code and launch sizes come from the same entry") {
  const Key key = key_with_text("a");
  const std::vector<KernelRequest> requests = {{&key, {.block_size = 64}},
                                               {&key, {.block_size = 512}}};
  build(requests);
  const KernelBatch warm = build(requests);
  REQUIRE(warm.report.hits == 2);
  for (size_t index = 0; index < 2; ++index) {
    const int block_size = requests[index].options.block_size;
    CHECK(warm.kernels[index].variants.at(0).threads[0] == Dim(block_size));
    CHECK_THAT(warm.kernels[index].cubin, contains(fmt::format(" {} ", block_size)));
  }
}

TEST_CASE_METHOD(CompilerFixture, "require_cached fails on a miss and compiles nothing") {
  const std::vector<Key> keys = keys_with_texts({"a", "b"});
  const std::vector<KernelRequest> requests = requests_for(keys);
  build({requests[0]});
  KernelCompiler strict(toolchain, &cache, true);
  CHECK(strict.compile({requests[0]}).report.hits == 1);
  CHECK_THROWS_AS(strict.compile(requests), CheckFailure);
  CHECK_THROWS_WITH(strict.compile(requests), contains(keys[1].digest.hex()));
  CHECK(toolchain.compiled.size() == 1);
}

TEST_CASE_METHOD(CompilerFixture, "a failed compilation shows its key and is not remembered") {
  const Key key = key_with_text("the key's text");
  KernelCompiler compiler(toolchain, &cache);
  toolchain.failing_key = key.text;
  CHECK_THROWS_WITH(compiler.compile({{&key}}), contains("the key's text"));
  toolchain.failing_key.clear();
  CHECK(compiler.compile({{&key}}).report.compiled == 1);
}

}  // namespace
}  // namespace graphc

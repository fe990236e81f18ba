#include "driver/caching/miss_explanation.h"

#include "driver/caching/key_difference.h"
#include "fake_toolchain.h"
#include "support/file.h"
#include "testing/catch.h"

namespace graphc {
namespace {

using Texts = std::vector<std::string>;

struct GroupText {
  std::string constant = "1e-05";
  std::string type = "float32[8, 64]";
  std::string last = "subtract %0 %2";

  std::string text() const {
    return fmt::format(
        "%0 = input : {1}\n%1 = constant {0} : {1}\n%2 = add %0 %1 : {1}\n%3 = {2} : {1}\n"
        "return %3\n",
        constant, type, last);
  }
  Key key() const { return key_with_text(text()); }
};

Texts changes_to(const GroupText& after) {
  return KeyOutline(after.text()).changes_from(KeyOutline(GroupText().text()));
}

TEST_CASE("a change to a key is named with both its values") {
  CHECK(changes_to({}).empty());
  CHECK(changes_to({.constant = "1e-06"}) == Texts{"constant 1e-05 became 1e-06"});
  CHECK(changes_to({.type = "float16[8, 64]"}) == Texts{"dtype float32 became float16"});
  CHECK(changes_to({.type = "float32[S0, 64]"}) == Texts{"shape [8, 64] became [S0, 64]"});
  CHECK(changes_to({.last = "divide %0 %2"}) == Texts{"primitive subtract became divide"});
  CHECK(changes_to({.last = "subtract %2 %0"}) ==
        Texts{"the wiring changed: '%3 = subtract %0 %2 : float32[8, 64]' became "
              "'%3 = subtract %2 %0 : float32[8, 64]'"});
}

struct ExplanationFixture : CompilerFixture {
  Texts why_it_misses(const KernelRequest& request) {
    return find_misses({request}, toolchain, &cache).at(0).differences;
  }
};

TEST_CASE_METHOD(ExplanationFixture, "a miss is compared with the nearest entry") {
  const Key nearest = GroupText().key();
  const Key further = GroupText{.constant = "1e-06", .last = "divide %0 %2"}.key();
  const Digest nearest_entry = build({{&nearest}, {&further}}).report.rows[0].entry;

  const Key changed = GroupText{.constant = "1e-06"}.key();
  const auto misses = find_misses({{&further}, {&changed}}, toolchain, &cache);
  REQUIRE(misses.size() == 1);
  CHECK(misses.at(1).nearest_entry == nearest_entry);
  CHECK(misses.at(1).differences == Texts{"constant 1e-05 became 1e-06"});
  CHECK(toolchain.compiled.size() == 2);
}

TEST_CASE_METHOD(ExplanationFixture, "a miss with the same key names the setting that changed") {
  const Key key = GroupText().key();
  build({{&key}});
  CHECK(why_it_misses({&key, {.arch = "sm_80"}}) == Texts{"architecture sm_90 became sm_80"});
  CHECK(why_it_misses({&key, {.fast_math = true, .block_size = 64}}) ==
        Texts{"fast_math false became true", "block_size 256 became 64"});

  toolchain.nvrtc = "nvrtc-2";
  CHECK(why_it_misses({&key}) == Texts{"NVRTC 13.0 build nvrtc-1 became nvrtc-2"});
  toolchain.version = "13.2";
  toolchain.graphc = "graphc-2";
  CHECK(why_it_misses({&key}) ==
        Texts{"graphc graphc-1 became graphc-2", "NVRTC 13.0 became 13.2"});
}

TEST_CASE_METHOD(ExplanationFixture, "a miss with nothing to compare says so") {
  const Key key = GroupText().key();
  CHECK(find_misses({{&key}}, toolchain, nullptr).at(0).differences == Texts{"the cache is off"});
  CHECK(why_it_misses({&key}) == Texts{"the cache holds no kernels"});

  const Digest entry = build({{&key}}).report.rows[0].entry;
  const Key unlike = key_with_text("%0 = input : int32[4]\n%1 = abs %0 : int32[4]\nreturn %1\n");
  CHECK(why_it_misses({&unlike}) == Texts{"no cached group is like it"});

  write_file_atomically(cache.store().path_of({cache::Kind::kernel, entry}), "damaged");
  CHECK(why_it_misses({&key}) == Texts{"its entry is damaged"});
}

}  // namespace
}  // namespace graphc

#include "viz/repeats.h"

#include <string>

#include "testing/catch.h"

namespace graphc::testing {
namespace {

std::vector<Repeat> repeats_in(const std::string& letters) {
  return find_repeats({letters.begin(), letters.end()});
}

TEST_CASE("layers are found at their shortest length") {
  CHECK(repeats_in("xabcabcabcabcy") == std::vector<Repeat>{{1, 3, 4}});
  CHECK(repeats_in("abababxcdefcdefcd") == std::vector<Repeat>{{0, 2, 3}, {7, 4, 2}});
}

TEST_CASE("repeats that meet share no element") {
  CHECK(repeats_in("abcabcabcabcdcdcdcd") == std::vector<Repeat>{{0, 3, 4}, {12, 2, 3}});
}

TEST_CASE("what is not worth folding is left alone") {
  for (const char* letters : {"", "abcdef", "aaaaaaaaaaaa", "abab"}) {
    CHECK(repeats_in(letters).empty());
  }
}

}  // namespace
}  // namespace graphc::testing

#include <filesystem>

#include "fuzzer/targets.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/locations.h"

namespace graphc::testing {
namespace {

// findings/TARGET/NAME is an input on which that target once failed.
TEST_CASE("inputs that the fuzzers found are read or refused cleanly") {
  int replayed = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(source_path("tests/fuzz/findings"))) {
    if (entry.is_directory()) continue;
    CAPTURE(entry.path().string());
    const fuzzing::Target target =
        fuzzing::find_target(entry.path().parent_path().filename().string());
    REQUIRE(target != nullptr);
    CHECK_NOTHROW(target(read_file(entry.path())));
    ++replayed;
  }
  CHECK(replayed > 0);
}

}  // namespace
}  // namespace graphc::testing

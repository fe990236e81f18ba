#include <filesystem>

#include "driver/tuning.h"
#include "frontend/weights.h"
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

TEST_CASE("a sound file gets through the whole of a target, and half of one does not") {
  const std::string released = source_path("tests/cli/version_1/bundle");
  std::string bundle = read_file(released + "/plan.json") + '\0';
  for (const auto& entry : std::filesystem::directory_iterator(released + "/kernels")) {
    if (entry.path().extension() == ".cu") bundle += read_file(entry.path());
  }
  const std::string weights =
      '\2' + encode_weights({Tensor::zeros(DType::f32, {3}), Tensor::zeros(DType::f32, {2, 3})});
  const std::pair<const char*, std::string> files[] = {
      {"served_bundle", bundle},
      {"weights", weights},
      {"mapped_weights", weights},
      {"tuning", to_json(Tuning{{{{"key", "sm_90"}, {"block=128", "a card", 1e-5, 2e-5}}}})}};
  for (const auto& [name, bytes] : files) {
    CAPTURE(name);
    CHECK(fuzzing::find_target(name)(bytes));
    CHECK_FALSE(fuzzing::find_target(name)(bytes.substr(0, bytes.size() / 2)));
  }
}

}  // namespace
}  // namespace graphc::testing

#include "plan/statistics.h"
#include "programs/programs.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

TEST_CASE("a slice counts the bytes that it reads, unless it has a step") {
  const int step = GENERATE(1, 2);
  TestProgram program;
  program.output(-slice(program.input("table", {1000, 16}), 0, 5, 10, step));
  const int64_t rows_read = step == 1 ? 10 : 1000;
  const PlanStatistics statistics = statistics_of(program.planned().plan);
  CHECK(statistics.bytes.value_or(PlanStatistics::Bytes()).fused == (rows_read + 10) * 16 * 4);
}

}  // namespace
}  // namespace graphc::testing

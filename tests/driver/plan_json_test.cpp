#include "plan/plan_json.h"

#include <cmath>
#include <filesystem>

#include "driver/pipeline.h"
#include "plan/json_values.h"
#include "plan/statistics.h"
#include "planner/plan_functions.h"
#include "support/error.h"
#include "testing/catch.h"
#include "testing/locations.h"
#include "testing/pir_writer.h"
#include "viz/draw_plan.h"

namespace graphc::testing {
namespace {

Plan plan_of(const ModelFile& file, const OpFilter& filter = {}) {
  BuildLog log;
  return plan_program(file, {.strategy = {.filter = filter}}, log).built.plan;
}

void check_round_trips(const std::string& folder) {
  int programs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const bool holds_code =
        entry.path().filename() == "c" || entry.path().filename() == "generate_text";
    if (!entry.is_directory() || holds_code) continue;
    INFO(entry.path());
    for (const bool cinn : {false, true}) {
      const std::string text =
          plan_to_json(plan_of(open_model(entry.path()), {.cinn_deny_list = cinn}));
      CHECK((plan_to_json(parse_plan(text)) == text));
    }
    ++programs;
  }
  CHECK(programs > 0);
}

/// With a kernel, a matrix product, a denied op, an unknown op, a branch and a constraint.
std::string varied_plan_text() {
  PirWriter pir;
  const PirWriter::Value x = pir.input("x", {-1, 4});
  const PirWriter::Value product = pir.op("matmul", {x, pir.input("w", {4, 4})});
  const PirWriter::Value chosen = pir.branch(
      pir.input("c", {1}, "bool"), [&] { return pir.op("sin", {product}); },
      [&] {
        return pir.op("mystery", {x}, {{"sizes", std::vector<int64_t>{1, 2}}});
      });
  pir.output(pir.op("add", {chosen, pir.input("y", {-1, 4})}));
  pir.output(pir.integers({3, 5}));
  return plan_to_json(plan_of({"varied.json", pir.text()}, {.denied = {"sin"}}));
}

/// Whatever the reader accepts, the code that uses plans must be able to walk.
bool is_accepted(const std::string& text) {
  try {
    const Plan plan = parse_plan(text);
    check_plan_functions(plan);
    statistics_of(plan);
    draw_plan(plan, {.detail = true, .fold = true});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

TEST_CASE("each sample's plan is valid and survives JSON") {
  check_round_trips(source_path("samples"));
}

TEST_CASE("each corpus program's plan is valid and survives JSON") {
  if (!corpus_folder()) return report_skipped("there is no corpus");
  check_round_trips(*corpus_folder());
}

TEST_CASE("a plan that is cut off anywhere is refused") {
  const std::string text = varied_plan_text();
  REQUIRE(is_accepted(text));
  for (size_t length = 0; length < text.rfind('}'); length += 7) {
    REQUIRE_FALSE(is_accepted(text.substr(0, length)));
  }
}

TEST_CASE("a plan with any number changed is refused or still safe to use") {
  const std::string text = varied_plan_text();
  int refused = 0;
  for (size_t at = text.find_first_of("0123456789"); at != std::string::npos;
       at = text.find_first_of("0123456789", at + 1)) {
    for (const char* number : {"0", "3", "-1", "99", "null", "9223372036854775807"}) {
      if (!is_accepted(std::string(text).replace(at, 1, number))) ++refused;
    }
  }
  CHECK(refused > 500);
}

TEST_CASE("attributes keep their types and their exact values") {
  Attributes attributes;
  attributes.set("flag", true);
  attributes.set("whole", 2.0);
  attributes.set("large", INT64_MAX);
  attributes.set("text", std::string("a\"\\\n\x01 输入"));
  attributes.set("none", std::vector<double>{});
  attributes.set("reals", std::vector<double>{0.1, 5e-324, -INFINITY, 1.7976931348623157e308});
  attributes.set("names", std::vector<std::string>{"", "b"});
  const std::string text =
      write_json([&](JsonWriter& json) { write_attributes(json.key("all"), attributes); });
  const JsonTape document = parse_json(text);
  CHECK(read_attributes(JsonValue(document, 0)["all"]) == attributes);
}

TEST_CASE("the JSON writer gives rows a line each, and only valid UTF-8") {
  CHECK(write_json([](JsonWriter& json) {
          json.field("bad", "caf\xe9");
          json.field("nan", NAN);
          json.key("rows").rows(std::vector{1, 2}, [&](int n) {
            json.field("n", std::vector{n, n});
          });
          json.key("none").rows(std::vector<int>{}, [](int) {});
        }) == R"({
  "bad": "caf\u005cxe9",
  "nan": null,
  "rows": [
    {"n": [1, 1]},
    {"n": [2, 2]}
  ],
  "none": []
}
)");
}

}  // namespace
}  // namespace graphc::testing

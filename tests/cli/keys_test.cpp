// Scenarios in which other compilers reused a wrong kernel, or missed a right one.
#include <cmath>
#include <filesystem>

#include "cli/workspace.h"
#include "support/file.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Value = PirWriter::Value;

/// With `a = x*y` and `b = z*w`: `(a-b)*a` or `(a-b)*b`.
PirWriter difference_times(bool first) {
  PirWriter pir;
  const Value a = pir.op("multiply", {pir.input("x", {64}), pir.input("y", {64})});
  const Value b = pir.op("multiply", {pir.input("z", {64}), pir.input("w", {64})});
  pir.output(pir.op("multiply", {pir.op("subtract", {a, b}), first ? a : b}));
  return pir;
}

PirWriter scaled_by(double factor) {
  PirWriter pir;
  pir.output(pir.scale(pir.input("x", {64}), factor));
  return pir;
}

PirWriter softmax_of(const std::vector<int64_t>& dims) {
  PirWriter pir;
  pir.output(pir.op("softmax", {pir.input("x", dims)}, {{"axis", int64_t{-1}}}));
  return pir;
}

/// `exp(x) - tanh(y)`, with the two independent ops in either order.
PirWriter exp_minus_tanh(int first_id, bool exp_first, const PirWriter::NamedAttributes& extra) {
  PirWriter pir(first_id);
  const Value x = pir.input("x", {-1, 32});
  const Value y = pir.input("y", {1, 32});
  const Value early = exp_first ? pir.op("exp", {x}, extra) : pir.op("tanh", {y}, extra);
  const Value late = exp_first ? pir.op("tanh", {y}, extra) : pir.op("exp", {x}, extra);
  pir.output(pir.op("subtract", {exp_first ? early : late, exp_first ? late : early}));
  return pir;
}

TEST_CASE("equal ops with other wiring get other keys and their own numbers") {
  const Workspace space;
  CHECK(space.keys(difference_times(true)) != space.keys(difference_times(false)));
  for (const bool first : {true, false}) {  // The second meets its near twin in the cache.
    const std::string model = space.save(difference_times(first));
    CHECK(all_close(space.numbers(model), space.numbers(model, {"--device", "reference"})));
  }
}

TEST_CASE("which input an operand is belongs to the key") {
  const auto program = [](bool first) {
    PirWriter pir;
    const Value x = pir.input("x", {64});
    const Value y = pir.input("y", {64});
    pir.output(pir.op("multiply", {pir.op("subtract", {x, y}), first ? x : y}));
    return pir;
  };
  const Workspace space;
  CHECK(space.keys(program(true)) != space.keys(program(false)));
}

TEST_CASE("which values a group exports belongs to the key") {
  const auto program = [](bool first) {
    PirWriter pir;
    const Value a = pir.op("exp", {pir.input("x", {64})});
    const Value b = pir.op("tanh", {a});
    pir.output(pir.op("sin", {b}));
    pir.output(first ? a : b);
    return pir;
  };
  const Workspace space;
  CHECK(space.keys(program(true)) != space.keys(program(false)));
}

TEST_CASE("two uses of one kernel keep their own operands, cold and warm") {
  PirWriter pir;
  pir.output(pir.op("subtract", {pir.op("exp", {pir.input("a", {64})}), pir.input("b", {64})}));
  pir.output(pir.op("subtract", {pir.op("exp", {pir.input("c", {64})}), pir.input("d", {64})}));
  const Workspace space;
  const std::string model = space.save(pir);
  const std::vector<double> expected = space.numbers(model, {"--device", "reference"});

  CHECK(all_close(space.numbers(model), expected));
  CHECK(all_close(space.numbers(model, {"--require-cached"}), expected));
  const JsonDocument report = space.report({"compile", model});
  CHECK(report["launches"].integer() == 2);
  CHECK(report["unique_groups"].integer() == 1);
}

TEST_CASE("every bit of a constant belongs to the key") {
  const Workspace space;
  CHECK(space.keys(scaled_by(0.1F)) != space.keys(scaled_by(std::nextafter(0.1F, 1.0F))));

  const auto with_constant = [](const char* op, double value) {
    PirWriter pir;
    pir.output(pir.op(op, {pir.input("x", {64}), pir.full(value)}));
    return pir;
  };
  CHECK(space.keys(with_constant("multiply", 0.0)) != space.keys(with_constant("multiply", -0.0)));
  CHECK(space.keys(scaled_by(0.0)) != space.keys(scaled_by(-0.0)));

  const auto plus_integer = [](int64_t value) {
    PirWriter pir;
    pir.output(pir.op("add", {pir.input("x", {64}, "int64"), pir.integers({value})}));
    return pir;
  };
  constexpr int64_t last_exact_double = int64_t{1} << 53;
  CHECK(space.keys(plus_integer(last_exact_double)) !=
        space.keys(plus_integer(last_exact_double + 1)));
}

TEST_CASE("a constant from outside the group is not taken from a near twin") {
  const Workspace space;
  const auto numbers_with = [&](double value, const Words& flags) {
    PirWriter pir;
    pir.output(pir.op("multiply", {pir.input("x", {64}), pir.full(value, {64})}));
    return space.numbers(space.save(pir), Words{"--deny-ops", "full"} + flags);
  };
  const double next = std::nextafter(0.1F, 1.0F);
  const std::vector<double> first = numbers_with(0.1F, {});
  const std::vector<double> second = numbers_with(next, {});
  CHECK(first != second);
  CHECK(second == numbers_with(next, {"--no-cache"}));
}

TEST_CASE("the architecture, fast math and the block size each make a miss") {
  const Workspace space;
  const Words compile = {"compile", space.save(scaled_by(3))};
  std::set<std::string> keys;
  std::set<std::string> entries;
  for (const Words& flags :
       {Words{}, Words{"--arch", "sm_80"}, Words{"--fast-math"},
        Words{"--strategy", space.write("small.json", R"({"block_size": 64})")}}) {
    const JsonDocument report = space.report(compile + flags);
    CHECK(report["cache"]["misses"].integer() == 1);
    keys.emplace(report["kernels"].at(0)["key"].text());
    entries.emplace(report["kernels"].at(0)["entry"].text());
  }
  CHECK(keys.size() == 1);
  CHECK(entries.size() == 4);
}

TEST_CASE("keys do not move with ids, op order, call stacks, key order, folder, locale or -j") {
  const Workspace space;
  const std::string model = space.save(exp_minus_tanh(1, true, {}));
  const std::string expected = space.output({"keys", model});
  REQUIRE_THAT(expected, contains("tanh"));
  const auto keys_of = [&](const std::string& text) {
    return space.output({"keys", space.write("other.json", text)});
  };

  CHECK(keys_of(exp_minus_tanh(700, true, {}).text()) == expected);
  CHECK(keys_of(exp_minus_tanh(1, false, {}).text()) == expected);
  const std::vector<std::string> stack = {"File \"net.py\", line 7"};
  CHECK(keys_of(
            exp_minus_tanh(1, true, {{"op_callstack", stack}, {"struct_name", "/Net/"}}).text()) ==
        expected);
  CHECK(keys_of(replaced(read_file(space.path(model)), R"({"#":"1.exp","A":[])",
                         R"({"A":[],"#":"1.exp")")) == expected);
  CHECK(space.output({"keys", space.path(model)}, {.folder = "/"}) == expected);
  CHECK(space.output({"keys", model}, {.environment = {{"LC_ALL", "de_DE.UTF-8"}}}) == expected);
  CHECK(space.output({"keys", model, "-j", "7"}) == expected);
}

TEST_CASE("one entry serves every size of a dynamic softmax, under any names") {
  const Workspace space;
  const std::string model = space.save(softmax_of({-1, -1}));
  CHECK(space.report({"compile", model})["compiled"].integer() == 1);
  for (const char* shape : {"x=3,5", "x=2,1500"}) {
    CHECK(all_close(space.numbers(model, {"--shape", shape, "--require-cached"}),
                    space.numbers(model, {"--shape", shape, "--device", "reference"})));
  }
  const JsonDocument renamed = space.report({"compile", model, "--shape", "x=S7,S3"});
  CHECK(renamed["cache"]["hits"].integer() == 1);
  CHECK(renamed["compiled"].integer() == 0);
  CHECK(space.keys(softmax_of({-1, -1}), {"--shape", "x=N,N"}) != space.keys(softmax_of({-1, -1})));
}

TEST_CASE("keys lists each unique group once, with its uses, and compiles nothing") {
  const Workspace space;
  const JsonDocument listing =
      space.report({"keys", sample("llama")}, {.environment = {{"GRAPHC_NVRTC", "/absent"}}});
  int64_t launches = 0;
  for (const JsonValue row : listing["keys"]) launches += row["uses"].integer();
  constexpr int layers = 8;
  CHECK(length_of(listing["keys"]) <= 11);
  CHECK(launches >= layers);
  CHECK(launches <= 10 * layers);
  CHECK_FALSE(std::filesystem::exists(space.path("cache")));
}

}  // namespace
}  // namespace graphc::testing

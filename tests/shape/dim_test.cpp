#include <random>

#include "shape/constraint.h"
#include "shape/terms.h"
#include "support/error.h"
#include "testing/catch.h"

using namespace graphc;

namespace {

std::string simplified(const char* text) { return to_string(parse_dim(text)); }

/// An expression and the value that plain integer arithmetic gives it.
struct Sample {
  Dim dim;
  int64_t value;
};

Sample random_expression(std::mt19937& random, const std::vector<Sample>& leaves, int depth) {
  if (depth == 0) return leaves[random() % leaves.size()];
  const Sample a = random_expression(random, leaves, depth - 1);
  const Sample b = random_expression(random, leaves, static_cast<int>(random() % depth));
  // Divisors are positive constants or sizes, as they are in shapes and kernels.
  const Sample& divisor = leaves[random() % 7];
  switch (random() % 8) {
    case 0: return {a.dim - b.dim, a.value - b.value};
    case 1: return {a.dim * divisor.dim + b.dim, a.value * divisor.value + b.value};
    case 2: return {floor_div(a.dim, divisor.dim), floor_quotient(a.value, divisor.value)};
    case 3: return {mod(a.dim, divisor.dim), floor_modulus(a.value, divisor.value)};
    case 4: return {min(a.dim, b.dim), std::min(a.value, b.value)};
    case 5: return {max(a.dim, b.dim), std::max(a.value, b.value)};
    case 6: return {a.dim * divisor.dim, a.value * divisor.value};
    default: return {rejoin_divisions(a.dim + b.dim), a.value + b.value};
  }
}

}  // namespace

TEST_CASE("equal polynomials have one form") {
  CHECK(simplified("(S0 + 1) * (S0 - 1)") == "S0*S0 - 1");
  CHECK(simplified("S1 * 4 * S0 - S0 * S1") == "3*S0*S1");
  CHECK(simplified("floordiv(S0*S1*120, 24*S0)") == "5*S1");
  CHECK(simplified("floordiv((S0 + 1) * (S1 + 2), S1 + 2)") == "S0 + 1");
}

TEST_CASE("strided convolutions keep a short size") {
  CHECK(simplified("floordiv(floordiv(S0 - 1, 2) + 1 - 1, 2) + 1") == "floordiv(S0 + 3, 4)");
}

TEST_CASE("bounds decide min and max") {
  CHECK(simplified("max(S0, 0)") == "S0");
  CHECK(simplified("max(V0, 0)") == "max(0, V0)");
  CHECK(simplified("min(floordiv(S0, 2), S0)") == "floordiv(S0, 2)");
  CHECK(simplified("max(min(S0, 10), S0)") == "S0");
}

TEST_CASE("division rounds down, as in Paddle") {
  CHECK(floor_div(-4, 6) == -1);
  CHECK(mod(-4, 6) == 2);
  CHECK(mod(4, -6) == -2);
  CHECK(floor_div(-3, 2) == -2);
}

TEST_CASE("index ranges cancel a reshape") {
  const Dim width = parse_dim("4*S1");
  const Dim row = Dim::index(0, parse_dim("S0"));
  const Dim column = Dim::index(1, parse_dim("S1")) * 4 + Dim::index(2, 4);
  CHECK(floor_div(row * width + column, width) == row);
  CHECK(mod(row * width + column, width) == column);

  const Dim flat = Dim::index(3, 6000);
  CHECK(rejoin_divisions(floor_div(flat, 600) * 600 + mod(floor_div(flat, 20), 30) * 20 +
                         mod(flat, 20)) == flat);
}

TEST_CASE("simplification never changes a value") {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    Bindings bindings;
    std::vector<Sample> leaves = {{2, 2}, {3, 3}, {4, 4}, {8, 8}, {12, 12}};
    const auto add_leaf = [&](const Dim& dim, int64_t value) {
      bindings.bind(*dim.as_symbol(), value);
      leaves.push_back({dim, value});
    };
    const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
    add_leaf(parse_dim("S0"), 1 + below(9));
    add_leaf(parse_dim("S1"), 1 + below(9));
    add_leaf(parse_dim("V0"), below(21) - 10);
    add_leaf(Dim::index(0, 4), below(4));
    add_leaf(Dim::index(1, 24), below(24));
    add_leaf(Dim::index(2, leaves[5].dim), below(leaves[5].value));
    add_leaf(Dim::index(3, leaves[5].dim * leaves[6].dim),
             below(leaves[5].value * leaves[6].value));

    const Sample sample = random_expression(random, leaves, 4);
    if (bindings.evaluate(sample.dim) != sample.value) FAIL(round << ": " << to_string(sample.dim));
    if (sample.value < 0) REQUIRE_FALSE(provably_at_least(sample.dim, 0));
  }
}

TEST_CASE("bad text and overflow are input errors") {
  CHECK_THROWS_AS(parse_dim("S0 +"), InputError);
  CHECK_THROWS_AS(parse_dim(std::string(500, '(')), InputError);
  CHECK_THROWS_AS(Dim(INT64_MAX) * 2, InputError);
  CHECK(parse_dim(to_string(Dim(INT64_MIN))) == INT64_MIN);
}

TEST_CASE("a broadcast constraint defines the larger size") {
  const Symbol result{Symbol::Kind::size, 2};
  const auto broadcast = [&](int64_t a, int64_t b) -> int64_t {
    Bindings bindings;
    const bool holds = satisfy({Constraint::Kind::broadcast, a, b, result}, bindings);
    return holds ? bindings.evaluate(Dim::of(result)) : -1;
  };
  CHECK(broadcast(1, 5) == 5);
  CHECK(broadcast(5, 1) == 5);
  CHECK(broadcast(1, 0) == 0);
  CHECK(broadcast(3, 5) == -1);
}

#include "programs/programs.h"
#include "support/error.h"
#include "testing/catch.h"

using namespace graphc;
using namespace graphc::testing;

TEST_CASE("shape arithmetic is followed without a kernel") {
  TestProgram program;
  Builder& builder = program.builder();
  const Dim rows = builder.new_symbol();
  const Value x = program.input("x", {rows, 6});
  const Value shape = size_vector(builder, x.shape());
  const Value doubled = slice(shape, 0, 0, 1) * 2;
  const Value halved = floor_divide(slice(shape, 0, 1, 1), 2);
  const Shape target = builder.contents(concat({doubled, halved}, 0));
  CHECK(to_string(target) == "[2*S0, 3]");

  program.output(reshape(x, target));
  CHECK(program.planned().plan.steps.empty());
}

TEST_CASE("a counter and its successor share one read") {
  TestProgram program;
  const Value counter = program.input("i", {}, DType::i64);
  const Dim start = program.builder().contents(counter)[0];
  CHECK(program.builder().contents(counter + 1)[0] == start + 1);
}

TEST_CASE("rolling back forgets nodes, symbols and constraints") {
  TestProgram program;
  Builder& builder = program.builder();
  const Value x = program.input("x", {builder.new_symbol()});
  const Value y = program.input("y", {builder.new_symbol()});
  const std::string before = to_text(builder.graph());
  const Builder::Checkpoint checkpoint = builder.checkpoint();
  const Dim first = (x + y).dim(0);
  builder.roll_back(checkpoint);
  CHECK(to_text(builder.graph()) == before);
  CHECK((x + y).dim(0) == first);
  CHECK_THAT(to_text(builder.graph()), contains("S2 = broadcast(S0, S1)"));
}

TEST_CASE("simplification keeps rounding and the sign of zero") {
  TestProgram program;
  const Value x = program.input("x", {4});
  CHECK(x * 1.0 == x);
  CHECK(x + 0.0 != x);
  CHECK(cast(cast(x, DType::f64), DType::f32) == x);
  CHECK(cast(cast(x, DType::f16), DType::f32) != x);
}

TEST_CASE("shapes that cannot fit are input errors") {
  TestProgram program;
  const Value x = program.input("x", {2, 3});
  CHECK_THROWS_AS(x + program.input("y", {4}), InputError);
  CHECK_THROWS_AS(reshape(x, {5}), InputError);
  CHECK_THROWS_AS(slice(x, 1, 2, 2), InputError);
  CHECK_THROWS_AS(matmul(x, x), InputError);
}

TEST_CASE("a key reads back as itself, and names compound dims afresh") {
  TestProgram program;
  const Dim height = floor_div(program.builder().new_symbol(), 2) + 1;
  const Dim width = program.builder().new_symbol();
  const Value x = program.input("x", {height, width});
  program.output(softmax_of(reshape(transpose(x * 0.1, {1, 0}), {height * width})));

  const Plan plan = program.planned().plan;
  const Key key = key_of(plan.groups.at(0));
  CHECK_THAT(key.text, contains("%0 = input : float32[S0, S1]\n"));
  CHECK_THAT(key.text, contains("float32[S0*S1]"));
  CHECK(plan.steps.back().symbols == std::vector{height, width});
  CHECK(parse_key(key.text).digest == key.digest);
  CHECK(make_key(key.function).key.text == key.text);
}

TEST_CASE("a damaged key is refused with its line") {
  CHECK_THROWS_WITH(parse_key("%0 = input : float32[4]\n%1 = exp %2 : float32[4]\nreturn %1"),
                    contains("line 2"));
  CHECK_THROWS_WITH(parse_key("%0 = input : float32[4]\n%1 = exp %0 : float32[5]\nreturn %1"),
                    contains("shape differs"));
  CHECK_THROWS_AS(parse_key("%0 = input : float32[S0 - 1]\nreturn %0"), InputError);
}

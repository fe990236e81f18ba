#include <cmath>

#include "check/reference/evaluate.h"
#include "check/verify/compare.h"
#include "programs/programs.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Values = std::vector<double>;

/// Lines such as "neg %0 : float32[2]", numbered in order. The last is returned.
Function function_of(const std::vector<std::string>& lines) {
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i)
    text += "%" + std::to_string(i) + " = " + lines[i] + "\n";
  return parse_function(text + "return %" + std::to_string(lines.size() - 1) + "\n");
}

BoundedTensor bounded(const std::vector<std::string>& lines, const std::vector<Values>& data) {
  const Function function = function_of(lines);
  std::vector<Tensor> tensors;
  for (const NodeId id : function.inputs) {
    const Node& node = function.nodes[id];
    tensors.push_back(tensor_of(node.dtype, Bindings().evaluate(node.shape), data[tensors.size()]));
  }
  std::vector<const Tensor*> inputs;
  for (const Tensor& tensor : tensors) inputs.push_back(&tensor);
  BoundedTensor result = evaluate_with_bounds(function, {}, inputs, {})[0];
  CHECK(evaluate_function(function, {}, inputs)[0] == result.value);
  return result;
}

Values evaluate(const std::vector<std::string>& lines, const std::vector<Values>& data = {}) {
  return values_of(bounded(lines, data).value);
}

Values of_pair(const std::string& prim, const std::string& dtype, const Values& a,
               const Values& b) {
  const std::string type = " : " + dtype + "[" + std::to_string(a.size()) + "]";
  return evaluate({"input" + type, "input" + type, prim + " %0 %1" + type}, {a, b});
}

Values of_matrix(const std::string& line) {
  return evaluate({"input : float32[2, 3]", line}, {{1, 2, 3, 4, 5, 6}});
}

}  // namespace

TEST_CASE("integers wrap, divide towards zero and never trap") {
  CHECK(of_pair("add", "int8", {127, -128}, {1, -1}) == Values{-128, 127});
  CHECK(of_pair("div", "int32", {-7, 7, -0x1p31}, {2, 0, -1}) == Values{-3, 0, -0x1p31});
  CHECK(of_pair("div", "int64", {-0x1p63}, {-1}) == Values{-0x1p63});
  CHECK(of_pair("rem", "int64", {-7, 7, 7}, {2, -2, 0}) == Values{-1, 1, 0});
  CHECK(of_pair("shl", "uint8", {129, 1, 1}, {1, 7, 8}) == Values{2, 128, 0});
  CHECK(of_pair("shr", "int16", {-8, -8, 8}, {1, 16, -1}) == Values{-4, -1, 0});
}

TEST_CASE("float32 results round as float32 arithmetic does") {
  // In double the product is 6.99999988, whose floor is 6.
  CHECK(evaluate({"input : float32[]", "constant 10 : float32[]", "mul %0 %1 : float32[]",
                  "floor %2 : float32[]"},
                 {{0.7}}) == Values{7});
  CHECK(of_pair("mul", "float32", {1e30}, {1e30}) == Values{INFINITY});
  CHECK(evaluate({"input : float32[3]", "round %0 : float32[3]"}, {{0.5, 1.5, -2.5}}) ==
        Values{0, 2, -2});
  CHECK(evaluate({"input : float32[3]", "cast %0 : float16[3]"}, {{2049, 65519, 65520}}) ==
        Values{2048, 65504, INFINITY});
}

TEST_CASE("sums are taken more precisely than their dtype allows") {
  CHECK(evaluate({"input : float64[3]", "reduce_sum %0 axes=[0] : float64[1]"},
                 {{1e17, 1, -1e17}}) == Values{1});
  CHECK(evaluate({"input : float32[3]", "reduce_sum %0 axes=[0] : float32[1]"}, {{1e8, 1, -1e8}}) ==
        Values{1});
}

TEST_CASE("a maximum keeps NaN wherever it stands") {
  for (const Values& row : {Values{NAN, 1, 2}, Values{1, NAN, 2}, Values{1, 2, NAN}}) {
    CHECK(std::isnan(
        evaluate({"input : float32[3]", "reduce_max %0 axes=[0] : float32[1]"}, {row})[0]));
  }
}

TEST_CASE("reductions over nothing give their identities") {
  const auto over_nothing = [](const std::string& prim, const std::string& dtype) {
    return evaluate({"input : " + dtype + "[0, 2]", prim + " %0 axes=[0] : " + dtype + "[1, 2]"},
                    {{}})[1];
  };
  CHECK(over_nothing("reduce_sum", "float32") == 0);
  CHECK(over_nothing("reduce_prod", "int32") == 1);
  CHECK(over_nothing("reduce_max", "float32") == -INFINITY);
  CHECK(over_nothing("reduce_max", "int8") == -128);
  CHECK(over_nothing("reduce_min", "uint8") == 255);
  CHECK(over_nothing("reduce_min", "bool") == 1);
}

TEST_CASE("movement, reductions and scans follow their axes") {
  CHECK(of_matrix("transpose %0 axes=[1, 0] : float32[3, 2]") == Values{1, 4, 2, 5, 3, 6});
  CHECK(of_matrix("slice %0 starts=[0, 2] steps=[1, -2] : float32[2, 2]") == Values{3, 1, 6, 4});
  CHECK(of_matrix("concat %0 %0 axes=[1] : float32[2, 6]") ==
        Values{1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6});
  CHECK(of_matrix("window %0 axis_stride_dilation=[1, 1, 1] : float32[2, 2, 2]") ==
        Values{1, 2, 2, 3, 4, 5, 5, 6});
  CHECK(of_matrix("reduce_prod %0 axes=[0] : float32[1, 3]") == Values{4, 10, 18});
  CHECK(of_matrix("scan_sum %0 axes=[0] : float32[2, 3]") == Values{1, 2, 3, 5, 7, 9});
  CHECK(evaluate({"constant 9 : int32[5]", "input : int32[2]",
                  "insert %0 %1 starts=[1] steps=[2] : int32[5]"},
                 {{1, 2}}) == Values{9, 1, 9, 2, 9});
  CHECK(evaluate({"iota axes=[0] : int64[2, 2]", "reshape %0 : int64[4]"}) == Values{0, 0, 1, 1});
}

TEST_CASE("a gather clamps its indices") {
  CHECK(evaluate({"input : float32[2, 3]", "input : int64[2, 2]",
                  "gather %0 %1 axes=[0, -1] : float32[2, 2]"},
                 {{1, 2, 3, 4, 5, 6}, {1, 99, -1, 2}}) == Values{2, 3, 4, 6});
}

TEST_CASE("sizes that do not fit a function are refused") {
  const Function function =
      function_of({"input : float32[S0]", "slice %0 starts=[1] steps=[1] : float32[3]"});
  Bindings sizes;
  sizes.bind({Symbol::Kind::size, 0}, 3);
  const Tensor input = floats({1, 2, 3});
  CHECK_THROWS_WITH(evaluate_function(function, sizes, {&input}),
                    "a slice cannot give the shape [3] from [3]");
}

TEST_CASE("correctly rounded arithmetic has no tolerance") {
  const BoundedTensor sum = bounded({"input : float32[2]", "add %0 %0 : float32[2]"}, {{0.1, 0.3}});
  CHECK(find_mismatch(floats({0.2, 0.6}), sum).empty());
  CHECK_THAT(find_mismatch(floats({0.2, std::nextafter(0.6F, 1.0F)}), sum),
             contains("1 of 2 elements are wrong; the worst, at [1], is 0.6000001"));
}

TEST_CASE("the tolerance of a long sum allows any order but no missing term") {
  Values terms;
  float in_order = 0;
  for (int i = 0; i < 8192; ++i) {
    terms.push_back(static_cast<float>(1 + std::sin(i) / 2));
    in_order += static_cast<float>(terms.back());
  }
  const BoundedTensor sum =
      bounded({"input : float32[8192]", "reduce_sum %0 axes=[0] : float32[1]"}, {terms});
  REQUIRE(in_order != sum.value.real_at(0));
  CHECK(find_mismatch(floats({in_order}), sum).empty());
  CHECK_FALSE(find_mismatch(floats({in_order - 0.5}), sum).empty());
}

TEST_CASE("the tolerance follows each element's conditioning") {
  const Values radii =
      values_of(bounded({"input : float32[3]", "exp %0 : float32[3]", "constant 1 : float32[3]",
                         "sub %1 %2 : float32[3]", "div %2 %3 : float32[3]"},
                        {{1, 1e-3, 1e-7}})
                    .radius);
  CHECK(radii[0] < 2e-6);
  CHECK((radii[1] > 0.05 && radii[1] < 2));
  CHECK(radii[2] == INFINITY);
}

TEST_CASE("only a result at a jump may fall either way") {
  const BoundedTensor floors = bounded(
      {"input : float32[2]", "exp %0 : float32[2]", "floor %1 : float32[2]"}, {{std::log(3.0), 1}});
  CHECK(find_mismatch(floats({2, 2}), floors).empty());
  CHECK(find_mismatch(floats({3, 2}), floors).empty());
  CHECK_FALSE(find_mismatch(floats({3, 3}), floors).empty());
  CHECK_FALSE(find_mismatch(floats({NAN, 2}), floors).empty());
  CHECK(evidence_of(floors).telling == 1);
}

}  // namespace graphc::testing

// What lower_program makes of a program's structure. The parity suite checks the ops' numbers.

#include <algorithm>

#include "ops/op_table.h"
#include "program_maker.h"
#include "support/error.h"
#include "testing/catch.h"

namespace graphc {
namespace {

using testing::ProgramMaker;
using Values = ProgramMaker::Values;

const auto rows = ProgramMaker::type({-1, 8});
const auto flag = ProgramMaker::type({}, DType::boolean);

const Node& output(const Graph& graph, size_t index = 0) {
  return graph.nodes[graph.outputs[index].node];
}

std::string output_shape(const Graph& graph, size_t index = 0) {
  return to_string(output(graph, index).shape);
}

const Node& operand(const Graph& graph, const Node& node, size_t index = 0) {
  return graph.nodes[node.operands[index]];
}

/// The step whose result is the first output.
const Call& last_call(const Graph& graph) {
  REQUIRE(output(graph).prim == Prim::result);
  return graph.call_of(output(graph).operands[0]);
}

std::string error_of(const ProgramMaker& maker, const LoweringOptions& options = {}) {
  try {
    maker.lower(options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

ValueId stacked(ProgramMaker& maker, ValueId a, ValueId b) {
  const ValueId pair =
      maker.op("builtin.combine", {a, b}, {ValueType::Kind::tuple, {}, {}, {rows, rows}});
  return maker.op("concat", {pair, no_value}, rows, {{"axis", int64_t{0}}});
}

TEST_CASE("a row serves the op and its in-place form") {
  const OpTable table = make_op_table();
  REQUIRE(table.find("add") != nullptr);
  CHECK(table.find("add_") == table.find("add"));
  CHECK(table.find("add__") == nullptr);
  CHECK(table.find("matmul")->op_class == OpClass::library);
}

TEST_CASE("shape overrides fix dims and make them equal") {
  ProgramMaker maker;
  maker.output(maker.input("x", ProgramMaker::type({-1, -1, 3})));
  maker.output(maker.input("y", ProgramMaker::type({-1, -1})));

  CHECK(output_shape(maker.lower().graph, 1) == "[S2, S3]");
  const Graph graph = maker.lower({{{"x", {"7", "N", "C"}}, {"y", {"C", "N"}}}}).graph;
  CHECK(output_shape(graph, 0) == "[7, S0, 3]");
  CHECK(output_shape(graph, 1) == "[3, S0]");

  CHECK(error_of(maker, {{{"z", {"1"}}}}) ==
        "--shape z=1: the program has no such input; its inputs are x, y");
  CHECK(error_of(maker, {{{"y", {"1"}}}}) ==
        "--shape y=1: it gives 1 dim, but the input has shape [-1, -1]");
  CHECK(error_of(maker, {{{"y", {"?", "2x"}}}}) ==
        "--shape y=?,2x: '2x' is neither a size nor a name");
  CHECK(error_of(maker, {{{"x", {"1", "1", "4"}}}}) ==
        "--shape x=1,1,4: dim 2 cannot be 4: it is 3, and the input has shape [-1, -1, 3]");
}

TEST_CASE("input dims that an op requires to be equal become one symbol") {
  ProgramMaker maker;
  const ValueId a = maker.input("a", ProgramMaker::type({-1, -1}));
  const ValueId b = maker.input("b", ProgramMaker::type({-1, -1}));
  const ValueId weight = maker.parameter("w", ProgramMaker::type({5, 2}));
  maker.output(maker.op("matmul", {maker.op("matmul", {a, b}), weight}));
  const Graph graph = maker.lower().graph;
  CHECK(to_string(graph.nodes[graph.inputs[0].node].shape) == "[S0, S1]");
  CHECK(to_string(graph.nodes[graph.inputs[1].node].shape) == "[S1, 5]");
}

TEST_CASE("shapes that disagree name the op, its layer and both shapes") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", ProgramMaker::type({4, 8}));
  maker.output(maker.op("relu", {x}, ProgramMaker::type({4, 9})));
  CHECK(error_of(maker) ==
        "op 'relu' (number 0) in layer /Net/: shapes that disagree: the file declares [4, 9], but "
        "the operands give [4, 8]");

  maker.program.types.back().exact = false;
  CHECK(output_shape(maker.lower().graph) == "[4, 8]");
}

TEST_CASE("an error inside a block names the innermost op") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  const OpBlock broken = maker.block({}, [&](auto) { return Values{maker.op("add", {x})}; });
  const OpBlock plain = maker.block({}, [&](auto) { return Values{x}; });
  maker.output(maker.ops("if", {maker.input("c", flag)}, {rows}, {}, {broken, plain})[0]);
  CHECK(error_of(maker) == "op 'add' (number 0) in layer /Net/: operand 1 is missing");
}

TEST_CASE("the exporter's scaling by 1 costs nothing, but any other turns -0 into 0") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", ProgramMaker::type({-1, 8}, DType::f16));
  maker.output(maker.op("scale", {x, maker.full(1, ProgramMaker::type({1}))}));
  CHECK(output(maker.lower().graph).prim != Prim::input);
  maker.program.format = ProgramFormat::program_desc;
  CHECK(output(maker.lower().graph).prim == Prim::input);
}

TEST_CASE("an op's bytes are its tensors', without its attributes") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  maker.output(
      maker.op("scale", {maker.op("multiply", {x, x}), maker.full(2, ProgramMaker::type({1}))}));
  const Graph graph = maker.lower().graph;
  for (const OpRecord& op : graph.ops) {
    if (op.name != "full") CHECK(to_string(op.bytes) == "64*S0");
  }
}

TEST_CASE("a write in place shows through every alias, and updates a parameter") {
  ProgramMaker maker;
  const ValueId weight = maker.parameter("w", rows);
  const ValueId tuple =
      maker.op("builtin.combine", {weight}, {ValueType::Kind::tuple, {}, {}, {rows}});
  maker.output(maker.op("sin", {weight}));
  maker.op("tanh_", {maker.op("exp_", {weight})});
  maker.output(maker.op("builtin.split", {tuple}, rows));

  const Graph graph = maker.lower().graph;
  CHECK(operand(graph, output(graph, 0)).prim == Prim::input);
  CHECK(output(graph, 1).prim == Prim::tanh);
  REQUIRE(graph.updates.size() == 1);
  CHECK(graph.updates[0].node == graph.outputs[1].node);
}

TEST_CASE("batch norm for inference is one fma and updates nothing, denied or not") {
  ProgramMaker maker;
  const ValueType channels = ProgramMaker::type({8});
  Values operands = {maker.input("x", rows)};
  for (const char* name : {"mean", "variance", "scale", "bias"}) {
    operands.push_back(maker.parameter(name, channels));
  }
  maker.output(
      maker.ops("batch_norm_", operands, {rows, channels, channels}, {{"is_test", true}})[0]);

  const Graph graph = maker.lower().graph;
  CHECK(output(graph).prim == Prim::fma);
  CHECK(operand(graph, output(graph)).prim == Prim::input);
  CHECK(graph.updates.empty());
  CHECK(maker.lower_without({"batch_norm_"}).updates.empty());
}

TEST_CASE("a denied op keeps its primitives and its symbolic shape") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  maker.output(maker.op("add", {x, maker.input("y", rows)}));
  const Graph graph = maker.lower_without({"add"});

  const Call& call = last_call(graph);
  CHECK(call.reason == "denied");
  REQUIRE(call.blocks.size() == 1);
  CHECK(graph.nodes[graph.blocks[call.blocks[0]].yields[0]].prim == Prim::add);
  CHECK(output_shape(graph) == output_shape(maker.lower().graph));
  CHECK(graph.binders.empty());
}

TEST_CASE("a denied constant that is only an attribute is needed by nothing") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  const ValueId axis = maker.op("full_int_array", {}, ProgramMaker::type({1}, DType::i64),
                                {{"value", std::vector<int64_t>{1}}});
  maker.output(maker.op("sum", {x, axis}, ProgramMaker::type({-1})));
  const Graph graph = maker.lower_without({"full_int_array", "sum"});
  CHECK(operand(graph, output(graph)).operands == std::vector{graph.inputs[0].node});
}

TEST_CASE("a denied library op stays a library op") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", ProgramMaker::type({8, 8}));
  maker.output(maker.op("matmul", {x, x}));
  CHECK(output(maker.lower_without({"matmul"})).prim == Prim::matmul);
}

TEST_CASE("ops that cannot be lowered are left out with a reason") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  std::string detail;
  SECTION("unknown") {
    maker.output(maker.op("custom_op.blur", {x}));
    detail = "graphc does not know this op";
  }
  SECTION("refused by the reader") {
    maker.output(maker.op("relu", {x}));
    detail = maker.program.body.ops[0].refusal = "an odd attribute";
  }
  SECTION("an axis that is data") {
    maker.output(maker.op("sum", {x, maker.input("axis", ProgramMaker::type({1}, DType::i64))}));
    detail = "'axis' is known only at run time";
  }
  SECTION("complex numbers") {
    maker.output(maker.op("cast", {x}, ProgramMaker::type({-1, 8}, DType::opaque)));
    detail = "it works on a type that graphc cannot compute with";
  }
  const Graph graph = maker.lower().graph;
  CHECK(last_call(graph).reason == "unsupported");
  CHECK(last_call(graph).detail == detail);
  CHECK_FALSE(last_call(graph).has_effects);
  CHECK(output_shape(graph) == "[S1, 8]");
}

TEST_CASE("an unknown op whose results nobody uses is kept for its effects") {
  ProgramMaker maker;
  maker.op("custom_op.log", {maker.input("x", rows)});
  const Graph graph = maker.lower().graph;
  REQUIRE(graph.calls.size() == 1);
  CHECK(graph.calls[0].has_effects);
}

TEST_CASE("a branch keeps the dims that its arms agree on, and yields what they write") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  const ValueId buffer = maker.op("exp", {x});
  const OpBlock first = maker.block({}, [&](auto) {
    maker.op("tanh_", {buffer});
    return Values{x, stacked(maker, x, x)};
  });
  const OpBlock second = maker.block({}, [&](auto) { return Values{buffer, x}; });
  for (const ValueId result :
       maker.ops("if", {maker.input("c", flag)}, {rows, rows}, {}, {first, second})) {
    maker.output(result);
  }
  maker.output(buffer);

  const Graph graph = maker.lower().graph;
  CHECK(output_shape(graph, 0) == "[S0, 8]");
  CHECK(output_shape(graph, 1) == "[S1, 8]");
  CHECK(output(graph, 2).prim == Prim::result);
  const std::vector<BlockId>& arms = last_call(graph).blocks;
  CHECK(graph.nodes[graph.blocks[arms[0]].yields[2]].prim == Prim::tanh);
  CHECK(graph.nodes[graph.blocks[arms[1]].yields[0]].prim == Prim::exp);
  CHECK(graph.nodes[graph.blocks[arms[1]].yields[2]].prim == Prim::exp);
}

TEST_CASE("a loop keeps steady dims, frees those that grow, and mends placeholders") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  const ValueId goes_on = maker.input("c", flag);
  const ValueId placeholder = maker.full(0, ProgramMaker::type({}));
  maker.program.types[placeholder] = rows;
  const OpBlock body = maker.block({rows, rows, rows}, [&](const Values& values) {
    return Values{goes_on, maker.op("exp", {values[0]}), stacked(maker, values[1], x), values[0]};
  });
  for (const ValueId result :
       maker.ops("while", {goes_on, x, x, placeholder}, {rows, rows, rows}, {}, {body})) {
    maker.output(result);
  }

  const Graph graph = maker.lower().graph;
  CHECK(output_shape(graph, 0) == "[S0, 8]");
  for (const size_t index : {1, 2}) {
    REQUIRE(output(graph, index).shape.size() == 2);
    CHECK(graph.binders.contains(output(graph, index).shape[0].as_symbol().value()));
  }
}

TEST_CASE("deeply nested loops that all need a second attempt are lowered") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  const ValueId goes_on = maker.input("c", flag);
  const std::function<ValueId(int)> nest = [&](int depth) {
    const OpBlock body = maker.block({rows}, [&](const Values& values) {
      return Values{goes_on, stacked(maker, values[0], depth > 1 ? nest(depth - 1) : x)};
    });
    return maker.ops("while", {goes_on, x}, {rows}, {}, {body})[0];
  };
  maker.output(nest(60));
  CHECK(maker.lower().graph.calls.size() == 60);
}

TEST_CASE("a gradient op with no rule keeps the symbols of its forward op") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", rows);
  const ValueId y = maker.input("y", rows);
  const ValueId first = maker.op("custom_op.mix", {x, y});
  const ValueId second = maker.op("custom_op.mix", {y, x});
  for (const Values& operands : {Values{x, y, first}, Values{y, x, second}}) {
    for (const ValueId gradient : maker.ops("custom_op.mix_grad", operands, {rows, rows})) {
      maker.output(gradient);
    }
  }
  const LoweredProgram lowered = maker.lower();
  CHECK(lowered.shape_cache_hits == 2);
  CHECK(lowered.warnings.empty());
  const std::vector<std::string> expected = {"[S0, 8]", "[S1, 8]", "[S1, 8]", "[S0, 8]"};
  for (size_t i = 0; i < expected.size(); ++i) CHECK(output_shape(lowered.graph, i) == expected[i]);
}

TEST_CASE("a rule that disagrees with the shape cache gives a warning with both shapes") {
  ProgramMaker maker;
  const ValueId y = maker.op("tanh", {maker.input("x", rows)});
  maker.program.body.ops[0].refusal = "an odd attribute";
  maker.output(maker.op("tanh_grad", {y, y}));
  CHECK(
      maker.lower().warnings ==
      std::vector<std::string>{"op 'tanh_grad' (number 1) in layer /Net/: its rule gives result 0 "
                               "the shape [S1, 8], but its forward op recorded [S0, 8]"});
}

TEST_CASE("a gradient op with a rule is no hit, and is not taken for its inverse's") {
  ProgramMaker maker;
  const auto swapped = ProgramMaker::type({8, -1});
  const ProgramMaker::NamedAttributes order = {{"perm", std::vector<int64_t>{1, 0}}};
  const ValueId there = maker.op("transpose", {maker.input("x", rows)}, swapped, order);
  const ValueId back = maker.op("transpose", {maker.op("tanh", {there})}, rows, order);
  maker.output(maker.op("transpose_grad", {back}, swapped, order));
  const LoweredProgram lowered = maker.lower();
  CHECK(lowered.warnings.empty());
  CHECK(lowered.shape_cache_hits == 0);
}

TEST_CASE("a wrong declaration excuses only the ops that it reaches") {
  ProgramMaker maker;
  const ValueId x = maker.input("x", ProgramMaker::type({1, 8}));
  const ValueId wrong = maker.op("squeeze", {x}, ProgramMaker::type({5, 8}));
  maker.output(maker.op("exp", {maker.op("tanh", {wrong})}));
  CHECK(output_shape(maker.lower().graph) == "[8]");
  maker.output(maker.op("relu", {x}, ProgramMaker::type({1, 9})));
  CHECK_THAT(error_of(maker),
             testing::contains("'relu'") && testing::contains("shapes that disagree"));
}

TEST_CASE("a convolution's gradient takes only a gradient that suits the output") {
  const auto with_gradient = [](const ValueType& gradient) {
    ProgramMaker maker;
    const auto filter = ProgramMaker::type({8, 3, 3, 3});
    const Values operands = {maker.input("x", ProgramMaker::type({2, 3, 7, 6})),
                             maker.input("w", filter), maker.input("dy", gradient)};
    const std::vector<int64_t> ones = {1, 1};
    maker.output(maker.ops("conv2d_grad", operands, {ProgramMaker::type({2, 3, 7, 6}), filter},
                           {{"strides", ones}, {"dilations", ones}})[1]);
    return maker;
  };
  const auto error_with = [&](const std::vector<int64_t>& dims) {
    return error_of(with_gradient(ProgramMaker::type(dims)));
  };
  CHECK(error_with({2, 8, 5, 4}) == "no error");
  CHECK_THAT(error_with({3, 8, 5, 4}), testing::contains("3 and 2 must be equal"));
  CHECK_THAT(error_with({2, 8, 4, 4}), testing::contains("4 and 5 must be equal"));
  CHECK_THAT(error_with({2, 8, 20}), testing::contains("the output's gradient"));
  const Graph mixed = with_gradient(ProgramMaker::type({2, 8, 5, 4}, DType::f16)).lower().graph;
  CHECK(last_call(mixed).reason == "unsupported");
}

TEST_CASE("a transposed convolution's gradient takes only a gradient of the output's size") {
  const auto with_heights = [](int64_t input, int64_t gradient) {
    ProgramMaker maker;
    const auto features = ProgramMaker::type({2, 8, input, 4});
    const auto filter = ProgramMaker::type({8, 3, 3, 3});
    const Values operands = {maker.input("x", features), maker.input("w", filter),
                             maker.input("dy", ProgramMaker::type({2, 3, gradient, 9})), no_value};
    using Integers = std::vector<int64_t>;
    maker.output(maker.ops("conv2d_transpose_grad", operands, {features, filter},
                           {{"strides", Integers{2, 2}},
                            {"dilations", Integers{1, 1}},
                            {"output_padding", Integers{1, 0}}})[0]);
    return maker;
  };
  CHECK(error_of(with_heights(5, 12)) == "no error");
  CHECK_THAT(error_of(with_heights(5, 11)), testing::contains("11 and 12 must be equal"));

  const Graph unknown = with_heights(-1, -1).lower().graph;
  CHECK(std::ranges::any_of(
      unknown.blocks[root_block].constraints,
      [](const Constraint& constraint) { return constraint.kind == Constraint::Kind::equal; }));
}

TEST_CASE("a chain of 100,000 ops takes one node each") {
  constexpr size_t length = 100'000;
  ProgramMaker maker;
  ValueId value = maker.input("x", rows);
  for (size_t i = 0; i < length; ++i) value = maker.op(i % 2 == 0 ? "sin" : "cos_", {value});
  maker.output(value);
  CHECK(maker.lower().graph.nodes.size() == length + 1);
}

}  // namespace
}  // namespace graphc

#include <algorithm>

#include "frontend/legacy_names.h"
#include "legacy_writer.h"
#include "program_text.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Ints = std::vector<int64_t>;

/// One op on a stock of inputs. It must write `out`, whose declared dims are `result`.
Program one_op(const std::string& type, const std::string& inputs, const std::string& outputs,
               const LegacyWriter::NamedAttributes& attributes = {},
               const Ints& result = {-1, -1}) {
  LegacyWriter file;
  file.input("x", {-1, 3, 4, 5});
  file.input("matrix", {-1, 3});
  file.input("n", {1}, DType::i32);
  file.input("m", {}, DType::i64);
  file.input("ids", {-1, 1}, DType::i64);
  file.weight("w", {60, 3});
  file.weight("b", {3});
  file.declare("out", result);
  file.op(type, inputs, outputs, attributes);
  file.output("out");
  return parse_program(file.bytes());
}

std::string refusal(const Program& program) {
  REQUIRE(program.body.ops.size() == 1);
  return program.body.ops[0].refusal;
}

TEST_CASE("axis pads the operand of lower rank, on either side") {
  const auto sum = [](const std::string& inputs, int64_t axis) {
    return expressions(one_op("elementwise_add", inputs, "Out=out", {{"axis", axis}}));
  };
  CHECK(sum("X=x Y=b", 1) == "add(x, unsqueeze(b, [0, 2, 3]))");
  CHECK(sum("X=matrix Y=x", 0) == "add(unsqueeze(matrix, [2, 3]), x)");
  CHECK(sum("X=matrix Y=b", 1) == "add(matrix, b)");
  CHECK(sum("X=matrix Y=b", -1) == "add(matrix, b)");
  CHECK_THAT(refusal(one_op("elementwise_add", "X=x Y=b", "Out=out", {{"axis", 4}})),
             contains("axis 4"));
}

TEST_CASE("a tensor overrides the attribute that it stands for") {
  const LegacyWriter::NamedAttributes shape = {{"shape", Ints{0, -1}}};
  CHECK(expressions(one_op("reshape2", "X=x", "Out=out XShape=s", shape)) == "reshape(x, [0, -1])");
  CHECK(expressions(one_op("reshape2", "X=x Shape=n", "Out=out", shape)) == "reshape(x, n)");
  CHECK(expressions(one_op("reshape2", "X=x Shape=n ShapeTensor=n,m", "Out=out", shape)) ==
        "reshape(x, stack(<cast(reshape(n, [])), cast(m)>))");
  CHECK(expressions(one_op("cumsum", "X=x", "Out=out", {{"axis", "&m"}})) == "cumsum(x, m)");
}

TEST_CASE("old files get the defaults of attributes that came later") {
  const Program program =
      one_op("pool2d", "X=x", "Out=out",
             {{"ksize", Ints{2, 2}}, {"pooling_type", "avg"}, {"data_format", "AnyLayout"}});
  const Attributes& attributes = find_op(program, "pool2d").attributes;
  CHECK(attributes.flag("exclusive"));
  CHECK(attributes.text("padding_algorithm") == "EXPLICIT");
  CHECK(attributes.text("data_format") == "NCHW");
}

TEST_CASE("reduce_all overrides the axes, and a declared [1] is kept") {
  const LegacyWriter::NamedAttributes all = {{"dim", Ints{1}}, {"reduce_all", true}};
  CHECK(expressions(one_op("reduce_max", "X=x", "Out=out", all, {})) == "max(x, [])");
  CHECK(expressions(one_op("reduce_max", "X=x", "Out=out", all, {1})) ==
        "reshape(max(x, []), [-1])");
}

TEST_CASE("ops without a PIR twin are spelled out, under one source op") {
  const Program program =
      one_op("fc", "Input=x W=w Bias=b", "Out=out", {{"activation_type", "relu"}});
  CHECK(expressions(program) == "relu(add(matmul(flatten(x), w), reshape(b, [-1])))");
  REQUIRE(program.source_ops.size() == 1);
  CHECK(program.source_ops[0].name == "fc");
  CHECK(program.source_ops[0].pir_name == "matmul");

  CHECK(expressions(one_op("matmul", "X=w Y=b", "Out=out", {{"alpha", 0.5}})) ==
        "scale(matmul(w, b), 0.5)");
  CHECK(expressions(one_op("lookup_table", "Ids=ids W=w", "Out=out")) ==
        "embedding(squeeze(ids, [-1]), w)");
  CHECK(expressions(one_op("sum", "X=x,x", "Out=out")) == "add_n(<x, x>)");
}

TEST_CASE("an activation's old constants are honoured") {
  CHECK(expressions(one_op("relu6", "X=x", "Out=out", {{"threshold", 6.0}})) == "relu6(x)");
  CHECK(expressions(one_op("relu6", "X=x", "Out=out", {{"threshold", 4.0}})) == "clip(x, 0, 4)");
  CHECK(expressions(one_op("swish", "X=x", "Out=out", {{"beta", 2.0}})) ==
        "multiply(x, sigmoid(scale(x, 2)))");
  CHECK(expressions(one_op("hard_swish", "X=x", "Out=out", {{"scale", 5.0}})) ==
        "divide(multiply(x, clip(scale(x, 1), 0, 6)), 5)");
}

TEST_CASE("an activation hidden in an attribute is applied or refused") {
  const auto conv = [](const std::string& activation, bool onednn) {
    return one_op("conv2d", "Input=x Filter=x", "Output=out",
                  {{"fuse_activation", activation}, {"use_mkldnn", onednn}});
  };
  CHECK(expressions(conv("", false)) == "conv2d(x, x)");
  CHECK(expressions(conv("relu", true)) == "relu(conv2d(x, x))");
  CHECK_THAT(refusal(conv("relu", false)), contains("only with oneDNN"));
  CHECK_THAT(refusal(conv("mystery", true)), contains("'mystery'"));
}

TEST_CASE("fill_constant takes its exact value from the text") {
  const auto value = [](const std::string& text, int64_t dtype) {
    return expressions(one_op("fill_constant", "", "Out=out",
                              {{"value", 1.0}, {"str_value", text}, {"dtype", dtype}}));
  };
  CHECK(value("9007199254740993", 3) == "9007199254740993");
  CHECK(value("0.1", 6) == "0.1");
  CHECK(value("-inf", 5) == "-inf");
  CHECK(value("", 5) == "1");
}

TEST_CASE("what a rule does not handle leaves the op out, whole") {
  const Program program = one_op("scale", "X=x", "Out=out", {{"mystery", 3}});
  CHECK(refusal(program) == "attribute 'mystery' is not supported");
  CHECK(expressions(program) == "legacy.scale(x)");
  CHECK(refusal(one_op("scale", "X=x BiasTensor=b", "Out=out")) ==
        "input 'BiasTensor' is not supported");
  CHECK(refusal(one_op("relu", "X=x", "Out=out More=more")) == "output 'More' is not supported");
  CHECK(refusal(one_op("matmul_v2", "X=x", "Out=out")) == "input 'Y' is missing");
  CHECK(refusal(one_op("elementwise_add", "X=x Y=x", "Out=out", {{"Scale_x", 2.0}})) ==
        "attribute 'Scale_x' is not supported");
}

TEST_CASE("attributes that cannot change a result do not leave an op out") {
  const Program program = one_op("elementwise_add", "X=x Y=x", "Out=out",
                                 {{"Scale_x", 1.0},
                                  {"use_cudnn", true},
                                  {"out_threshold", 3.5},
                                  {"X0_threshold", 3.5},
                                  {"switched_off", false}});
  CHECK(expressions(program) == "add(x, x)");
  CHECK(find_op(program, "add").attributes.entries().empty());
}

TEST_CASE("sequence and custom ops stay opaque under their own names") {
  const Program sequence = one_op("sequence_pool", "X=x", "Out=out", {{"pooltype", "SUM"}});
  CHECK_THAT(refusal(sequence), contains("LoD"));
  CHECK(find_op(sequence, "sequence_pool").attributes.text("pooltype") == "SUM");
  CHECK_THAT(refusal(one_op("my_op", "X=x", "Out=out")), contains("custom op"));
}

TEST_CASE("a gradient op takes the dims in XShape from the forward input") {
  LegacyWriter file;
  file.input("x", {2, 3});
  file.input("dy", {6});
  file.op("reshape2", "X=x", "Out=y XShape=dims", {{"shape", Ints{6}}});
  file.op("reshape2_grad", "XShape=dims Out@GRAD=dy", "X@GRAD=dx", {{"shape", Ints{6}}});
  file.output("dx");
  CHECK(expressions(parse_program(file.bytes())) == "reshape_grad(x, dy)");
}

TEST_CASE("legacy names map to PIR names") {
  CHECK(pir_name_of_legacy_op("elementwise_add") == "add");
  CHECK(pir_name_of_legacy_op("elementwise_mul_grad") == "multiply_grad");
  CHECK(pir_name_of_legacy_op("sum") == "add_n");
  CHECK(pir_name_of_legacy_op("sign_grad") == std::nullopt);

  const std::vector<std::string> names = legacy_op_names();
  CHECK(std::adjacent_find(names.begin(), names.end()) == names.end());
  CHECK(std::all_of(names.begin(), names.end(), [](const std::string& name) {
    return pir_name_of_legacy_op(name).has_value();
  }));
}

TEST_CASE("every rule refuses an op that has no slots") {
  for (const std::string& name : legacy_op_names()) {
    CAPTURE(name);
    LegacyWriter file;
    file.op(name, "", "");
    CHECK_FALSE(refusal(parse_program(file.bytes())).empty());
  }
}

}  // namespace
}  // namespace graphc::testing

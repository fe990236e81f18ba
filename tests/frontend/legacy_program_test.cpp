#include <fmt/core.h>

#include "legacy_writer.h"
#include "program/limits.h"
#include "program_text.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Ints = std::vector<int64_t>;
using Names = std::vector<std::string>;

Program parse(const LegacyWriter& file) { return parse_program(file.bytes()); }

Names names(const std::vector<NamedValue>& values) {
  Names result;
  for (const NamedValue& value : values) result.push_back(value.name);
  return result;
}

/// Ends the open block, and runs it if `condition` holds.
void end_conditional(LegacyWriter& file, const std::string& condition, const std::string& changed) {
  const int64_t block = file.end_block();
  file.op("conditional_block", "Cond=" + condition, "Out=" + changed,
          {{"sub_block", block}, {"is_scalar_condition", true}});
}

LegacyWriter with_condition() {
  LegacyWriter file;
  file.input("x", {-1, 4});
  file.input("c", {1}, DType::boolean);
  file.declare("mask", {1}, DType::i32);
  file.declare("t", {-1, 4});
  file.declare("f", {-1, 4});
  return file;
}

TEST_CASE("inputs follow col, and parameters the order of a weights file") {
  LegacyWriter file;
  file.input("first", {-1});
  file.input("unused", {2});
  file.weight("w_2", {1});
  file.weight("w_10", {1});
  file.output("first");
  const Program program = parse(file);
  CHECK(program.format == ProgramFormat::program_desc);
  CHECK(names(program.inputs) == Names{"first", "unused"});
  CHECK(names(program.parameters) == Names{"w_10", "w_2"});
}

TEST_CASE("a read sees the latest write of a name") {
  LegacyWriter file;
  file.input("x", {4});
  file.op("exp", "X=x", "Out=a");
  file.op("abs", "X=a", "Out=b");
  file.op("relu", "X=a", "Out=a");
  file.op("elementwise_sub", "X=a Y=b", "Out=a");
  file.output("a");
  CHECK(expressions(parse(file)) == "subtract(relu(exp(x)), abs(exp(x)))");
}

TEST_CASE("batch norm updates its statistics in training only") {
  const auto updates = [](bool is_test) {
    LegacyWriter file;
    file.input("x", {2, 3});
    file.weight("mean", {3});
    file.weight("variance", {3});
    file.op("batch_norm", "X=x Mean=mean Variance=variance",
            "Y=y MeanOut=mean VarianceOut=variance", {{"is_test", is_test}});
    file.output("y");
    return names(parse(file).updates);
  };
  CHECK(updates(true).empty());
  CHECK(updates(false) == Names{"mean", "variance"});
}

TEST_CASE("a training program without feed and fetch ops gets inputs and outputs") {
  LegacyWriter file;
  file.declare("x", {-1, 4});
  file.weight("w", {4});
  file.weight("rate", {1});
  file.declare("loss", {});
  file.op("elementwise_mul", "X=x Y=w", "Out=y");
  file.op("mean", "X=y", "Out=loss");
  file.op("elementwise_mul_grad", "X=x Y=w Out@GRAD=y", "X@GRAD=@EMPTY@ Y@GRAD=dw");
  file.op("sgd", "Param=w Grad=dw LearningRate=rate", "ParamOut=w");
  const Program program = parse(file);
  CHECK(names(program.inputs) == Names{"x"});
  CHECK(names(program.outputs) == Names{"loss"});
  CHECK(expressions(program) ==
        "mean_all(multiply(x, w))\nw = sgd_(w, rate, multiply_grad(x, w, multiply(x, w))#1, _)");
}

TEST_CASE("two conditional blocks and their selection become one if") {
  LegacyWriter file = with_condition();
  file.begin_block();
  file.op("exp", "X=x", "Out=t");
  end_conditional(file, "c", "t");
  file.op("logical_not", "X=c", "Out=not_c");
  file.begin_block();
  file.op("abs", "X=x", "Out=f");
  end_conditional(file, "not_c", "f");
  file.op("cast", "X=c", "Out=mask", {{"out_dtype", 2}});
  file.op("select_input", "X=f,t Mask=mask", "Out=y");
  file.output("y");
  CHECK(expressions(parse(file)) == "assign(if(c){exp(x)}{abs(x)})");
}

TEST_CASE("a lone conditional block keeps the old value when it does not run") {
  LegacyWriter file = with_condition();
  file.op("abs", "X=x", "Out=t");
  file.begin_block();
  file.op("exp", "X=t", "Out=t");
  end_conditional(file, "c", "t");
  file.output("t");
  CHECK(expressions(parse(file)) == "if(c){exp(abs(x))}{abs(x)}");
}

TEST_CASE("select_input chooses by number") {
  LegacyWriter file = with_condition();
  file.op("cast", "X=c", "Out=mask", {{"out_dtype", 2}});
  file.op("exp", "X=x", "Out=t");
  file.op("select_input", "X=x,t,x Mask=mask", "Out=y");
  file.output("y");
  CHECK(expressions(parse(file)) ==
        "assign(if(equal(cast(c), 2)){x}{if(equal(cast(c), 1)){exp(x)}{x}})");
}

TEST_CASE("a block's own variable hides the outer one of that name") {
  LegacyWriter file = with_condition();
  file.op("abs", "X=x", "Out=f");
  file.begin_block();
  file.declare("f", {-1, 4});
  file.op("exp", "X=x", "Out=f");
  file.op("relu", "X=f", "Out=t");
  end_conditional(file, "c", "t");
  file.output("f");
  file.output("t");
  CHECK(expressions(parse(file)) == "abs(x)\nif(c){relu(exp(x))}{0}");
}

TEST_CASE("a while loop carries what its block changes, and nothing else") {
  LegacyWriter file = with_condition();
  file.op("abs", "X=x", "Out=t");
  file.begin_block();
  file.op("assign", "X=x", "Out=x");
  file.op("elementwise_add", "X=t Y=x", "Out=t");
  file.op("exp", "X=t", "Out=f");
  file.op("less_than", "X=t Y=x", "Out=c");
  const int64_t body = file.end_block();
  file.op("while", "Condition=c X=t,x,f", "Out=x,t,f,c", {{"sub_block", body}});
  file.output("f");
  CHECK(expressions(parse(file)) ==
        "while(c, abs(x), 0){less_than(add($0, x), x), add($0, x), exp(add($0, x))}#1");
}

TEST_CASE("an undefined variable is told from a cycle") {
  LegacyWriter file;
  file.input("x", {4});
  file.declare("b", {4});
  file.op("elementwise_add", "X=x Y=b", "Out=a");
  CHECK_THROWS_WITH(parse(file),
                    "model: block 0, op 1 (elementwise_add): 'b' is undefined: no op produces it");
  file.op("relu", "X=a", "Out=b");
  CHECK_THROWS_WITH(parse(file), contains("cycle"));
}

TEST_CASE("a block that runs itself, or a missing one, is refused") {
  const auto running = [](int64_t block) {
    LegacyWriter file = with_condition();
    file.op("while", "Condition=c", "", {{"sub_block", block}});
    return parse(file);
  };
  CHECK_THROWS_WITH(running(0), contains("cycle"));
  CHECK_THROWS_WITH(running(5), contains("runs block 5, but the file has 1"));
}

TEST_CASE("legacy blocks nest up to the limit") {
  const auto nested = [](int depth) {
    LegacyWriter file = with_condition();
    for (int i = 0; i < depth; ++i) file.begin_block();
    file.op("exp", "X=x", "Out=t");
    for (int i = 0; i < depth; ++i) end_conditional(file, "c", "t");
    file.output("t");
    return parse(file);
  };
  CHECK(nested(max_block_depth).source_ops.size() == max_block_depth + 1);
  CHECK_THROWS_WITH(nested(max_block_depth + 1), contains("nested too deeply"));
}

TEST_CASE("huge dims are refused on an input, and distrusted on a result") {
  const Ints huge = {INT32_MAX, INT32_MAX};
  LegacyWriter file;
  file.input("x", {-1, -1});
  file.declare("y", huge);
  file.op("relu", "X=x", "Out=y");
  file.output("y");
  const Program program = parse(file);
  CHECK(program.types[program.outputs[0].value].dims == Ints{-1, -1});

  file.input("z", huge);
  CHECK_THROWS_WITH(parse(file), contains("'z': the shape [2147483647, 2147483647] has too many"));
}

TEST_CASE("a legacy program past the op limit is refused") {
  std::string block("\x08\x00", 2);
  for (size_t i = 0; i <= max_ops; ++i) block.append("\x22\x00", 2);
  std::string file = "\x0a";
  for (size_t size = block.size(); size > 0; size >>= 7) {
    file += static_cast<char>((size & 0x7f) | (size > 0x7f ? 0x80 : 0));
  }
  CHECK_THROWS_WITH(parse_program(file + block), contains("too many ops"));
}

TEST_CASE("unknown protobuf fields are skipped, wherever they are") {
  LegacyWriter file = with_condition();
  file.output("x");
  const std::string unknown = "\xba\x06\x03new\xc0\x06\x01";
  CHECK(full_text(parse_program(unknown + file.bytes() + unknown)) == full_text(parse(file)));
}

TEST_CASE("a cut-off legacy file is refused with the offset") {
  LegacyWriter file = with_condition();
  file.output("x");
  const std::string bytes = file.bytes();
  for (size_t size = 5; size < bytes.size(); ++size) {
    CHECK_THROWS_WITH(parse_program(bytes.substr(0, size)),
                      contains(fmt::format("cut off: it ends at offset {},", size)));
  }
  CHECK_THROWS_WITH(parse_program(bytes + "\x0f"),
                    contains(fmt::format("offset {} is damaged", bytes.size())));
}

}  // namespace
}  // namespace graphc::testing

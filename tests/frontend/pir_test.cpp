#include <fmt/core.h>

#include <cmath>

#include "program/limits.h"
#include "program_text.h"
#include "support/text.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

using Ints = std::vector<int64_t>;

std::string type(const std::string& dims = "4") {
  return R"({"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[)" + dims + R"(],"NCHW",[],0]})";
}

std::string attribute(const std::string& name, const std::string& tag, const std::string& value) {
  return fmt::format(R"({{"N":"{}","AT":{{"#":"{}","D":{}}}}})", name, tag, value);
}

std::string op(const std::string& name, const Ints& operands, const Ints& results,
               const std::string& attributes = "", const std::string& more = "",
               const std::string& result_type = type()) {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const int64_t id : operands) inputs.push_back(fmt::format(R"({{"%":{}}})", id));
  for (const int64_t id : results) {
    outputs.push_back(fmt::format(R"({{"%":{},"TT":{}}})", id, result_type));
  }
  return fmt::format(R"({{"#":"{}","A":[{}],"I":[{}],"O":[{}]{}}})", name, attributes,
                     join(inputs, ","), join(outputs, ","), more);
}

std::string named(const std::string& key, const std::string& name) {
  return attribute(key, "0.a_str", '"' + name + '"');
}

std::string data(const std::string& name, int64_t id, const std::string& dims = "4") {
  return op("1.data", {}, {id}, named("name", name), "", type(dims));
}

std::string parameter(const std::string& name, int64_t id) {
  return fmt::format(R"({{"#":"p","A":[0,1,1,"{}"],"O":{{"%":{},"TT":{}}}}})", name, id, type());
}

std::string fetch(int64_t id, int column = 0) {
  return op("1.fetch", {id}, {1000 + column}, attribute("col", "0.a_i32", std::to_string(column)));
}

std::string region(const std::vector<std::string>& ops, const std::string& arguments = "") {
  return fmt::format(R"({{"blocks":[{{"args":[{}],"ops":[{}]}}]}})", arguments, join(ops, ","));
}

std::string regions(const std::vector<std::string>& list) {
  return R"(,"regions":[)" + join(list, ",") + "]";
}

std::string document(const std::vector<std::string>& ops) {
  return R"({"base_code":{"magic":"pir","version":1},"program":{"regions":[)" + region(ops) + "]}}";
}

Program parse(const std::vector<std::string>& ops) { return parse_program(document(ops)); }

TEST_CASE("inputs, parameters and outputs become lists") {
  const std::string persistable =
      R"(,"OA":[)" + attribute("persistable", "0.a_array", R"([{"#":"0.a_bool","D":true}])") + "]";
  const Program program =
      parse({parameter("w_2", 1), parameter("w_10", 2), data("x", 3), data("unused", 4),
             op("1.data", {}, {5}, named("name", "rate"), persistable), op("1.add", {3, 1}, {6}),
             fetch(6, 1), fetch(5, 0)});
  CHECK(expressions(program) == "rate\nadd(x, w_2)");
  REQUIRE(program.inputs.size() == 2);
  CHECK(program.inputs[1].name == "unused");
  REQUIRE(program.parameters.size() == 3);
  CHECK(program.parameters[1].name == "w_10");
  CHECK(program.source_ops.size() == 1);
}

TEST_CASE("ops are named by dialect, and 0 and NULL mean no value") {
  const Program program = parse({data("x", 1), op("0.combine", {1, 1}, {2}),
                                 op("3.mine", {2, 0}, {3}), op("1.relu_", {3}, {4}),
                                 op("1.add_grad", {1}, {5}, "", "", R"({"#":"NULL"})"), fetch(4)});
  CHECK(expressions(program) == "relu_(custom_op.mine(<x, x>, _))");
  CHECK(find_op(program, "add_grad").results == std::vector<ValueId>{no_value});
}

TEST_CASE("attributes keep their exact values and lose their bookkeeping") {
  const std::string attributes =
      join({attribute("big", "0.a_i64", "9007199254740993"), attribute("eps", "0.a_f32", "1e-5"),
            attribute("zero", "0.a_f64", "-0.0"), R"({"N":"low","AT":{"#":"0.a_f32","VD":"-INF"}})",
            attribute("axes", "0.a_array", R"([{"#":"0.a_i32","D":1},{"#":"0.a_i64","D":2.0}])"),
            attribute("place", "1.a_place", R"([1,0,""])"), named("struct_name", "/Net/Linear/")},
           ",");
  const Program program = parse({data("x", 1), op("1.relu", {1}, {2}, attributes), fetch(2)});
  const Attributes& read = find_op(program, "relu").attributes;
  CHECK(read.integer("big") == 9007199254740993);
  CHECK(read.real("eps") == double{1e-5F});
  CHECK(std::signbit(read.real("zero")));
  CHECK(read.real("low") == -INFINITY);
  CHECK(read.integers("axes") == Ints{1, 2});
  CHECK(read.entries().size() == 5);
  CHECK(program.source_ops[0].layer_path == "/Net/Linear/");
}

TEST_CASE("an attribute that cannot be read leaves its op out") {
  const Program program = parse({op("1.full", {}, {1}, attribute("value", "0.a_c64", "[1,2]"))});
  CHECK_THAT(find_op(program, "full").refusal, contains("'value'"));
}

TEST_CASE("values stored under a name are updates, or else outputs") {
  const Program program =
      parse({parameter("w", 1), op("1.shadow_feed", {1}, {2}), op("1.exp", {2}, {3}),
             op("0.shadow_output", {3}, {}, named("output_name", "y")),
             op("0.set_parameter", {3}, {}, named("parameter_name", "w"))});
  CHECK(expressions(program) == "exp(w)\nw = exp(w)");
  CHECK(program.outputs[0].name == "y");
}

TEST_CASE("a dump that fetches nothing gives its loss and its unapplied gradients") {
  const Program program =
      parse({data("x", 1), op("1.dropout", {1}, {2, 3}), op("1.mean_all", {2}, {4}),
             op("1.full_like", {4}, {5}), op("1.mean_all_grad", {1, 5}, {6})});
  CHECK(expressions(program) ==
        "mean_all(dropout(x))\nmean_all_grad(x, full_like(mean_all(dropout(x))))");
}

TEST_CASE("blocks see outer values, and their own end with them") {
  const std::string loop =
      op("1.while", {1, 1}, {2}, "",
         regions({region({op("1.add", {-1, 1}, {3}), op("2.yield", {1, 3}, {})},
                         R"({"#":-1,"TT":)" + type() + "}")}));
  CHECK(expressions(parse({data("x", 1), loop, fetch(2)})) == "while(x, x){x, add($0, x)}");
  CHECK_THROWS_WITH(parse({data("x", 1), loop, fetch(3)}), contains("a block that has ended"));
  CHECK_THROWS_WITH(parse({data("x", 1), op("1.if", {1}, {2}, "", regions({region({})}))}),
                    contains("op 1 (if): it needs a condition, and two blocks"));
}

TEST_CASE("an undefined value is told from a cycle") {
  CHECK_THROWS_WITH(parse({data("x", 1), op("1.add", {1, 9}, {2})}),
                    "model: op 1 (add): value %9 is undefined: no op produces it");
  CHECK_THROWS_WITH(parse({op("1.exp", {2}, {1}), op("1.relu", {1}, {2})}), contains("cycle"));
  CHECK_THROWS_WITH(parse({op("1.exp", {1}, {1})}), contains("cycle"));
  CHECK_THROWS_WITH(parse({data("x", 1), data("y", 1)}), contains("%1 is defined twice"));
}

TEST_CASE("control codes in a name do not reach a message") {
  CHECK_THROWS_WITH(parse({op(R"(1.\u001b[2J)", {9}, {1})}), contains(R"((\x1b[2J))"));
}

TEST_CASE("key order, extra fields and the version number do not matter") {
  const std::string ops = data("x", 1) +
                          R"(,{"new":[{}],"O":[{"TT":{"D":[{"#":"0.t_f32"},[4]],)"
                          R"("#":"0.t_dtensor"},"%":2}],"I":[{"%":1}],"#":"1.exp"},)" +
                          fetch(2);
  const std::string reordered = R"({"program":{"note":"x","regions":[{"blocks":[{"ops":[)" + ops +
                                R"(],"args":[]}]}]},"base_code":{"version":99,"magic":"pir"}})";
  CHECK(full_text(parse_program(reordered)) ==
        full_text(parse({data("x", 1), op("1.exp", {1}, {2}), fetch(2)})));
}

TEST_CASE("indentation, CRLF, a byte-order mark and UTF-16 do not matter") {
  // "~" stands for a character that UTF-16 writes as two units.
  const std::string plain = document({data("caf\xe9 ~", 1), fetch(1)});
  std::string utf8;
  std::u16string utf16;
  for (const char character : plain) {
    const std::string line_end = character == ',' ? "\r\n\t " : "";
    utf8 += character == '\xe9' ? "é" : character == '~' ? "😀" : std::string(1, character);
    utf16 += character == '~' ? u"😀" : std::u16string(1, static_cast<unsigned char>(character));
    utf8 += line_end;
    utf16.append(line_end.begin(), line_end.end());
  }
  std::string little;
  std::string big;
  for (const char16_t unit : utf16) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  for (const std::string& bytes : {utf8, "\r\n" + utf8, "\xef\xbb\xbf" + utf8, little,
                                   "\xff\xfe" + little, big, "\xfe\xff" + big}) {
    CHECK(expressions(parse_program(bytes)) == "café 😀");
  }
}

TEST_CASE("a cut-off JSON file is refused with the offset") {
  const std::string text = document({data("x", 1), op("1.exp", {1}, {2}), fetch(2)});
  for (size_t size = 1; size < text.size(); ++size) {
    CHECK_THROWS_WITH(
        parse_program(text.substr(0, size)),
        fmt::format("model: it is cut off: the JSON ends unfinished at offset {}", size));
  }
}

TEST_CASE("other JSON is refused") {
  CHECK_THROWS_WITH(parse_program(R"({"hidden_size": 8})"), contains("not a Paddle program"));
  CHECK_THROWS_WITH(parse_program("[1]"), contains("not a Paddle program"));
  CHECK_THROWS_WITH(parse_program("{\n\"a\" 1}"), contains("not valid JSON at offset 6 (line 2)"));
  CHECK_THROWS_WITH(parse_program(R"({"base_code":{"magic":"x"},"program":{}})"),
                    contains("magic"));
  CHECK_THROWS_WITH(parse({R"({"#":"1.exp","I":7})"}),
                    contains(R"(op 0 (exp): "I" should be a list)"));
}

TEST_CASE("PIR programs past a limit are refused") {
  const auto nested = [](int depth) {
    std::string inner = op("1.exp", {1}, {2});
    for (int i = 0; i < depth; ++i) inner = op("1.if", {1}, {}, "", regions({region({inner})}));
    return parse({data("x", 1), inner});
  };
  CHECK(nested(max_block_depth).source_ops.size() == max_block_depth + 1);
  CHECK_THROWS_WITH(nested(max_block_depth + 1), contains("nested too deeply"));
  CHECK_THROWS_WITH(parse_program(std::string(1'000'000, '[')), contains("nested too deeply"));
  CHECK_THROWS_WITH(parse({data("x", 1, join(std::vector<std::string>(17, "1"), ","))}),
                    contains("rank 17"));
  CHECK_THROWS_WITH(parse({data("x", 1, "4294967296,4294967296")}), contains("too many elements"));
  CHECK_THROWS_WITH(parse(std::vector<std::string>(max_ops + 1, R"({"#":"a"})")),
                    contains("too many ops"));
}

}  // namespace
}  // namespace graphc::testing

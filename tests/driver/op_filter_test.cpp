#include "ops/op_filter.h"

#include "driver/op_catalogue.h"
#include "support/text.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

Program program_of(ProgramFormat format, const std::vector<SourceOp>& ops) {
  Program program{.format = format, .source_ops = ops};
  for (const SourceOp& op : ops) {
    program.body.ops.push_back(
        {.name = op.pir_name, .source = static_cast<int32_t>(program.body.ops.size())});
  }
  return program;
}

Program pir_program() {
  std::vector<SourceOp> ops;
  for (const char* name : {"add", "add_", "add_n", "sum", "softmax", "full_int_array",
                           "builtin.combine", "custom_op.gap"}) {
    ops.push_back({name, name});
  }
  return program_of(ProgramFormat::pir, ops);
}

Program legacy_program() {
  return program_of(ProgramFormat::program_desc, {{"elementwise_add", "add"},
                                                  {"sum", "add_n"},
                                                  {"reduce_sum", "sum"},
                                                  {"matmul", "matmul"},
                                                  {"matmul_v2", "matmul"}});
}

std::string excluded(const Program& program, const OpFilter& filter) {
  const FilterResult result = apply_filter(filter, program, op_vocabulary());
  std::vector<std::string> names;
  for (size_t index = 0; index < result.exclusions.size(); ++index) {
    if (!result.exclusions[index].empty()) names.push_back(program.source_ops[index].name);
  }
  return join(names, " ");
}

std::string denied(const Program& program, const std::string& list) {
  return excluded(program, {.denied = parse_op_list(list)});
}

std::string warnings(const OpFilter& filter) {
  return join(apply_filter(filter, pir_program(), op_vocabulary()).warnings, "\n");
}

TEST_CASE("an op list is split on semicolons, commas and spaces") {
  CHECK(parse_op_list(";add; relu,exp  tanh;;") ==
        std::vector<std::string>{"add", "relu", "exp", "tanh"});
}

TEST_CASE("a filter takes PIR names, the dialect's prefix and legacy names") {
  for (const char* name : {"add", "pd_op.add", "elementwise_add"}) {
    CHECK(denied(pir_program(), name) == "add add_");
    CHECK(denied(legacy_program(), name) == "elementwise_add");
  }
  CHECK(denied(pir_program(), "add_") == "add_");
  CHECK(denied(pir_program(), "gap") == "custom_op.gap");
  CHECK(denied(legacy_program(), "matmul") == "matmul matmul_v2");
  CHECK(denied(legacy_program(), "matmul_v2") == "matmul_v2");
}

TEST_CASE("a name that both formats use means what the program's format means by it") {
  CHECK(denied(pir_program(), "sum") == "sum");
  CHECK(denied(legacy_program(), "sum") == "sum");
  CHECK(denied(legacy_program(), "pd_op.sum") == "reduce_sum");
}

TEST_CASE("an allow list overrides the deny list, with a warning") {
  const OpFilter both{.allowed = {"add", "softmax"}, .denied = {"add"}};
  CHECK(excluded(pir_program(), both) == "add_n sum custom_op.gap");
  CHECK_THAT(warnings(both), contains("the deny list is ignored"));
}

TEST_CASE("no allow list overrides CINN's built-in deny list") {
  CHECK(excluded(pir_program(), {.cinn_deny_list = true}) == "softmax");
  CHECK_THAT(excluded(pir_program(), {.allowed = {"softmax"}, .cinn_deny_list = true}),
             contains("softmax"));
}

TEST_CASE("a name that matches no op gets the nearest one") {
  CHECK(warnings({.denied = {"pd_op.sofmax"}}) ==
        "'pd_op.sofmax' in the deny list matches no op; the nearest name is 'softmax'");
  CHECK(warnings({.denied = {"conv2d", "sgd", "feed", "reshape2"}}).empty());
}

}  // namespace
}  // namespace graphc::testing

#include "cli/workspace.h"
#include "support/file.h"
#include "support/text.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

/// The labels, or another attribute, of the nodes, as Graphviz itself reads them.
std::vector<std::string> nodes_of(const Workspace& space, const std::string& dot,
                                  const std::string& expression = "$.label") {
  const ProcessResult result =
      space.shell("gvpr 'N { print(" + expression + "); }'", {.input = dot});
  REQUIRE(result.exit_code == 0);
  REQUIRE(result.err.empty());
  return split(result.out, "\n");
}

TEST_CASE("a picture has clusters, reasons and typed edges") {
  const Workspace space;
  const std::string dot = space.output({"viz", sample("add_relu"), "--dot", "--deny-ops", "relu"});
  CHECK(nodes_of(space, dot).size() == 5);
  CHECK_THAT(dot, contains("subgraph cluster_0") && contains("relu (denied)"));
  CHECK(occurrences(dot, "float32[16, 64]\"]") >= 4);
}

TEST_CASE("equal groups share a colour, and others do not") {
  const Workspace space;
  std::map<std::string, std::set<std::string>> keys_by_colour;
  std::set<std::string> keys;
  for (const std::string& line :
       nodes_of(space, space.output({"viz", sample("llama")}), R"($.fillcolor, " ", $.label)")) {
    const size_t key = line.find("key ");
    if (key == std::string::npos) continue;
    keys.insert(line.substr(key));
    keys_by_colour[line.substr(0, 7)].insert(line.substr(key));
  }
  CHECK(keys.size() > 5);
  CHECK(keys_by_colour.size() == keys.size());
  for (const auto& entry : keys_by_colour) CHECK(entry.second.size() == 1);
}

TEST_CASE("bare viz draws the last compiled program, as a bundle and the file are drawn") {
  const Workspace space;
  CHECK(space.run({"viz", "--dot"}).exit_code == 2);
  const std::string mlp = space.output({"viz", sample("mlp"), "--detail"});
  space.output({"compile", sample("mlp"), "-o", "bundle"});
  CHECK(space.output({"viz", "--dot", "--detail"}) == mlp);
  CHECK(space.output({"viz", "bundle", "--detail"}) == mlp);
  space.output({"compile", sample("add_relu")});
  CHECK(space.output({"viz"}) == space.output({"viz", sample("add_relu")}));
  space.output({"compile", sample("mlp"), "--require-cached"});
  CHECK(space.output({"viz", "--detail"}) == mlp);
}

TEST_CASE(
    "the flag --fold draws repeated layers once, and --detail opens groups and shows parameters") {
  const Workspace space;
  const Words viz = {"viz", sample("llama")};
  const std::string plain = space.output(viz);
  const std::string folded = space.output(viz + Words{"--fold"});
  const std::string detailed = space.output(viz + Words{"--detail"});
  CHECK(2 * nodes_of(space, folded).size() < nodes_of(space, plain).size());
  CHECK_THAT(folded, contains(" times\""));
  CHECK(nodes_of(space, detailed).size() > 3 * nodes_of(space, plain).size());
  CHECK_THAT(detailed, contains("linear_0.w_0"));
  CHECK_THAT(plain, !contains("linear_0.w_0"));
}

TEST_CASE("a training step's long edges become tags, whose numbers lead to their sources") {
  const Workspace space;
  std::set<std::string> sources;
  std::set<std::string> mentioned;
  for (const std::string& label : nodes_of(space, space.output({"viz", sample("llama_train")}))) {
    for (const std::string& word : split(label, " \\")) {
      if (word.starts_with('#')) (label.starts_with("from") ? mentioned : sources).insert(word);
    }
  }
  CHECK(sources.size() > 12);
  CHECK(mentioned == sources);
  CHECK_THAT(space.output({"viz", sample("resnet")}), !contains("from #"));
}

TEST_CASE("a training step's kernels name their pass, their layer and what they update") {
  const Workspace space;
  const std::string dot = space.output({"viz", sample("llama_train")});
  int backward = 0;
  for (const std::string& label : nodes_of(space, dot)) {
    INFO(label);
    backward += label.starts_with("backward");
    if (label.starts_with("forward")) CHECK_THAT(label, !contains("_grad") && !contains("adamw"));
    if (label.starts_with("backward")) CHECK_THAT(label, !contains("rsqrt,"));
  }
  CHECK(backward > 10);
  CHECK_THAT(dot, contains("RMSNorm") && contains("updates ") && contains("penwidth=2"));
  CHECK_THAT(space.output({"viz", sample("llama")}), !contains("forward") && !contains("penwidth"));
}

TEST_CASE("a kernel's products are named before the small ops around them") {
  const Workspace space;
  CHECK_THAT(space.output({"viz", sample("llama")}), contains("Attention\\nmatmul x2, softmax"));
}

TEST_CASE("many subgraphs are written as a shallow tree, in which each is still a cluster") {
  constexpr size_t layers = 300;
  PirWriter pir;
  PirWriter::Value x = pir.input("x", {4});
  for (size_t layer = 0; layer < layers; ++layer) x = pir.op("exp", {pir.op("relu", {x})});
  pir.output(x);
  const Workspace space;
  const std::string dot = space.output({"viz", space.save(pir), "--deny-ops", "relu"});
  CHECK(nodes_of(space, dot).size() == 2 * layers + 2);
  CHECK(occurrences(dot, "subgraph cluster_") == layers);
  CHECK(occurrences(dot, "\n\tsubgraph ") <= 16);
}

TEST_CASE("the flag --key draws one group") {
  const Workspace space;
  const std::string digest = *space.keys(add_relu()).begin();
  const std::string dot =
      space.output({"viz", space.save(add_relu()), "--key", digest.substr(0, 6)});
  const std::vector<std::string> labels = nodes_of(space, dot);
  CHECK(std::set(labels.begin(), labels.end()) ==
        std::set<std::string>{"input 0", "input 1", "add", "max(_, 0)", "output 0"});
  CHECK(space.run({"viz", "model.json", "--key", "xyz"}).exit_code == 2);
}

TEST_CASE("the flag -o renders by the file's ending, with the key as a tooltip") {
  const Workspace space;
  for (const char* file : {"a.svg", "b.svg", "a.png", "a.dot"}) {
    CHECK(space.output({"viz", sample("mlp"), "--dot", "-o", file}).empty());
  }
  const std::string svg = read_file(space.path("a.svg"));
  CHECK_THAT(svg, contains("<svg") && contains("xlink:title") && contains("= erf %"));
  CHECK(svg == read_file(space.path("b.svg")));
  CHECK(read_file(space.path("a.png")).starts_with("\x89PNG"));
  CHECK(read_file(space.path("a.dot")) == space.output({"viz", sample("mlp")}));
  CHECK(space.run({"viz", sample("mlp"), "-o", "absent/a.svg"}).exit_code == 3);
}

TEST_CASE("names from a file cannot break out of a picture or steer the terminal") {
  PirWriter pir;
  const std::string name = "a\"]; x [label=\"<b>&lt;\\N\x1b[2J\n输入\\";
  pir.output(pir.op("odd" + name + std::string(20'000, 'x'), {pir.input(name, {4})}));
  const Workspace space;
  const std::string model = space.save(pir);

  CHECK(nodes_of(space, space.output({"viz", model})).size() == 3);
  space.output({"viz", model, "-o", "a.svg"});
  CHECK_THAT(read_file(space.path("a.svg")), contains("&lt;b&gt;&amp;lt;\\N\\x1b[2J\\x0a输入\\<"));
  CHECK(occurrences(read_file(space.path("a.svg")), "lt;\\N\\x1b") == 4);  // Tooltips too.
  for (const char* command : {"viz", "compile", "explain"}) {
    CHECK_THAT(space.output({command, model}), !contains("\x1b"));
  }
  CHECK(space.report({"compile", model})["inputs"].at(0)["name"].text() == name);
}

}  // namespace
}  // namespace graphc::testing

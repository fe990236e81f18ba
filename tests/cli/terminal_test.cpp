#include <filesystem>

#include "cli/workspace.h"
#include "support/text.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

/// What a command shows on a terminal.
std::string on_terminal(const Workspace& space, const std::string& command) {
  const ProcessResult result = space.shell("script -qec '" + command + "' /dev/null",
                                           {.environment = {{"TERM", "xterm"}, {"SHELL", "bash"}}});
  REQUIRE(result.exit_code == 0);
  return result.out;
}

std::vector<std::string> completions(const Workspace& space, const std::string& words) {
  return split(space
                   .shell("source <(graphc completion bash); COMP_WORDS=(graphc " + words +
                          "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _graphc; echo ${COMPREPLY[@]}")
                   .out,
               " \n");
}

TEST_CASE("every command's help has an example of it") {
  const Workspace space;
  std::vector<std::string> commands = completions(space, "''");
  REQUIRE(commands.size() >= 10);
  for (const std::string& inner : completions(space, "cache ''")) {
    commands.push_back("cache " + inner);
  }
  for (const std::string& command : commands) {
    const std::string help = space.output(split(command, " ") + Words{"--help"});
    CHECK_THAT(help.substr(help.find("Examples:")), contains("graphc " + command));
  }
}

TEST_CASE("the shell completes commands, flags and choices") {
  const Workspace space;
  CHECK(completions(space, "ve") == Words{"verify"});
  CHECK(completions(space, "cache pr") == Words{"prune"});
  CHECK(completions(space, "compile model --de") == Words{"--deny-ops"});
  CHECK(completions(space, "run model --device e") == Words{"emulator"});
  CHECK(completions(space, "compile sam").empty());  // Left to the shell's file names.
}

TEST_CASE("the flag --version shows the build, NVRTC and the formats, even without NVRTC") {
  const Workspace space;
  CHECK_THAT(space.output({"--version"}),
             contains("(build ") && contains("NVRTC 1") && contains("bundle 1"));
  CHECK_THAT(space.output({"--version"}, {.environment = {{"GRAPHC_NVRTC", "/absent"}}}),
             contains("NVRTC is missing"));
}

TEST_CASE("wrong usage is exit 2, with the cause on standard error only") {
  const Workspace space;
  const Words compile = {"compile", space.save(add_relu())};
  for (const auto& [arguments, message] : std::map<Words, std::string>{
           {{}, "a command is needed"},
           {{"compil"}, "the nearest is 'compile'"},
           {{"compile"}, "MODEL is required"},
           {{"compile", "absent"}, "absent: no such file"},
           {compile + Words{"more"}, "'more' was not expected"},
           {compile + Words{"--jsn"}, "the nearest is '--json'"},
           {compile + Words{"-j", "0"}, "--jobs takes a whole number"},
           {compile + Words{"-o", ""}, "--output needs a value"},
           {compile + Words{"--eligible", "few"}, "all or cinn"},
           {compile + Words{"--shape", "x"}, "NAME=DIMS"},
           {compile + Words{"--shape", "x=8,,16"}, "NAME=DIMS"},
           {compile + Words{"--shape", "z=8,16"}, "model.json: "},
           {compile + Words{"--shape", "x=8,16", "--shape", "x=4,16"}, "two different shapes"},
           {compile + Words{"--cache-max-size", "lots"}, "--cache-max-size"},
           {compile + Words{"--no-cache", "--require-cached"}, "needs the cache"}}) {
    const ProcessResult result = space.run(arguments);
    CHECK(result.exit_code == 2);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, contains(message));
  }
}

TEST_CASE("a failed check is exit 1, and a fault of the machine exit 3") {
  const Workspace space;
  const std::string model = space.save(add_relu());
  CHECK(space.run({"compile", model, "--require-cached"}).exit_code == 1);
  const ProcessResult no_nvrtc =
      space.run({"compile", model}, {.environment = {{"GRAPHC_NVRTC", "/absent"}}});
  CHECK(no_nvrtc.exit_code == 3);
  CHECK_THAT(no_nvrtc.err, contains("pip install"));
  CHECK(space.shell("graphc ops >/dev/full").exit_code == 3);
}

TEST_CASE("running out of memory is exit 3") {
  const Workspace space;
  const std::string limit = "ulimit -v 400000; ";
  if (space.shell(limit + "graphc ops").exit_code != 0) {
    return report_skipped("a sanitised graphc cannot start under a memory limit");
  }
  std::filesystem::resize_file(space.path(space.save(add_relu())), 900'000'000);
  const ProcessResult result = space.shell(limit + "graphc keys model.json");
  CHECK(result.exit_code == 3);
  CHECK_THAT(result.err, contains("out of memory"));
}

TEST_CASE("colour and progress appear only on a terminal") {
  const Workspace space;
  const std::string compile = "graphc compile " + space.save(add_relu()) + " --no-cache";
  CHECK_THAT(on_terminal(space, compile), contains("\x1b[32m") && contains("] 1/1"));
  CHECK_THAT(on_terminal(space, "NO_COLOR=1 " + compile), !contains("\x1b[0m"));
  CHECK_THAT(on_terminal(space, "TERM=dumb " + compile), !contains("\x1b"));
  CHECK_THAT(on_terminal(space, compile + " 2>&1 | cat"), !contains("\x1b"));
  CHECK(on_terminal(space, compile + " --quiet --deny-ops typo").empty());
}

TEST_CASE("the flag --quiet keeps results and errors") {
  const Workspace space;
  CHECK(space.report({"-q", "compile", space.save(add_relu())})["launches"].integer() == 1);
  CHECK_THAT(space.run({"compile", "absent", "-q"}).err, contains("error"));
}

TEST_CASE("a closed pipe ends graphc quietly") {
  const ProcessResult result = Workspace().shell("set -o pipefail; graphc viz '" + sample("llama") +
                                                 "' --detail | head -n 1");
  CHECK(result.exit_code == 0);
  CHECK(result.out == "digraph program {\n");
  CHECK(result.err.empty());
}

TEST_CASE("Ctrl-C stops a compile at once, and leaves a sound cache and no bundle") {
  const Workspace space;
  // The signal follows the first stored kernel, so it arrives while others are being compiled.
  const ProcessResult result = space.shell(
      "set -m; graphc compile '" + sample("llama") + "' --arch sm_80,sm_86,sm_90 -j 1 -o out &\n" +
      "until graphc cache list --json | grep -q sm_ || ! kill -0 $!; do sleep 0.02; done\n" +
      "kill -INT $!; wait $!; echo $?");
  CHECK(result.out == "130\n");
  CHECK_THAT(result.err, !contains("error"));
  CHECK_FALSE(std::filesystem::exists(space.path("out")));
  CHECK(space.run({"cache", "verify"}).exit_code == 0);
}

}  // namespace
}  // namespace graphc::testing

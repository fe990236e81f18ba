#include <chrono>
#include <csignal>
#include <filesystem>
#include <thread>

#include "cli/workspace.h"
#include "support/file.h"
#include "testing/catch.h"

namespace graphc::testing {
namespace {

namespace fs = std::filesystem;

/// Eight different kernels, each of which keeps NVRTC busy for a while.
PirWriter slow_to_compile() {
  PirWriter pir;
  for (int index = 0; index < 8; ++index) {
    PirWriter::Value x = pir.input("x" + std::to_string(index), {-1, 8 + index});
    for (int depth = 0; depth < 10; ++depth) x = pir.op("tanh", {x});
    pir.output(pir.op("softmax", {x}, {{"axis", int64_t{-1}}}));
  }
  return pir;
}

TEST_CASE("an interrupt ends a cold compile at once, whatever NVRTC is doing") {
  const Workspace space;
  const std::string model = space.path(space.save(slow_to_compile()));
  const int number = GENERATE(SIGINT, SIGTERM);
  std::signal(number, SIG_DFL);  // A child inherits being told to ignore it.
  for (const int milliseconds : {30, 60, 90, 130}) {
    Process compile(graphc_command({"compile", model, "-j1"}));
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    compile.send_signal(number);
    CHECK(compile.wait().exit_code == 128 + number);
  }
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("when memory runs out in NVRTC, the message says so") {
  const Workspace space;
  space.save(slow_to_compile());
  int failures = 0;
  for (const int megabytes : {100, 160, 190, 220}) {
    const ProcessResult result = space.shell("ulimit -c 0 -v " + std::to_string(megabytes << 10) +
                                             "; graphc compile model.json -j4");
    if (result.exit_code == 0) break;
    ++failures;
    CHECK(result.exit_code == 3);
    CHECK_THAT(result.err, contains("out of memory") && !contains("Reinstall"));
  }
  CHECK(failures > 0);
}
#endif

TEST_CASE("no message shows the credentials of a URL") {
  const Workspace space;
  const std::string url = GENERATE("ftp://bob:SECRET@host/", "ftp://bob:a/b?SECRET@host",
                                   "bob:SECRET@host", "ftp://host/?token=a@SECRET");
  for (const Words& words :
       {Words{"compile", space.save(add_relu()), "--remote-cache", url},
        Words{"diff", "a", "b", "--remote-cache=" + url}, Words{"ops", "--remote-cache", url}}) {
    const ProcessResult result = space.run(words);
    CHECK(result.exit_code == 2);
    CHECK_THAT(result.err, !contains("SECRET"));
  }
}

TEST_CASE("a dash is standard output or input, and never the name of a new file") {
  const Workspace space;
  space.output({"compile", space.save(add_relu())});
  space.output({"cache", "export", "file"});
  const std::string archive = space.output({"cache", "export", "-"});
  CHECK(archive == read_file(space.path("file")));
  CHECK_THAT(space.output({"cache", "import", "-", "--cache-dir", "other"}, {.input = archive}),
             contains("2 entries"));
  CHECK(space.run({"cache", "export", "-", "--json"}).exit_code == 2);
  CHECK(space.run({"compile", "model.json", "-o", "-"}).exit_code == 2);

  const Words train = {"run",       sample("add_relu_train"), "-o",
                       "out",       "--random-inputs",        "--device",
                       "reference", "--save-params"};
  space.output(train + Words{"saved"});
  CHECK(space.output(train + Words{"-"}) == read_file(space.path("saved")));
  CHECK_FALSE(fs::exists(space.path("-")));
}

TEST_CASE("a leading tilde in a variable is the home folder") {
  const Workspace space;
  const std::string home = space.path("home");
  const ProcessResult result =
      space.shell("HOME=" + home + " GRAPHC_CACHE_DIR='~/kept' graphc cache stats --json");
  CHECK_THAT(result.out, contains(home + "/kept"));
}

TEST_CASE("weights behind a broken link are an error, and are never drawn at random instead") {
  const Workspace space;
  space.write("model.json", read_file(sample("mlp/model.json")));
  fs::create_symlink("moved", space.path(GENERATE("model.pdiparams", "__params__")));
  const ProcessResult result = space.run({"run", "model.json", "-o", "out", "--random-inputs",
                                          "--shape", "x=1,32", "--device", "reference"});
  CHECK(result.exit_code == 2);
  CHECK_THAT(result.err, contains("moved, which does not exist"));
}

TEST_CASE("an odd name is the same from the cache, and leaves a picture well formed") {
  const std::string name =
      GENERATE("x\xc2\x85", "x\xff", "x\xef\xbf\xbf", "&nbsp;&#1;]]>--", "\\xff");
  PirWriter pir;
  pir.output(pir.op("relu", {pir.input(name, {4})}, {{"struct_name", "/" + name + "/"}}));
  const Workspace space;
  space.save(pir);
  for (const char* bundle : {"cold", "warm"}) {
    CHECK(space.report({"compile", "model.json", "-o", bundle})["inputs"].at(0)["name"].text() ==
          name);
  }
  CHECK(files_below(space.path("cold")) == files_below(space.path("warm")));
  space.output({"viz", "warm", "-o", "a.svg"});
  CHECK_THAT(read_file(space.path("a.svg")), !contains("&nbsp;") && !contains("&#1;") &&
                                                 !contains("\xef\xbf\xbf") && !contains("\xff"));
}

TEST_CASE("the byte counts take any number of dynamic inputs") {
  constexpr int64_t count = 4100;
  PirWriter pir;
  for (int index = 0; index < count; ++index) {
    pir.output(pir.op("relu", {pir.input("x" + std::to_string(index), {-1, 3})}));
  }
  const Workspace space;
  CHECK_FALSE(space.keys(pir).empty());
}

}  // namespace
}  // namespace graphc::testing

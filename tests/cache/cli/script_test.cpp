#include "cached_builds.h"

namespace graphc::testing {
namespace {

namespace fs = std::filesystem;

ProcessResult run_script(const std::string& name, Words arguments,
                         std::map<std::string, std::string> environment = {}) {
  arguments.insert(arguments.begin(), source_path("scripts/" + name));
  environment.insert({{"GRAPHC", build_path("graphc")}, {"PYTHONDONTWRITEBYTECODE", "1"}});
  return Process(arguments, {.environment = environment}).wait();
}

bool has_python() {
  const bool found = Process({"sh", "-c", "command -v python3"}).wait().exit_code == 0;
  if (!found) report_skipped("python3 is not installed");
  return found;
}

TEST_CASE_METHOD(CachedBuilds, "compare_cache.sh builds near twins four ways") {
  const std::string twin = two_kernel_program(0.25, 2).save(scratch / "twin.json");
  const ProcessResult result = run_script("compare_cache.sh", {model, twin});
  CHECK(result.exit_code == 0);
  CHECK_THAT(result.out, contains("twin.json: identical (compiled 4 uncached, 2 cold, 0 warm, 1 "));
}

TEST_CASE_METHOD(CachedBuilds, "compare_cache.sh fails when cached builds differ") {
  const std::string faulty = scratch / "graphc";
  write_file_atomically(faulty, fmt::format("#!/bin/sh\ncase $* in *--no-cache*) set -- \"$@\" "
                                            "--fast-math;; esac\nexec '{}' \"$@\"\n",
                                            build_path("graphc")));
  fs::permissions(faulty, fs::perms::owner_all);
  const ProcessResult result = run_script("compare_cache.sh", {model}, {{"GRAPHC", faulty}});
  CHECK(result.exit_code == 1);
  CHECK_THAT(result.out, contains("DIFFERS"));
}

TEST_CASE_METHOD(CachedBuilds, "bench prints each of its tables") {
  if (!has_python()) return;
  fs::create_directories(scratch / "corpus/mine");
  fs::copy(model, scratch / "corpus/mine");
  fs::create_directory(scratch / "models");
  fs::copy(source_path("scripts/benchmark/programs/softmax/model.json"),
           scratch / "models/kv_static_cache.json");
  const ProcessResult result =
      run_script("bench", {"bias_gelu", "bias_gelu_dynamic", "--no-peers", "--repetitions=1",
                           "--ops=30", "--workloads", source_path("scripts/benchmark/programs"),
                           "--corpus", scratch / "corpus", "--models", scratch / "models"});
  CAPTURE(result.err);
  CHECK(result.exit_code == 0);
  for (const char* row :
       {"| bias_gelu | 1 / 1 / 268 | - | - |", "| bias_gelu_dynamic | 1 / 1 / 268 |",
        "| bias_gelu | elementwise | 268 |", "| mine | 6 | 2 |", "| fan out |",
        "| kv_static_cache |  | 1 | 0 | 134 |"}) {
    CHECK_THAT(result.out, contains(row));
  }
}

TEST_CASE_METHOD(CachedBuilds, "gpu_report.py works from a tarball, against the stand-in driver") {
  if (!has_python()) return;
  const std::string root = scratch / "graphc-1";
  const std::string programs = root + "/share/graphc/scripts/benchmark/programs/";
  for (const std::string name : {"small", "small_dynamic"}) {
    PirWriter pir;
    pir.output(pir.op("relu", {pir.input("x", {name == "small" ? 64 : -1, 64})}));
    fs::create_directories(programs + name);
    pir.save(programs + name + "/model.json");
  }
  fs::create_directory(root + "/bin");
  fs::create_symlink(build_path("graphc"), root + "/bin/graphc");
  fs::create_symlink(source_path("samples"), root + "/share/graphc/samples");
  const std::string tarball = scratch / "graphc.tar.gz";
  REQUIRE(Process({"tar", "-czf", tarball, "-C", scratch.path(), "graphc-1"}).wait().exit_code ==
          0);

  const Words arguments = {tarball, "--only=add_relu", "--only=small", "--only=small_dynamic"};
  std::map<std::string, std::string> environment = {
      {"LD_LIBRARY_PATH", build_path("tests/device/fake_driver")}};
  const ProcessResult result = run_script("gpu_report.py", arguments, environment);
  CAPTURE(result.err);
  CHECK(result.exit_code == 0);
  CHECK_THAT(result.out, contains("| add_relu | passed |") && contains("| small_dynamic | "));

  // A PyTorch that only claims a GPU, and a timing script that prints a warning first.
  write_file_atomically(scratch / "torch.py", "class cuda:\n  is_available = lambda: True\n");
  write_file_atomically(root + "/share/graphc/scripts/benchmark/torch_timing.py",
                        "import sys\nassert sys.argv[1:] == ['small_dynamic', 'float32', '64,64']\n"
                        "print('a warning\\n{\"seconds\": 2e-6, \"eager\": 3e-6}')\n");
  environment["PYTHONPATH"] = scratch.path();
  CHECK_THAT(run_script("gpu_report.py", {root, "--only=small_dynamic"}, environment).out,
             contains("| small_dynamic | 2.0 | 3.0 |"));

  const ProcessResult late =
      run_script("gpu_report.py", {root, "--minutes=0", "--only=small"}, environment);
  CHECK_THAT(late.out, contains("The time ran out"));
  CHECK(late.exit_code == 1);

  environment["CUDA_VISIBLE_DEVICES"] = "";
  CHECK(run_script("gpu_report.py", arguments, environment).exit_code == 3);
}

}  // namespace
}  // namespace graphc::testing

#include <glob.h>

#include <filesystem>
#include <optional>

#include "codegen/nvrtc.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

namespace fs = std::filesystem;

/// A folder's name as a glob pattern that matches only itself.
std::string quoted(const std::string& folder) {
  std::string pattern;
  for (const char letter : folder) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

/// The newest library in the folders that match `pattern`.
std::optional<std::string> library_in(const std::string& pattern) {
  glob_t matches{};
  std::optional<std::string> newest;
  if (glob((pattern + "/libnvrtc.so.1[2-9]").c_str(), 0, nullptr, &matches) == 0) {
    std::error_code error;
    const fs::path file = fs::canonical(matches.gl_pathv[matches.gl_pathc - 1], error);
    if (!error) newest = file.string();
  }
  globfree(&matches);
  return newest;
}

std::vector<std::string> search_patterns() {
  std::vector<std::string> patterns;
  const auto add_under = [&](const std::string& root, const char* pattern) {
    if (!root.empty()) patterns.push_back(quoted(root) + pattern);
  };
  constexpr const char* pip_package = "/lib/python3*/*-packages/nvidia/*/lib";

  std::error_code error;
  const fs::path own_folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  add_under(own_folder, "/nvrtc");
  // In a wheel the program lies in site-packages/graphc/bin, and NVRTC is a sibling package.
  add_under(own_folder, "/../../nvidia/cuda_nvrtc/lib");
  add_under(environment_path("CUDA_HOME"), "/lib64");
  add_under(environment_path("CUDA_PATH"), "/lib64");
  for (const std::string& folder : split(environment("LD_LIBRARY_PATH"), ":")) {
    add_under(folder, "");
  }
  add_under(environment("CONDA_PREFIX"), "/lib");
  add_under(environment("CONDA_PREFIX"), pip_package);
  add_under(environment("VIRTUAL_ENV"), pip_package);
  patterns.insert(patterns.end(), {"/usr/local/cuda/lib64", "/usr/local/cuda-*/lib64",
                                   "/opt/cuda/lib64", "/usr/lib/*-linux-gnu", "/usr/lib64"});
  // A Python installation keeps its packages beside the folder that holds its programs.
  for (const std::string& folder : split(environment("PATH"), ":")) {
    add_under(folder + "/..", pip_package);
  }
  if (!environment("HOME").empty()) add_under(environment("HOME") + "/.local", pip_package);
  return patterns;
}

}  // namespace

std::string find_nvrtc() {
  if (const std::string chosen = environment_path("GRAPHC_NVRTC"); !chosen.empty()) {
    std::error_code error;
    if (fs::is_regular_file(chosen, error)) return fs::canonical(chosen).string();
    for (const char* below : {"", "/lib64", "/lib"}) {
      if (auto library = library_in(quoted(chosen) + below)) return *library;
    }
    throw MachineError(
        "GRAPHC_NVRTC is '{}', which is neither NVRTC's libnvrtc.so nor a folder that holds it. "
        "Correct or unset it; `pip install nvidia-cuda-nvrtc-cu12` gets NVRTC",
        printable(chosen));
  }
  for (const std::string& pattern : search_patterns()) {
    if (auto library = library_in(pattern)) return *library;
  }
  throw MachineError(
      "cannot find NVRTC 12 or later. Get it with `pip install nvidia-cuda-nvrtc-cu12`, with "
      "`conda install -c conda-forge cuda-nvrtc` or from the CUDA Toolkit. If you have it, point "
      "GRAPHC_NVRTC at libnvrtc.so");
}

}  // namespace graphc

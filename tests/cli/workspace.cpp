#include "cli/workspace.h"

#include <algorithm>
#include <cmath>

#include "frontend/npy.h"
#include "support/error.h"
#include "support/file.h"

namespace graphc::testing {

std::string Workspace::write(const std::string& name, const std::string& bytes) const {
  write_file_atomically(path(name), bytes);
  return name;
}

ProcessOptions Workspace::inside(ProcessOptions options) const {
  options.environment.try_emplace("GRAPHC_CACHE_DIR", path("cache"));
  if (options.folder.empty()) options.folder = folder_.path();
  return options;
}

ProcessResult Workspace::run(const Words& arguments, ProcessOptions options) const {
  return run_graphc(arguments, inside(std::move(options)));
}

ProcessResult Workspace::shell(const std::string& script, ProcessOptions options) const {
  return Process({"bash", "-c", "PATH=$0:$PATH\n" + script, build_path("")},
                 inside(std::move(options)))
      .wait();
}

std::string Workspace::output(const Words& arguments, const ProcessOptions& options) const {
  return graphc_output(arguments, inside(options));
}

JsonDocument Workspace::report(Words arguments, const ProcessOptions& options) const {
  arguments.emplace_back("--json");
  return JsonDocument(output(arguments, options));
}

std::set<std::string> Workspace::keys(const PirWriter& pir, const Words& flags) const {
  const JsonDocument listing = report(Words{"keys", save(pir, "keyed.json")} + flags);
  std::set<std::string> digests;
  for (const JsonValue row : listing["keys"]) digests.emplace(row["key"].text());
  return digests;
}

std::vector<double> Workspace::numbers(const std::string& model, const Words& flags) const {
  const bool names_device = std::count(flags.begin(), flags.end(), "--device") > 0;
  const JsonDocument ran = report(Words{"run", model, "-o", "outputs", "--random-inputs"} + flags +
                                  (names_device ? Words{} : Words{"--device", "emulator"}));
  std::vector<double> elements;
  for (const JsonValue output : ran["outputs"]) {
    const Tensor tensor = read_npy(path(std::string(output["file"].text())));
    for (int64_t i = 0; i < tensor.element_count(); ++i) elements.push_back(tensor.real_at(i));
  }
  ensure(!elements.empty(), "a test program gives numbers");
  return elements;
}

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string sample(const std::string& name) { return source_path("samples/" + name); }

PirWriter add_relu(const std::vector<int64_t>& dims) {
  PirWriter pir;
  pir.output(pir.op("relu", {pir.op("add", {pir.input("x", dims), pir.input("y", dims)})}));
  return pir;
}

bool all_close(const std::vector<double>& a, const std::vector<double>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](double x, double y) { return std::abs(x - y) <= 1e-4 * (1 + std::abs(y)); });
}

size_t occurrences(const std::string& text, const std::string& piece) {
  size_t count = 0;
  for (size_t at = text.find(piece); at != std::string::npos; at = text.find(piece, at + 1))
    ++count;
  return count;
}

std::string replaced(std::string text, const std::string& piece, const std::string& replacement) {
  return text.replace(text.find(piece), piece.size(), replacement);
}

}  // namespace graphc::testing

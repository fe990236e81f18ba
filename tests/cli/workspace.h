#pragma once

#include <set>
#include <string>
#include <vector>

#include "testing/json_document.h"
#include "testing/locations.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {

using Words = std::vector<std::string>;

/// A folder in which graphc runs, with a cache that lasts as long as it does.
class Workspace {
public:
  std::string path(const std::string& relative) const { return folder_ / relative; }
  // These return the file's name.
  std::string write(const std::string& name, const std::string& bytes) const;
  std::string save(const PirWriter& pir, const std::string& name = "model.json") const {
    return write(name, pir.text());
  }

  ProcessResult run(const Words& arguments, ProcessOptions options = {}) const;
  /// Runs a bash script, in which `graphc` is on the PATH.
  ProcessResult shell(const std::string& script, ProcessOptions options = {}) const;
  /// The standard output of a run that must succeed.
  std::string output(const Words& arguments, const ProcessOptions& options = {}) const;
  /// The same with --json.
  JsonDocument report(Words arguments, const ProcessOptions& options = {}) const;

  /// The digests of a program's unique groups.
  std::set<std::string> keys(const PirWriter& pir, const Words& flags = {}) const;
  /// Runs on the emulator with seeded inputs, and returns all the outputs' elements.
  std::vector<double> numbers(const std::string& model, const Words& flags = {}) const;

private:
  ProcessOptions inside(ProcessOptions options) const;

  ScratchFolder folder_;
};

Words operator+(Words left, const Words& right);

std::string sample(const std::string& name);
/// `relu(x + y)`, in float32.
PirWriter add_relu(const std::vector<int64_t>& dims = {8, 16});
/// Whether each element is within 1e-4, relative or absolute.
bool all_close(const std::vector<double>& a, const std::vector<double>& b);
size_t occurrences(const std::string& text, const std::string& piece);
/// With the first `piece` replaced. Throws if there is none.
std::string replaced(std::string text, const std::string& piece, const std::string& replacement);

}  // namespace graphc::testing

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cache/store.h"
#include "support/file.h"
#include "support/text.h"
#include "testing/catch.h"
#include "testing/json_document.h"
#include "testing/pir_writer.h"
#include "testing/process.h"

namespace graphc::testing {

using Words = std::vector<std::string>;

/// `layers` times: a matrix product, then a kernel that scales by `factor`, a product, and a ReLU.
inline PirWriter two_kernel_program(double factor = 0.5, int layers = 1) {
  PirWriter pir;
  PirWriter::Value x = pir.input("x", {32, 32});
  const auto product = [&](const PirWriter::Value& value) {
    return pir.op("matmul", {value, value}, {{"transpose_x", false}, {"transpose_y", false}});
  };
  for (int layer = 0; layer < layers; ++layer) {
    x = pir.op("relu", {product(pir.op("tanh", {pir.scale(product(x), factor)}))});
  }
  pir.output(x);
  return pir;
}

/// A program and a cache folder that several runs of graphc share.
struct CachedBuilds {
  ScratchFolder scratch;
  std::string cache = scratch / "cache";
  std::string model = two_kernel_program().save(scratch / "model.json");

  Words with_cache(Words words) const {
    words.insert(words.end(), {"--cache-dir", cache});
    return words;
  }

  ProcessResult run(const Words& words, const ProcessOptions& options = {}) const {
    return run_graphc(with_cache(words), options);
  }

  JsonDocument report(Words words, const ProcessOptions& options = {}) const {
    words.emplace_back("--json");
    return JsonDocument(graphc_output(with_cache(words), options));
  }

  int64_t compilations() const { return report({"compile", model})["compiled"].integer(); }

  std::vector<std::string> entry_paths(cache::Kind kind) const {
    cache::Store store(cache, UINT64_MAX);
    std::vector<std::string> paths;
    for (const cache::StoredEntry& stored : store.list().entries) {
      if (stored.id.kind == kind) paths.push_back(store.path_of(stored.id));
    }
    return paths;
  }

  std::map<std::string, std::string> uncached_bundle() const {
    graphc_output({"compile", model, "--no-cache", "-o", scratch / "uncached"});
    return files_below(scratch / "uncached");
  }
};

inline size_t line_count(const std::string& text) { return split(text, "\n").size(); }

}  // namespace graphc::testing

#include "frontend/model_file.h"

#include <filesystem>
#include <map>

#include "frontend/npy.h"
#include "frontend/read_program.h"
#include "frontend/weights.h"
#include "legacy_writer.h"
#include "program/limits.h"
#include "support/error.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/locations.h"

namespace graphc::testing {
namespace {

using namespace std::string_literals;

std::string sample_json() { return read_file(source_path("samples/add_relu/model.json")); }

TEST_CASE("MODEL is a file, a folder or a prefix") {
  const ScratchFolder folder;
  const std::string path = folder / "模型 v1.2.json";
  write_file_atomically(path, sample_json());
  write_file_atomically(folder / "config.json", R"({"labels": []})");
  CHECK(locate_model(path) == path);
  CHECK(locate_model(folder.path()) == path);
  CHECK(locate_model(folder.path() + "/") == path);
  CHECK(locate_model(folder / "模型 v1.2") == path);
  CHECK(open_model(folder.path()).bytes == sample_json());
  CHECK_THROWS_WITH(locate_model(folder / "absent"), contains("absent: no such file"));
}

TEST_CASE("a folder must hold one program") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(locate_model(folder.path()), contains("holds no Paddle program"));

  write_file_atomically(folder / "main_program", LegacyWriter().bytes());
  CHECK(locate_model(folder.path()) == folder / "main_program");

  write_file_atomically(folder / "a.pdmodel", LegacyWriter().bytes());
  write_file_atomically(folder / "a.json", sample_json());
  CHECK(locate_model(folder.path()) == folder / "a.json");

  write_file_atomically(folder / "b.json", sample_json());
  CHECK_THROWS_WITH(locate_model(folder.path()),
                    contains("several programs") && contains("b.json"));
}

TEST_CASE("the format is told from the content, not the name") {
  CHECK(read_program({"model.pdmodel", sample_json()}).format == ProgramFormat::pir);
  CHECK(read_program({"model.json", LegacyWriter().bytes()}).format == ProgramFormat::program_desc);
}

TEST_CASE("a near miss is named with the file and the cause") {
  const Tensor tensor = Tensor::zeros(DType::f32, {2});
  const std::pair<std::string, std::string> near_misses[] = {
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 7\n", "a Git LFS pointer"},
      {"\n\n<!DOCTYPE html>\n<html></html>", "an HTML page"},
      {"PK\x03\x04rest", "an archive"},
      {"\x1f\x8b\x08rest", "an archive"},
      {"model/"s + std::string(251, '\0') + "ustar  ", "an archive"},
      {"\x08\x07\x12\x07pytorch", "an ONNX model"},
      {"\x80\x04\x95rest", "a Python pickle"},
      {"\x02\0\0\0\0\0\0\0{\"a\":"s, "a safetensors file"},
      {encode_weights({tensor}), "a weights file"},
      {encode_npy(tensor), "a NumPy array"},
      {"Global:\n  model_name: x\n", "plain text"},
      {"", "an empty file"},
      {std::string(100, '\0'), "a binary file"}};
  const ScratchFolder folder;
  const std::string path = folder / "model.json";
  for (const auto& near_miss : near_misses) {
    write_file_atomically(path, near_miss.first);
    CHECK_THROWS_WITH(read_program(open_model(folder.path())),
                      contains(path + ": it is " + near_miss.second));
  }
}

TEST_CASE("a file past the size limit is refused without being read") {
  const ScratchFolder folder;
  const std::string path = folder / "model.json";
  write_file_atomically(path, sample_json());
  std::filesystem::resize_file(path, max_program_bytes + 1);
  CHECK_THROWS_WITH(open_model(path), contains("too large"));
}

void count_refusals(const OpBlock& block, std::map<std::string, int>& counts) {
  for (const Op& op : block.ops) {
    if (!op.refusal.empty()) ++counts[op.name];
    for (const OpBlock& nested : op.blocks) count_refusals(nested, counts);
  }
}

TEST_CASE("the corpus reads, with its weights, and few of its ops are refused") {
  const auto corpus = corpus_folder();
  if (!corpus) return report_skipped("there is no corpus");
  std::map<std::string, int> refusals;
  for (const auto& entry : std::filesystem::directory_iterator(*corpus)) {
    if (!entry.is_directory()) continue;
    const ModelFile file = open_model(entry.path());
    const Program program = read_program(file);
    CHECK_FALSE(program.outputs.empty());
    count_refusals(program.body, refusals);
    const std::vector<WeightSpec> specs = weight_specs(program);
    if (const auto weights = find_weights(file.path, specs)) {
      CHECK(read_weights(*weights, specs).size() == program.parameters.size());
    }
  }
  for (const char* opaque : {"crf_decoding", "data_norm_grad", "gap", "gru", "sequence_pool"}) {
    refusals.erase(opaque);
  }
  CHECK(refusals.empty());
}

}  // namespace
}  // namespace graphc::testing

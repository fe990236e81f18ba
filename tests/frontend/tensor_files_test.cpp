#include <filesystem>

#include "frontend/model_file.h"
#include "frontend/npy.h"
#include "frontend/read_program.h"
#include "frontend/weights.h"
#include "support/error.h"
#include "support/file.h"
#include "testing/catch.h"
#include "testing/locations.h"

namespace graphc::testing {
namespace {

using namespace std::string_literals;

/// Holds 0, 1, 2, ...
Tensor counting(DType dtype, std::vector<int64_t> dims) {
  Tensor tensor = Tensor::zeros(dtype, std::move(dims));
  for (int64_t i = 0; i < tensor.element_count(); ++i) tensor.set_integer(i, i);
  return tensor;
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::vector<WeightSpec> two_specs() { return {{"b", DType::f32, {3}}, {"w", DType::f16, {2, 3}}}; }

std::vector<Tensor> two_tensors() {
  return {counting(DType::f32, {3}), counting(DType::f16, {2, 3})};
}

TEST_CASE("files that Paddle and NumPy wrote are written back byte for byte") {
  const Program program = read_program(open_model(source_path("samples/mlp")));
  const std::string weights = read_file(source_path("samples/mlp/model.pdiparams"));
  CHECK((encode_weights(parse_weights(weights, weight_specs(program))) == weights));

  const std::string array = read_file(source_path("samples/mlp/expected/output_0.npy"));
  CHECK((encode_npy(parse_npy(array)) == array));
}

TEST_CASE("every dtype and rank survives .npy and .pdiparams") {
  for (int code = 0; code < static_cast<int>(DType::opaque); ++code) {
    for (const std::vector<int64_t>& dims : {std::vector<int64_t>{}, {3}, {2, 0}, {2, 3, 2}}) {
      const Tensor tensor = counting(static_cast<DType>(code), dims);
      CHECK(parse_npy(encode_npy(tensor)) == tensor);
      CHECK(parse_weights(encode_weights({tensor}), {{"w", tensor.dtype, dims}})[0] == tensor);
    }
  }
  CHECK_THAT(encode_npy(counting(DType::bf16, {1})), contains("'<u2'"));
}

TEST_CASE(".npy may be in Fortran order, big-endian, or of version 2") {
  CHECK(parse_npy(npy("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 2), }",
                      {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11})) == counting(DType::u8, {2, 3, 2}));
  CHECK(parse_npy(npy(R"({"shape":(2L,2L),"fortran_order":True,"descr":">i2"})",
                      {0, 0, 0, 2, 0, 1, 0, 3})) == counting(DType::i16, {2, 2}));
  const std::string header = "{'descr': '|i1', 'fortran_order': False, 'shape': (1,)}";
  CHECK(parse_npy("\x93NUMPY\x02\x00"s + static_cast<char>(header.size()) + "\0\0\0"s + header +
                  '\0') == counting(DType::i8, {1}));
}

TEST_CASE("a bad .npy is refused with the cause") {
  const auto with = [](const std::string& description, const std::string& shape) {
    return parse_npy(
        npy("{'descr': " + description + ", 'fortran_order': False, 'shape': " + shape + "}", ""));
  };
  CHECK_THROWS_WITH(with("'<c8'", "()"), contains("dtype '<c8' is not supported"));
  CHECK_THROWS_WITH(with("'|O'", "()"), contains("dtype '|O' is not supported"));
  CHECK_THROWS_WITH(with("[('a', '<f4')]", "()"), contains("structured array"));
  CHECK_THROWS_WITH(with("'<f4'", "(x,)"), contains("damaged shape"));
  CHECK_THROWS_WITH(with("'<f4'", "(-1,)"), contains("cannot have the shape"));
  CHECK_THROWS_WITH(with("'<f4'", "(1000000000000,)"), contains("cut off"));
  CHECK_THROWS_WITH(with("'<f4'", "(4294967296, 4294967296)"), contains("too many elements"));
  CHECK_THROWS_WITH(parse_npy("PK\x03\x04"), contains("an archive"));
}

TEST_CASE("tensor files are refused at every length that they can be cut to") {
  const std::string array = encode_npy(counting(DType::f32, {3}));
  for (size_t size = 0; size < array.size(); ++size) {
    CHECK_THROWS_AS(parse_npy(array.substr(0, size)), InputError);
  }
  const std::string weights = encode_weights(two_tensors());
  for (size_t size = 1; size < weights.size(); ++size) {
    CHECK_THROWS_WITH(parse_weights(weights.substr(0, size), two_specs()),
                      contains("cut off") && contains("offset " + std::to_string(size)));
  }
}

TEST_CASE("another model's weights are refused") {
  const auto read_as_two = [](const std::vector<Tensor>& tensors) {
    return parse_weights(encode_weights(tensors), two_specs());
  };
  const Tensor b = two_tensors()[0];
  CHECK_THROWS_WITH(read_as_two({b, counting(DType::f16, {3, 2})}),
                    contains("'w' is float16[2, 3] in the program but float16[3, 2] here"));
  CHECK_THROWS_WITH(read_as_two({b, counting(DType::f32, {2, 3})}), contains("another model"));
  CHECK_THROWS_WITH(read_as_two({b}), contains("after 1 of 2 parameters"));
  CHECK_THROWS_WITH(read_as_two({b, two_tensors()[1], b}), contains("left over"));
  CHECK_THROWS_WITH(parse_weights("\x80\x04\x95rest", two_specs()), contains("pickle"));
}

TEST_CASE("a scalar weight may be stored with the shape [1]") {
  const std::string bytes = encode_weights({counting(DType::f32, {1})});
  CHECK(parse_weights(bytes, {{"rate", DType::f32, {}}})[0].dims.empty());
}

TEST_CASE("quantised weights may be stored as int8 though declared as floats") {
  CHECK(parse_weights(encode_weights({counting(DType::i8, {3})}), {{"w", DType::f32, {3}}})[0] ==
        counting(DType::f32, {3}));
}

TEST_CASE("weights are found beside the program, combined or in a file each") {
  const ScratchFolder folder;
  const std::string model = folder / "__model__";
  CHECK(find_weights(model, two_specs()) == std::nullopt);

  write_file_atomically(folder / "other.json", "{}");
  write_file_atomically(folder / "other.pdiparams", "");
  CHECK(find_weights(model, two_specs()) == std::nullopt);
  CHECK(find_weights(folder / "other.json", two_specs()) == folder / "other.pdiparams");

  write_file_atomically(folder / "__params__", encode_weights(two_tensors()));
  CHECK(find_weights(model, two_specs()) == folder / "__params__");
  CHECK(read_weights(folder / "__params__", two_specs()) == two_tensors());
  CHECK_THROWS_WITH(read_weights(folder.path(), two_specs()), contains("several weight files"));

  write_file_atomically(folder / "b", encode_weights({two_tensors()[0]}));
  CHECK(find_weights(model, two_specs()) == folder.path());
  CHECK_THROWS_WITH(read_weights(folder.path(), two_specs()), contains("/w: cannot read it"));
  write_file_atomically(folder / "w", encode_weights({two_tensors()[1]}));
  CHECK(read_weights(folder.path(), two_specs()) == two_tensors());
}

TEST_CASE("a parameter's name cannot lead out of the weights folder") {
  const ScratchFolder folder;
  std::filesystem::create_directories(folder / "weights/encoder");
  const Tensor tensor = counting(DType::f32, {1});
  write_file_atomically(folder / "outside", encode_weights({tensor}));
  write_file_atomically(folder / "weights/encoder/bias", encode_weights({tensor}));
  const auto read = [&](const std::string& name) {
    return read_weights(folder / "weights", {{name, DType::f32, {1}}})[0];
  };
  CHECK(read("encoder/bias") == tensor);
  CHECK_THROWS_WITH(read("../outside"), contains("leads out of this folder"));
  CHECK_THROWS_WITH(read("encoder/../../outside"), contains("leads out of this folder"));
  CHECK_THROWS_WITH(read(folder / "outside"), contains("leads out of this folder"));
}

}  // namespace
}  // namespace graphc::testing

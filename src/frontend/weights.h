#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.h"
#include "tensor/tensor.h"

namespace graphc {

/// What a program, or a bundle's plan, expects of one parameter.
struct WeightSpec {
  std::string name;
  DType dtype = DType::f32;
  std::vector<int64_t> dims;  ///< -1 accepts any size.
};

/// One for each of Program::parameters.
std::vector<WeightSpec> weight_specs(const Program& program);

/// The weights that lie beside a program file: a combined file, or the folder itself if it holds a
/// file per parameter.
std::optional<std::string> find_weights(const std::string& model_path,
                                        const std::vector<WeightSpec>& specs);

/// One tensor for each spec. `path` is a combined file, its prefix, or a folder that holds either
/// kind. A combined file has no names, so `specs` must be all the parameters, in file order.
/// Throws InputError, also for weights that belong to another model.
std::vector<Tensor> read_weights(const std::string& path, const std::vector<WeightSpec>& specs);

/// The same from the bytes of a combined file. Messages do not name the file.
std::vector<Tensor> parse_weights(std::string_view bytes, const std::vector<WeightSpec>& specs);

/// The bytes of a .pdiparams file. Paddle expects the tensors in ascending order of their names.
std::string encode_weights(const std::vector<Tensor>& tensors);

}  // namespace graphc

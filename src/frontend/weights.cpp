#include "frontend/weights.h"

#include <algorithm>

#include "frontend/byte_reader.h"
#include "frontend/element_types.h"
#include "frontend/file_kind.h"
#include "frontend/paths.h"
#include "frontend/source.h"
#include "program_desc.pb.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

constexpr std::string_view other_model = "These weights belong to another model";

void expect_version_zero(ByteReader& reader) {
  if (reader.take<uint32_t>() != 0) {
    throw InputError("there is no weight record at offset {}", reader.offset() - sizeof(uint32_t));
  }
}

Tensor read_record(ByteReader& reader) {
  expect_version_zero(reader);
  for (auto levels = reader.take<uint64_t>(); levels > 0; --levels) {
    reader.take(reader.take<uint64_t>());
  }
  expect_version_zero(reader);

  const size_t offset = reader.offset();
  const std::string_view header = reader.take(reader.take<uint32_t>());
  proto::TensorDesc desc;
  const bool parsed = header.size() <= INT32_MAX &&
                      desc.ParseFromArray(header.data(), static_cast<int>(header.size()));
  const auto type = element_type_of_code(desc.element_type());
  if (!parsed || !desc.has_element_type() || !type) {
    throw InputError("the tensor description at offset {} is damaged", offset);
  }

  Tensor tensor{type->dtype(), {desc.dims().begin(), desc.dims().end()}, {}};
  check_shape_limits(tensor.dims);
  const std::string_view data = reader.take(tensor.element_count() * type->size);
  if (tensor.dtype != DType::opaque) tensor.bytes.assign(data.begin(), data.end());
  return tensor;
}

Tensor converted(const Tensor& tensor, DType dtype) {
  Tensor result = Tensor::zeros(dtype, tensor.dims);
  const int64_t count = tensor.element_count();
  for (int64_t i = 0; i < count; ++i) result.set_integer(i, tensor.integer_at(i));
  return result;
}

void conform(Tensor& tensor, const WeightSpec& spec) {
  // Paddle's quantisation stores weights as int8 and leaves them declared as floats.
  if (tensor.dtype == DType::i8 && is_float(spec.dtype)) tensor = converted(tensor, spec.dtype);
  // Before Paddle 2.5 a scalar had the shape [1], and files mix the two.
  const std::vector<int64_t> one = {1};
  if ((tensor.dims == one && spec.dims.empty()) || (tensor.dims.empty() && spec.dims == one)) {
    tensor.dims = spec.dims;
  }
  const auto fits = [](int64_t wanted, int64_t dim) { return wanted < 0 || wanted == dim; };
  if (tensor.dtype != spec.dtype || !std::equal(spec.dims.begin(), spec.dims.end(),
                                                tensor.dims.begin(), tensor.dims.end(), fits)) {
    throw InputError("parameter '{}' is {}{} in the program but {}{} here. {}",
                     printable(spec.name), dtype_name(spec.dtype), format_dims(spec.dims),
                     dtype_name(tensor.dtype), format_dims(tensor.dims), other_model);
  }
}

std::vector<Tensor> read_weight_file(const std::string& path,
                                     const std::vector<WeightSpec>& specs) {
  const std::string bytes = read_if_kind(path, FileKind::weights);
  try {
    return parse_weights(bytes, specs);
  } catch (const InputError& error) {
    throw InputError("{}: {}", printable(path), error.what());
  }
}

/// The name comes from the program file, so it must not lead out of the folder. Paddle 1.x does
/// save a name such as "encoder/bias" in a subfolder.
bool stays_inside_folder(const std::string& name) {
  const std::vector<std::string> parts = split(name, "/");
  return !parts.empty() && name[0] != '/' && name.find('\0') == std::string::npos &&
         std::find(parts.begin(), parts.end(), "..") == parts.end();
}

bool holds_a_file_each(const std::string& folder, const std::vector<WeightSpec>& specs) {
  return std::any_of(specs.begin(), specs.end(), [&](const WeightSpec& spec) {
    return stays_inside_folder(spec.name) && is_file(folder + "/" + spec.name);
  });
}

std::vector<Tensor> read_a_file_each(const std::string& folder,
                                     const std::vector<WeightSpec>& specs) {
  std::vector<Tensor> tensors;
  for (const WeightSpec& spec : specs) {
    if (!stays_inside_folder(spec.name)) {
      throw InputError("{}: the parameter name '{}' leads out of this folder", printable(folder),
                       printable(spec.name));
    }
    tensors.push_back(std::move(read_weight_file(folder + "/" + spec.name, {spec})[0]));
  }
  return tensors;
}

std::vector<std::string> combined_files_in(const std::string& folder) {
  std::vector<std::string> paths = files_in(folder);
  std::erase_if(paths, [](const std::string& path) {
    const std::string name = file_name_of(path);
    return !name.ends_with(".pdiparams") && name != "__params__" && name != "params";
  });
  return paths;
}

}  // namespace

std::vector<WeightSpec> weight_specs(const Program& program) {
  std::vector<WeightSpec> specs;
  for (const NamedValue& parameter : program.parameters) {
    const ValueType& type = program.types[parameter.value];
    specs.push_back({parameter.name, type.dtype, type.dims});
  }
  return specs;
}

std::optional<std::string> find_weights(const std::string& model_path,
                                        const std::vector<WeightSpec>& specs) {
  if (model_path == "-") return std::nullopt;
  const std::string same_prefix = without_extension(model_path) + ".pdiparams";
  if (is_file(same_prefix)) return same_prefix;

  const std::string folder = folder_of(model_path);
  if (holds_a_file_each(folder, specs)) return folder;

  // A file under another name is taken only if it is alone and no other program claims it.
  std::vector<std::string> combined = combined_files_in(folder);
  std::erase_if(combined, [](const std::string& path) {
    const std::string prefix = without_extension(path);
    return is_file(prefix + ".json") || is_file(prefix + ".pdmodel");
  });
  if (combined.size() == 1) return combined[0];
  return std::nullopt;
}

std::vector<Tensor> read_weights(const std::string& path, const std::vector<WeightSpec>& specs) {
  if (!is_folder(path)) {
    const bool is_prefix = !is_file(path) && is_file(path + ".pdiparams");
    return read_weight_file(is_prefix ? path + ".pdiparams" : path, specs);
  }
  if (holds_a_file_each(path, specs)) return read_a_file_each(path, specs);
  const std::vector<std::string> combined = combined_files_in(path);
  if (combined.size() > 1) {
    throw InputError("{}: this folder holds several weight files; name one of {}", printable(path),
                     printable(join(combined, ", ")));
  }
  return combined.empty() ? read_a_file_each(path, specs) : read_weight_file(combined[0], specs);
}

std::vector<Tensor> parse_weights(std::string_view bytes, const std::vector<WeightSpec>& specs) {
  const FileKind kind = sniff_file_kind(bytes);
  const bool recognised = kind != FileKind::weights && kind != FileKind::unknown;
  if (recognised && !(bytes.empty() && specs.empty())) {
    throw InputError("{}", explain_wrong_kind(kind, "a Paddle weights file"));
  }

  ByteReader reader(bytes);
  std::vector<Tensor> tensors;
  for (const WeightSpec& spec : specs) {
    if (reader.remaining() == 0) {
      throw InputError("it ends at offset {}, after {} of {} parameters. {}, or are cut off",
                       reader.offset(), tensors.size(), specs.size(), other_model);
    }
    tensors.push_back(read_record(reader));
    conform(tensors.back(), spec);
  }
  if (reader.remaining() > 0) {
    throw InputError("{} bytes are left over after the program's {} parameters. {}",
                     reader.remaining(), specs.size(), other_model);
  }
  return tensors;
}

std::string encode_weights(const std::vector<Tensor>& tensors) {
  std::string bytes;
  for (const Tensor& tensor : tensors) {
    proto::TensorDesc desc;
    desc.set_element_type(element_type_code(tensor.dtype));
    for (const int64_t dim : tensor.dims) desc.add_dims(dim);
    const std::string header = desc.SerializeAsString();

    append_integer<uint32_t>(bytes, 0);  // Record version.
    append_integer<uint64_t>(bytes, 0);  // LoD levels.
    append_integer<uint32_t>(bytes, 0);  // Tensor version.
    append_integer<uint32_t>(bytes, header.size());
    bytes += header;
    bytes.append(tensor.data<char>(), tensor.bytes.size());
  }
  return bytes;
}

}  // namespace graphc

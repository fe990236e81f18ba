#include "frontend/npy.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "frontend/byte_reader.h"
#include "frontend/file_kind.h"
#include "frontend/source.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

constexpr std::pair<std::string_view, DType> type_codes[] = {
    {"b1", DType::boolean}, {"i1", DType::i8},  {"u1", DType::u8},  {"i2", DType::i16},
    {"i4", DType::i32},     {"i8", DType::i64}, {"f2", DType::f16}, {"u2", DType::bf16},
    {"f4", DType::f32},     {"f8", DType::f64}};

/// The header is a Python dict literal. Returns the text from the value of `key` onwards.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = colon == header.npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == header.npos) throw InputError("its header has no '{}'", key);
  return header.substr(start);
}

std::string_view type_description(std::string_view header) {
  const std::string_view value = value_of(header, "descr");
  if (value[0] != '\'' && value[0] != '"') {
    throw InputError("it holds a structured array; save a plain array of numbers");
  }
  return value.substr(1, value.find(value[0], 1) - 1);
}

DType dtype_of(std::string_view description) {
  const std::string_view code =
      description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
  for (const auto& [known, dtype] : type_codes) {
    if (known == code) return dtype;
  }
  throw InputError(
      "its dtype '{}' is not supported; save it as bool, int8 to int64, uint8 or float16 to "
      "float64",
      printable(description.substr(0, 20)));
}

std::vector<int64_t> dims_of(std::string_view header) {
  const std::string_view value = value_of(header, "shape");
  const size_t close = value.find(')');
  if (value[0] != '(' || close == value.npos) throw InputError("its header has a damaged shape");
  std::vector<int64_t> dims;
  // Python 2 ends long integers with L.
  for (const std::string& digits : split(value.substr(1, close - 1), ", L")) {
    const char* end = digits.data() + digits.size();
    const auto parsed = std::from_chars(digits.data(), end, dims.emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != end) {
      throw InputError("its header has a damaged shape");
    }
  }
  check_shape_limits(dims);
  return dims;
}

void swap_byte_order(Tensor& tensor) {
  const int size = dtype_size(tensor.dtype);
  for (auto element = tensor.bytes.begin(); element != tensor.bytes.end(); element += size) {
    std::reverse(element, element + size);
  }
}

void copy_from_column_major(std::string_view data, Tensor& tensor) {
  const size_t rank = tensor.dims.size();
  const int size = dtype_size(tensor.dtype);
  std::array<int64_t, max_rank> strides = {size};
  for (size_t axis = 1; axis < rank; ++axis) {
    strides[axis] = strides[axis - 1] * tensor.dims[axis - 1];
  }
  std::array<int64_t, max_rank> index = {};
  int64_t source = 0;
  for (size_t target = 0; target < tensor.bytes.size(); target += size) {
    std::memcpy(&tensor.bytes[target], &data[source], size);
    for (size_t axis = rank; axis-- > 0;) {
      source += strides[axis];
      if (++index[axis] < tensor.dims[axis]) break;
      source -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
}

std::string_view take_header(ByteReader& reader) {
  reader.take(magic.size());
  const auto major_version = reader.take<uint8_t>();
  reader.take<uint8_t>();
  return reader.take(major_version == 1 ? reader.take<uint16_t>() : reader.take<uint32_t>());
}

}  // namespace

Tensor read_npy(const std::string& path) {
  const std::string bytes = read_if_kind(path, FileKind::npy);
  try {
    return parse_npy(bytes);
  } catch (const InputError& error) {
    throw InputError("{}: {}", printable(path), error.what());
  }
}

Tensor parse_npy(std::string_view bytes) {
  if (!bytes.starts_with(magic)) {
    throw InputError("{}", explain_wrong_kind(sniff_file_kind(bytes), "a .npy file"));
  }
  ByteReader reader(bytes);
  const std::string_view header = take_header(reader);
  const std::string_view description = type_description(header);
  Tensor tensor{dtype_of(description), dims_of(header), {}};

  const std::string_view data = reader.take(tensor.element_count() * dtype_size(tensor.dtype));
  tensor.bytes.assign(data.begin(), data.end());
  if (value_of(header, "fortran_order").starts_with("True")) copy_from_column_major(data, tensor);
  if (description.starts_with('>')) swap_byte_order(tensor);
  if (tensor.dtype == DType::boolean) {
    for (uint8_t& byte : tensor.bytes) byte = byte != 0 ? 1 : 0;
  }
  return tensor;
}

std::string encode_npy(const Tensor& tensor) {
  const auto* code = std::find_if(std::begin(type_codes), std::end(type_codes),
                                  [&](const auto& entry) { return entry.second == tensor.dtype; });
  if (code == std::end(type_codes)) {
    throw InputError("a tensor of a type that graphc cannot compute with cannot be saved");
  }
  const std::string dims = format_dims(tensor.dims);
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  dtype_size(tensor.dtype) == 1 ? '|' : '<', code->first,
                  dims.substr(1, dims.size() - 2), tensor.dims.size() == 1 ? "," : "");
  // NumPy aligns the data to 64 bytes. Before the header come the magic, a version and a length.
  const size_t unpadded = magic.size() + 4 + header.size() + 1;
  header.append((64 - unpadded % 64) % 64, ' ');
  header += '\n';

  std::string bytes(magic);
  append_integer<uint16_t>(bytes, 1);
  append_integer<uint16_t>(bytes, header.size());
  bytes += header;
  bytes.append(tensor.data<char>(), tensor.bytes.size());
  return bytes;
}

}  // namespace graphc

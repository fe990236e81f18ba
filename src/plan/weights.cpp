#include "plan/weights.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <string_view>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

class MappedFile {
public:
  explicit MappedFile(const std::string& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) throw InputError("{}", std::generic_category().message(errno));
    struct stat status {};
    const bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    size_ = is_regular ? static_cast<size_t>(status.st_size) : 0;
    if (size_ > 0) pages_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (!is_regular) throw InputError("it is not a file");
    if (pages_ == MAP_FAILED) throw MachineError("cannot map {} into memory", printable(path));
  }
  ~MappedFile() {
    if (size_ > 0) munmap(pages_, size_);
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view bytes() const { return {static_cast<const char*>(pages_), size_}; }

  std::deque<Tensor> converted;  ///< Those that the file holds in another type.

private:
  void* pages_ = nullptr;
  size_t size_ = 0;
};

std::string_view take(std::string_view& rest, uint64_t count) {
  if (count > rest.size()) throw InputError("it is cut off, or is not a file of weights");
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

template <typename Integer>
Integer take(std::string_view& rest) {
  Integer value{};
  std::memcpy(&value, take(rest, sizeof(value)).data(), sizeof(value));
  return value;
}

uint64_t take_varint(std::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = take<uint8_t>(rest);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw InputError("a tensor's description is damaged");
}

struct StoredType {
  uint64_t code;
  DType dtype;
  int size;
};

constexpr StoredType stored_types[] = {
    {0, DType::boolean, 1},  {1, DType::i16, 2},     {2, DType::i32, 4},    {3, DType::i64, 8},
    {4, DType::f16, 2},      {5, DType::f32, 4},     {6, DType::f64, 8},    {19, DType::opaque, 8},
    {20, DType::u8, 1},      {21, DType::i8, 1},     {22, DType::bf16, 2},  {23, DType::opaque, 8},
    {24, DType::opaque, 16}, {32, DType::opaque, 1}, {33, DType::opaque, 1}};

/// The description is a protobuf message of two fields, which is no reason for a server to load
/// protobuf.
HostView take_record(std::string_view& rest) {
  constexpr uint64_t type_tag = 8, dim_tag = 16, packed_dims_tag = 18;
  uint32_t versions = take<uint32_t>(rest);
  for (auto levels = take<uint64_t>(rest); levels > 0; --levels) take(rest, take<uint64_t>(rest));
  versions |= take<uint32_t>(rest);
  if (versions != 0) throw InputError("it is not a file of weights");

  HostView view;
  const StoredType* type = std::end(stored_types);
  for (std::string_view fields = take(rest, take<uint32_t>(rest)); !fields.empty();) {
    const uint64_t tag = take_varint(fields);
    const uint64_t value = take_varint(fields);
    if (tag == type_tag) {
      type = std::ranges::find(stored_types, value, &StoredType::code);
    } else if (tag == dim_tag) {
      view.dims.push_back(static_cast<int64_t>(value));
    } else if (tag == packed_dims_tag) {
      for (std::string_view dims = take(fields, value); !dims.empty();) {
        view.dims.push_back(static_cast<int64_t>(take_varint(dims)));
      }
    } else {
      throw InputError("a tensor's description is damaged");
    }
  }
  if (type == std::end(stored_types) ||
      std::ranges::any_of(view.dims, [](int64_t dim) { return dim < 0; })) {
    throw InputError("a tensor's description is damaged");
  }
  check_shape_limits(view.dims);
  view.dtype = type->dtype;
  view.data = take(rest, Tensor{.dims = view.dims}.element_count() * type->size).data();
  return view;
}

/// Allows what Paddle allows: quantised weights that are declared as floats, and [1] for a scalar.
void conform(HostView& view, const Buffer& wanted, MappedFile& file) {
  if (view.dims.size() + wanted.shape.size() == 1 &&
      Tensor{.dims = view.dims}.element_count() == 1) {
    view.dims.assign(wanted.shape.size(), 1);
  }
  if (view.dtype != DType::i8 || !is_float(wanted.dtype)) return;
  Tensor& tensor = file.converted.emplace_back(Tensor::zeros(wanted.dtype, view.dims));
  for (int64_t i = 0, count = tensor.element_count(); i < count; ++i) {
    tensor.set_integer(i, static_cast<const int8_t*>(view.data)[i]);
  }
  view = HostView::of(tensor);
}

}  // namespace

Weights weights_of(std::shared_ptr<const std::vector<Tensor>> tensors) {
  Weights weights;
  for (const Tensor& tensor : *tensors) weights.tensors.push_back(HostView::of(tensor));
  weights.owner = std::move(tensors);
  return weights;
}

Weights map_weights(const std::string& path, const Plan& plan,
                    const std::optional<Digest>& checksum) try {
  const auto file = std::make_shared<MappedFile>(path);
  std::string_view rest = file->bytes();
  if (checksum && digest_of(rest) != *checksum) {
    throw InputError(
        "it is damaged: its checksum is not the one in plan.json. Compile the bundle again");
  }
  Weights weights{.owner = file};
  for (const NamedView& parameter : plan.parameters) {
    if (rest.empty()) {
      throw InputError("it ends after {} of {} parameters", weights.tensors.size(),
                       plan.parameters.size());
    }
    conform(weights.tensors.emplace_back(take_record(rest)), plan.buffers[parameter.view.buffer],
            *file);
  }
  if (!rest.empty()) {
    throw InputError("it holds more than the program's {} parameters", plan.parameters.size());
  }
  return weights;
} catch (const InputError& error) {
  throw InputError("{}: {}", printable(path), error.what());
}

}  // namespace graphc

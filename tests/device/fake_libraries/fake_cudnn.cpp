// A stand-in for cuDNN's backend API that computes convolutions on the CPU, in the order of the
// stand-in driver's streams. It works from the descriptors alone, by cuDNN's own definition.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "../fake_driver/controls.h"
#include "cuda/cudnn_api.h"
#include "tensor/tensor.h"

using namespace graphc;
using namespace graphc::cuda::dnn;

namespace {

enum Status { success = 0, not_initialized = 1001, bad_parameter = 2000, failed = 5000 };

using Numbers = std::vector<int64_t>;
constexpr int64_t workspace_bytes = 512;

/// One that is set as an attribute is copied.
struct Descriptor {
  Kind kind{};
  bool is_final = false;
  bool rounds_to_tf32 = false;
  std::map<Name, Numbers> numbers;
  std::map<Name, std::shared_ptr<const Descriptor>> parts;

  int64_t number(Name name) const { return numbers.at(name).at(0); }
  const Descriptor& part(Name name) const { return *parts.at(name); }
};

struct Convolution {
  std::array<Descriptor, 3> tensors;  ///< The image, the filter and the features.
  Descriptor window;
  size_t result;
};

Convolution convolution_of(const Descriptor& op) {
  const auto with = [&](Name image, Name filter, Name features, Name window, size_t result) {
    return Convolution{
        {op.part(image), op.part(filter), op.part(features)}, op.part(window), result};
  };
  using enum Name;
  if (op.kind == Kind::forward) {
    return with(forward_image, forward_filter, forward_features, forward_convolution, 2);
  }
  if (op.kind == Kind::backward_data) {
    return with(data_image, data_filter, data_features, data_convolution, 0);
  }
  return with(filter_image, filter_filter, filter_features, filter_convolution, 1);
}

Tensor zeros_like(const Descriptor& tensor) {
  const auto data = static_cast<Data>(tensor.number(Name::tensor_type));
  return Tensor::zeros(data == Data::float32   ? DType::f32
                       : data == Data::float64 ? DType::f64
                       : data == Data::float16 ? DType::f16
                                               : DType::bf16,
                       tensor.numbers.at(Name::tensor_dims));
}

/// Steps `index` to the next position within `dims`. False after the last.
bool advance(Numbers& index, const Numbers& dims) {
  for (size_t axis = dims.size(); axis-- > 0; index[axis] = 0) {
    if (++index[axis] < dims[axis]) return true;
  }
  return false;
}

/// Calls `use` with the offsets of each image element, filter element and feature that meet.
void for_each_product(const Convolution& convolution, const auto& use) {
  const auto list = [&](size_t tensor, Name name) {
    return convolution.tensors[tensor].numbers.at(name);
  };
  const Numbers image = list(0, Name::tensor_dims), features = list(2, Name::tensor_dims);
  const Numbers image_steps = list(0, Name::tensor_strides),
                filter_steps = list(1, Name::tensor_strides);
  const Numbers feature_steps = list(2, Name::tensor_strides);
  const auto& window = convolution.window.numbers;
  const Numbers strides = window.at(Name::filter_strides), dilations = window.at(Name::dilations);
  const Numbers padding = window.at(Name::padding_before);
  Numbers taps = list(1, Name::tensor_dims);
  const int64_t channels = std::exchange(taps[1], 1);
  const int64_t per_group = std::exchange(taps[0], 1) / (image[1] / channels);

  Numbers at(features.size());
  do {
    Numbers tap(taps.size());
    do {
      std::array<int64_t, 3> offsets = {
          at[0] * image_steps[0] + at[1] / per_group * channels * image_steps[1],
          at[1] * filter_steps[0], at[0] * feature_steps[0] + at[1] * feature_steps[1]};
      bool is_inside = true;
      for (size_t axis = 2; axis < at.size(); ++axis) {
        const int64_t pixel =
            at[axis] * strides[axis - 2] + tap[axis] * dilations[axis - 2] - padding[axis - 2];
        is_inside = is_inside && pixel >= 0 && pixel < image[axis];
        offsets[0] += pixel * image_steps[axis];
        offsets[1] += tap[axis] * filter_steps[axis];
        offsets[2] += at[axis] * feature_steps[axis];
      }
      for (int64_t channel = 0; is_inside && channel < channels; ++channel) {
        use(offsets);
        offsets[0] += image_steps[1];
        offsets[1] += filter_steps[1];
      }
    } while (advance(tap, taps));
  } while (advance(at, features));
}

void compute(const Convolution& convolution, const std::array<void*, 3>& pointers, double error) {
  std::array<std::vector<double>, 3> values;
  for (size_t i = 0; i < 3; ++i) {
    Tensor tensor = zeros_like(convolution.tensors[i]);
    if (i != convolution.result) fake_read(tensor.bytes.data(), pointers[i], tensor.bytes.size());
    values[i].resize(tensor.element_count());
    for (int64_t j = 0; j < std::ssize(values[i]); ++j) values[i][j] = tensor.real_at(j);
  }
  const size_t sum = convolution.result, left = (sum + 1) % 3, right = (sum + 2) % 3;
  for_each_product(convolution, [&](const std::array<int64_t, 3>& at) {
    values[sum][at[sum]] += values[left][at[left]] * values[right][at[right]];
  });
  Tensor result = zeros_like(convolution.tensors[sum]);
  for (int64_t j = 0; j < std::ssize(values[sum]); ++j) result.set_real(j, values[sum][j] + error);
  fake_write(pointers[sum], result.bytes.data(), result.bytes.size());
}

/// As on a real card, the first engine that it offers for float32 is not an exact one.
int64_t offer_engines(const Descriptor& heuristics, Descriptor* const* configs, int64_t most) {
  const int64_t count = std::min<int64_t>(most, 2);
  for (int64_t i = 0; i < count; ++i) {
    configs[i]->parts = heuristics.part(Name::heuristics_graph).parts;
    configs[i]->is_final = true;
    const Convolution convolution = convolution_of(configs[i]->part(Name::graph_operations));
    configs[i]->rounds_to_tf32 = i == 0 && convolution.tensors[0].number(Name::tensor_type) == 0;
  }
  return count;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Status cudnnCreate(void*** stream) {
  const std::function<void()> nothing = [] {};
  if (fake_enqueue(nullptr, &nothing) != 0) return not_initialized;  // No context is current.
  *stream = new void*(nullptr);
  return success;
}

Status cudnnDestroy(void** stream) {
  delete stream;
  return success;
}

Status cudnnSetStream(void** stream, void* chosen) {
  *stream = chosen;
  return success;
}

const char* cudnnGetErrorString(Status) { return "a status of the stand-in cuDNN"; }

Status cudnnBackendCreateDescriptor(Kind kind, Descriptor** descriptor) {
  *descriptor = new Descriptor{kind};
  return success;
}

Status cudnnBackendDestroyDescriptor(Descriptor* descriptor) {
  delete descriptor;
  return success;
}

Status cudnnBackendSetAttribute(Descriptor* descriptor, Name name, Type type, int64_t count,
                                const void* values) {
  if (descriptor->is_final) return bad_parameter;
  if (type == Type::descriptor) {
    const Descriptor* part = *static_cast<const Descriptor* const*>(values);
    descriptor->parts[name] = std::make_shared<Descriptor>(*part);
    return part->is_final ? success : bad_parameter;
  }
  const bool is_wide =
      type == Type::int64 || type == Type::pointer || type == Type::handle || type == Type::float64;
  const size_t size = is_wide ? 8 : 4;
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(&descriptor->numbers[name].emplace_back(),
                static_cast<const char*>(values) + i * size, size);
  }
  return success;
}

Status cudnnBackendGetAttribute(Descriptor* descriptor, Name name, Type /*type*/, int64_t most,
                                int64_t* count, void* values) {
  if (!descriptor->is_final || most < 1) return bad_parameter;
  *count = 1;
  if (name == Name::heuristics_results) {
    *count = offer_engines(*descriptor, static_cast<Descriptor**>(values), most);
  } else if (name == Name::config_engine) {
    **static_cast<Descriptor**>(values) = *descriptor;
  } else if (name == Name::engine_notes) {
    *count = descriptor->rounds_to_tf32 ? 1 : 0;
    *static_cast<Note*>(values) = Note::tensor_core;
  } else if (name == Name::plan_workspace) {
    *static_cast<int64_t*>(values) = workspace_bytes;
  } else {
    return bad_parameter;
  }
  return success;
}

Status cudnnBackendFinalize(Descriptor* descriptor) {
  descriptor->is_final = true;
  return success;
}

Status cudnnBackendExecute(void** stream, Descriptor* plan, Descriptor* pack) {
  if (!plan->is_final || !pack->is_final) return bad_parameter;
  const auto as_pointer = [](int64_t bits) { return reinterpret_cast<void*>(bits); };  // NOLINT
  const Descriptor& config = plan->part(Name::plan_config);
  const Convolution convolution = convolution_of(config.part(Name::graph_operations));
  const Numbers& ids = pack->numbers.at(Name::pack_ids);
  std::array<void*, 3> pointers{};
  for (size_t i = 0; i < 3; ++i) {
    const auto id = std::ranges::find(ids, convolution.tensors[i].number(Name::tensor_id));
    pointers[i] = as_pointer(pack->numbers.at(Name::pack_pointers).at(id - ids.begin()));
  }
  const std::function<void()> work = [=, workspace = as_pointer(pack->number(Name::pack_workspace)),
                                      error = config.rounds_to_tf32 ? 0.01 : 0] {
    fake_write(workspace, std::vector<char>(workspace_bytes, -1).data(), workspace_bytes);
    compute(convolution, pointers, error);
  };
  return fake_enqueue(*stream, &work) == 0 ? success : failed;
}

}  // extern "C"
#pragma GCC visibility pop

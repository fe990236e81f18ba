#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "capi/runtime.h"
#include "runtime/context.h"
#include "support/error.h"

// What lies behind the C API's handles, and what its functions share.
namespace graphc::capi {

struct TensorInfo {
  std::string name;
  DType dtype = DType::opaque;
  std::vector<int64_t> dims;
};

/// Shared by a model's handle, its contexts and the tensors that they have cloned.
struct LoadedModel {
  std::shared_ptr<Device> device;
  int gpu = -1;  ///< -1 for the emulator.
  bool has_checksum = true;
  std::optional<Model> model;
  std::array<std::vector<TensorInfo>, 4> tensors;  ///< By graphc_role.

  /// Throws InputError if there is no such tensor.
  const TensorInfo& info(int role, size_t index) const;
};

/// Turns the exception that is being handled into a status and this thread's message.
graphc_status status_of_exception(const LoadedModel* model) noexcept;

template <typename Work>
graphc_status guarded(const LoadedModel* model, const Work& work) noexcept {
  try {
    work();
    return GRAPHC_OK;
  } catch (...) {
    return status_of_exception(model);
  }
}

inline void require_pointer(const void* pointer, const char* name) {
  if (pointer == nullptr) throw InputError("`{}` is a null pointer", name);
}

/// Takes a struct from an older or a newer header. What it lacks is zero.
template <typename Options>
Options read_options(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  if (given->size < sizeof(given->size) || given->size > 4096) {
    throw InputError("the options' `size` is {}; set it to their sizeof", given->size);
  }
  std::memcpy(&options, given, std::min(given->size, sizeof(options)));
  const auto* bytes = reinterpret_cast<const char*>(given);
  for (size_t i = sizeof(options); i < given->size; ++i) {
    if (bytes[i] != 0) throw InputError("the options ask for something that this library lacks");
  }
  return options;
}

}  // namespace graphc::capi

struct graphc_model {
  std::shared_ptr<const graphc::capi::LoadedModel> loaded;
};

struct graphc_context {
  graphc_context(std::shared_ptr<const graphc::capi::LoadedModel> model,
                 const graphc_context_options& options)
      : loaded(std::move(model)), context(*loaded->model, options.stream), seed(options.seed) {}

  std::shared_ptr<const graphc::capi::LoadedModel> loaded;
  graphc::Context context;
  uint64_t seed;
  int64_t runs = 0;
  std::map<std::pair<int, size_t>, graphc::ShapedElements> lent;  ///< By role and index.

  // Kept for their capacity.
  std::vector<graphc::TensorRef> inputs;
  std::vector<std::optional<graphc::TensorRef>> outputs;
};

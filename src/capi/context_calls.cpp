#include <algorithm>
#include <memory>
#include <utility>

#include "capi/handles.h"
#include "capi/tensors.h"
#include "cuda/gpu.h"
#include "runtime/seeded.h"
#include "support/text.h"

using namespace graphc;
using namespace graphc::capi;

namespace {

template <typename Work>
graphc_status with_context(graphc_context* context, const Work& work) noexcept {
  return guarded(context != nullptr ? context->loaded.get() : nullptr, [&] {
    require_pointer(context, "context");
    work();
  });
}

std::string name_of(const LoadedModel& loaded, graphc_role role, size_t index) {
  constexpr const char* roles[] = {"input", "output", "parameter", "updated input"};
  const std::string name = printable(loaded.info(role, index).name);
  return fmt::format("{} {} ('{}')", roles[role], index, name);
}

/// Says in an error which tensor it is about.
template <typename Convert>
TensorRef checked(const Convert& convert, const DLTensor* tensor, const LoadedModel& loaded,
                  graphc_role role, size_t index) {
  try {
    return convert(tensor, loaded.gpu);
  } catch (const InputError& error) {
    throw InputError("{}: {}", name_of(loaded, role, index), error.what());
  }
}

void check_count(const LoadedModel& loaded, graphc_role role, size_t given, const char* noun) {
  const size_t wanted = loaded.tensors[role].size();
  if (given == wanted) return;
  throw InputError("the program has {}, not {}", counted(static_cast<int64_t>(wanted), noun),
                   given);
}

ShapedElements value_of(graphc_context& context, graphc_role role, size_t index) {
  context.loaded->info(role, index);
  if (role == GRAPHC_INPUT) throw InputError("a context does not keep its inputs");
  if (role == GRAPHC_PARAMETER) return context.context.parameter(index);
  return role == GRAPHC_OUTPUT ? context.context.output(index)
                               : context.context.updated_input(index);
}

bool stays_on_host(const graphc_context& context, const ShapedElements& value) {
  return context.loaded->gpu < 0 || value.elements->dtype == DType::opaque;
}

DLTensor describe_on_gpu(const graphc_context& context, DType dtype,
                         const std::vector<int64_t>& dims, DeviceAddress address) {
  return describe(to_dlpack(dtype), dims, cuda::as_pointer(address),
                  {kDLCUDA, context.loaded->gpu});
}

/// The runtime knows nothing of such a type, so its elements go as bytes.
void copy_opaque(Context& context, const ShapedElements& value, DLDataType dtype, TensorRef place,
                 const std::string& what) {
  const Tensor tensor = context.to_tensor(value);
  const DLDataType own = dtype_of(tensor);
  if (own.code != dtype.code || own.bits != dtype.bits || own.lanes != dtype.lanes ||
      !std::ranges::equal(tensor.dims, place.dims)) {
    throw InputError(
        "{} is {}, of DLPack's type {} with {} bits, but the memory given for it is not", what,
        format_dims(tensor.dims), own.code, own.bits);
  }
  const HostView bytes{DType::u8, {std::ssize(data_of(tensor))}, data_of(tensor).data()};
  place.dtype = bytes.dtype;
  place.dims = bytes.dims;
  context.copy_out({Elements::of(bytes), bytes.dims}, place, what);
}

struct Clone {
  Clone() = default;
  ~Clone() {
    if (address != 0) loaded->model->free_for_caller(address);
  }
  Clone(const Clone&) = delete;
  Clone& operator=(const Clone&) = delete;

  DLManagedTensor managed{};
  Tensor tensor;  ///< It has no bytes if the clone is on the GPU.
  std::shared_ptr<const LoadedModel> loaded;
  DeviceAddress address = 0;
};

}  // namespace

graphc_status graphc_context_create(const graphc_model* model,
                                    const graphc_context_options* options,
                                    graphc_context** context) {
  return guarded(nullptr, [&] {
    require_pointer(context, "context");
    *context = nullptr;
    require_pointer(model, "model");
    *context = new graphc_context(model->loaded, read_options(options));
  });
}

void graphc_context_release(graphc_context* context) { delete context; }

void* graphc_context_stream(const graphc_context* context) {
  return context != nullptr ? context->context.stream() : nullptr;
}

graphc_status graphc_run(graphc_context* context, const DLTensor* const* inputs, size_t input_count,
                         const DLTensor* const* outputs, size_t output_count) {
  return with_context(context, [&] {
    const LoadedModel& loaded = *context->loaded;
    check_count(loaded, GRAPHC_INPUT, input_count, "input");
    if (input_count > 0) require_pointer(inputs, "inputs");
    if (output_count > 0) require_pointer(outputs, "outputs");
    if (outputs != nullptr) check_count(loaded, GRAPHC_OUTPUT, output_count, "output");

    const auto to_own_input = [&](const DLTensor* tensor, int gpu) {
      return to_input(tensor, gpu, context->context.device());
    };
    context->inputs.clear();
    for (size_t i = 0; i < input_count; ++i) {
      context->inputs.push_back(checked(to_own_input, inputs[i], loaded, GRAPHC_INPUT, i));
    }
    context->outputs.assign(output_count, std::nullopt);
    for (size_t i = 0; i < output_count; ++i) {
      if (outputs[i] == nullptr) continue;
      context->outputs[i] = checked(to_destination, outputs[i], loaded, GRAPHC_OUTPUT, i);
    }
    // The inputs may point to the shapes of tensors that were lent, so those stay for now.
    auto lent = std::exchange(context->lent, {});
    for (auto& [place, value] : lent) value.elements = nullptr;
    context->context.run(context->inputs, context->outputs,
                         random_stream(context->seed, context->runs));
    ++context->runs;
  });
}

graphc_status graphc_wait(graphc_context* context) {
  return with_context(context, [&] { context->context.wait(); });
}

graphc_status graphc_get_tensor(graphc_context* context, graphc_role role, size_t index,
                                DLTensor* tensor) {
  return with_context(context, [&] {
    require_pointer(tensor, "tensor");
    const ShapedElements& value =
        context->lent.try_emplace({role, index}, value_of(*context, role, index)).first->second;
    if (stays_on_host(*context, value)) {
      const Tensor& held = context->context.lend_on_host(value);
      *tensor = describe(dtype_of(held), value.dims, data_of(held).data());
    } else {
      *tensor = describe_on_gpu(*context, value.elements->dtype, value.dims,
                                context->context.lend(value));
    }
  });
}

graphc_status graphc_copy_tensor(graphc_context* context, graphc_role role, size_t index,
                                 const DLTensor* destination) {
  return with_context(context, [&] {
    const LoadedModel& loaded = *context->loaded;
    const ShapedElements value = value_of(*context, role, index);
    const TensorRef place = checked(to_destination, destination, loaded, role, index);
    const std::string what = name_of(loaded, role, index);
    if (value.elements->dtype == DType::opaque) {
      copy_opaque(context->context, value, destination->dtype, place, what);
    } else {
      context->context.copy_out(value, place, what);
    }
  });
}

graphc_status graphc_clone_tensor(graphc_context* context, graphc_role role, size_t index,
                                  DLManagedTensor** clone) {
  return with_context(context, [&] {
    require_pointer(clone, "clone");
    *clone = nullptr;
    const ShapedElements value = value_of(*context, role, index);
    auto copy = std::make_unique<Clone>();
    Tensor& tensor = copy->tensor;
    if (stays_on_host(*context, value)) {
      tensor = context->context.to_tensor(value);
      copy->managed.dl_tensor = describe(dtype_of(tensor), tensor.dims, data_of(tensor).data());
    } else {
      tensor.dims = value.dims;
      copy->loaded = context->loaded;
      copy->address = copy->loaded->model->allocate_for_caller(value.elements->bytes());
      context->context.device().copy_to_device(copy->address, *value.elements);
      copy->managed.dl_tensor =
          describe_on_gpu(*context, value.elements->dtype, tensor.dims, copy->address);
    }
    context->context.wait();
    copy->managed.manager_ctx = copy.get();
    copy->managed.deleter = [](DLManagedTensor* self) {
      delete static_cast<Clone*>(self->manager_ctx);
    };
    *clone = &copy.release()->managed;
  });
}

int64_t graphc_context_counter(const graphc_context* context, graphc_counter counter) {
  if (context == nullptr) return -1;
  const ContextCounters counters = context->context.counters();
  switch (counter) {
    case GRAPHC_RUNS: return counters.runs;
    case GRAPHC_INSTANCES_PREPARED: return counters.instances;
    case GRAPHC_KERNEL_LAUNCHES: return counters.launches;
    case GRAPHC_GRAPH_LAUNCHES: return counters.graph_launches;
    case GRAPHC_HOST_STEPS: return counters.host_steps;
    case GRAPHC_DEVICE_ALLOCATIONS: return counters.memory.allocations;
    case GRAPHC_ARENA_BYTES: return static_cast<int64_t>(counters.arena_bytes);
    case GRAPHC_DEVICE_BYTES: return static_cast<int64_t>(counters.memory.held_bytes);
  }
  return -1;
}

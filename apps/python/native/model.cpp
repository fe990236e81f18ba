#include "model.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "capi/embedding.h"
#include "check/full_host_code.h"
#include "interruptible_emulator.h"
#include "planner/plan_functions.h"
#include "support/error.h"
#include "support/parallel.h"

namespace graphc::python {
namespace {

namespace nb = nanobind;

/// Stores a result of an op. None stands for one that nothing reads.
void store_result(const graphc_op_call& call, size_t index, nb::handle result) {
  DLTensor tensor = call.results[index];
  std::vector<int64_t> shape(tensor.shape, tensor.shape + tensor.ndim);
  Array array;
  if (result.is_none()) {
    std::ranges::replace(shape, -1, 0);
    tensor.shape = shape.data();
    if (tensor.dtype.bits == 0) tensor.dtype = {kDLComplex, 64, 1};
  } else {
    array = nb::cast<Array>(result);
    tensor = borrow(array);
  }
  void* memory = call.allocate(&call, index, tensor.dtype, tensor.ndim, tensor.shape);
  if (memory == nullptr) return;  // The runtime reports why.
  if (result.is_none()) {
    std::memset(memory, 0, byte_count(tensor));
  } else if (byte_count(tensor) > 0) {
    std::memcpy(memory, tensor.data, byte_count(tensor));
  }
}

void run_in_python(nb::handle run_op, const graphc_op_call& call) {
  nb::list inputs;
  for (size_t index = 0; index < call.input_count; ++index) {
    inputs.append(wrap(call.inputs[index], nb::handle(), Form::numpy));
  }
  const nb::object results = run_op(call.name, call.attributes, inputs, call.result_count);
  if (nb::isinstance<nb::str>(results)) throw InputError("{}", nb::cast<std::string>(results));
  if (nb::len(results) != call.result_count) {
    throw InputError("it gave {} tensors, and the op has {}", nb::len(results), call.result_count);
  }
  for (size_t index = 0; index < call.result_count; ++index) {
    store_result(call, index, nb::object(results[index]));
  }
}

}  // namespace

Model::Model(const std::string& bundle, std::optional<int> gpu,
             const std::optional<std::string>& weights, const std::vector<std::string>& op_names,
             nb::object run_op)
    : run_op_(std::move(run_op)) {
  std::vector<graphc_op> ops;
  for (const std::string& name : op_names) ops.push_back({name.c_str(), serve_op, this});
  ops.push_back({nullptr, serve_op, this});
  const graphc_model_options options{.size = sizeof options,
                                     .gpu = gpu.value_or(0),
                                     .weights = weights ? weights->c_str() : nullptr,
                                     .ops = ops.data(),
                                     .op_count = ops.size(),
                                     .notice = hear_notice,
                                     .notice_data = this};
  capi::PlugIns plug_ins{gpu ? nullptr : make_interruptible_emulator(),
                         full_host_code(usable_cores()), check_plan_functions};
  const nb::gil_scoped_release released;
  model_.reset(capi::load_model(bundle, &options, std::move(plug_ins)));
}

nb::list Model::describe(graphc_role role) const {
  nb::list rows;
  for (size_t index = 0; index < graphc_model_count(get(), role); ++index) {
    const char* name = nullptr;
    DLTensor type{};
    check(graphc_model_describe(get(), role, index, &name, &type));
    rows.append(nb::make_tuple(nb::bytes(name), dtype_name(type.dtype),
                               std::vector(type.shape, type.shape + type.ndim)));
  }
  return rows;
}

std::vector<std::string> Model::take_notices() {
  const std::lock_guard lock(notices_mutex_);
  return std::exchange(notices_, {});
}

const char* Model::serve_op(void* self, const graphc_op_call* call) {
  thread_local std::string failure;  // It must outlive this call.
  const nb::gil_scoped_acquire acquired;
  try {
    run_in_python(static_cast<Model*>(self)->run_op_, *call);
    return nullptr;
  } catch (nb::python_error& error) {
    failure = error.what();
    // Ctrl-C came outside the function's own handler, so Python must hear it again.
    if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  return failure.c_str();
}

void Model::hear_notice(void* self, const char* message) {
  Model& model = *static_cast<Model*>(self);
  const std::lock_guard lock(model.notices_mutex_);
  model.notices_.emplace_back(message);
}

Context::Context(const Model& model, uint64_t seed) {
  const graphc_context_options options{.size = sizeof options, .seed = seed};
  const nb::gil_scoped_release released;
  graphc_context* context = nullptr;
  check(graphc_context_create(model.get(), &options, &context));
  context_.reset(context);
}

uintptr_t Context::stream() const {
  return reinterpret_cast<uintptr_t>(graphc_context_stream(get()));
}

void Context::run(const std::vector<Array>& inputs) {
  std::vector<DLTensor> tensors;
  for (const Array& input : inputs) tensors.push_back(borrow(input));
  std::vector<const DLTensor*> pointers;
  for (const DLTensor& tensor : tensors) pointers.push_back(&tensor);

  std::optional<Error> failure;
  {
    const nb::gil_scoped_release released;
    const auto note = [&](graphc_status status) {
      if (status != GRAPHC_OK && !failure) failure.emplace(ExitCode(status), graphc_last_error());
    };
    note(graphc_run(get(), pointers.data(), pointers.size(), nullptr, 0));
    // After a failure too: the inputs are borrowed until then.
    note(graphc_wait(get()));
  }
  if (failure) throw Error(*failure);
}

nb::object Context::result(graphc_role role, size_t index, Form form) {
  return form == Form::on_gpu ? copy_on_gpu(role, index) : copy_to_host(role, index, form);
}

nb::object Context::copy_to_host(graphc_role role, size_t index, Form form) {
  constexpr std::align_val_t alignment{256};  // As DLPack asks.
  DLTensor lent{};
  check(graphc_get_tensor(get(), role, index, &lent));
  std::vector<int64_t> shape(lent.shape, lent.shape + lent.ndim);
  const DLTensor copy{.data = operator new(byte_count(lent), alignment),
                      .device = {kDLCPU, 0},
                      .ndim = lent.ndim,
                      .dtype = lent.dtype,
                      .shape = shape.data()};
  const nb::capsule owner(copy.data, [](void* data) noexcept { operator delete(data, alignment); });
  if (byte_count(copy) > 0) {
    const nb::gil_scoped_release released;
    if (lent.device.device_type == kDLCPU) {
      std::memcpy(copy.data, lent.data, byte_count(copy));
    } else {
      check(graphc_copy_tensor(get(), role, index, &copy));
    }
  }
  return wrap(copy, owner, form);
}

nb::object Context::copy_on_gpu(graphc_role role, size_t index) {
  DLManagedTensor* clone = nullptr;
  {
    const nb::gil_scoped_release released;
    check(graphc_clone_tensor(get(), role, index, &clone));
  }
  const nb::capsule owner(clone, [](void* pointer) noexcept {
    auto* managed = static_cast<DLManagedTensor*>(pointer);
    managed->deleter(managed);
  });
  return wrap(clone->dl_tensor, owner, Form::on_gpu);
}

}  // namespace graphc::python

#include "capi/supplied_ops.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "capi/tensors.h"
#include "plan/json_values.h"
#include "support/error.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc::capi {
namespace {

struct Results {
  std::vector<std::optional<Tensor>> tensors;
  std::string refusal;
};

void* allocate_result(const graphc_op_call* call, size_t index, DLDataType dtype, int ndim,
                      const int64_t* shape) noexcept {
  Results& results = *static_cast<Results*>(call->internal);
  try {
    if (index >= results.tensors.size()) throw InputError("the op has no such result");
    if (ndim < 0 || ndim > static_cast<int>(max_rank) || (ndim > 0 && shape == nullptr)) {
      throw InputError("its shape is not valid");
    }
    Tensor& tensor = results.tensors[index].emplace(make_tensor(dtype, {shape, shape + ndim}));
    tensor.bytes.reserve(1);  // Null would mean failure.
    return const_cast<uint8_t*>(data_of(tensor).data());
  } catch (const std::exception& error) {
    results.refusal = fmt::format("result {} cannot be allocated: {}", index, error.what());
    return nullptr;
  }
}

std::vector<Tensor> run_op(const graphc_op& op, const std::string& name, int32_t index,
                           const HostCall& call) {
  std::vector<DLTensor> inputs;
  inputs.reserve(call.inputs.size());
  for (const Tensor& input : call.inputs) {
    if (dtype_of(input).bits == 0) {
      throw InputError("operand {} has no known type. graphc cannot load a complex weight, for one",
                       inputs.size());
    }
    inputs.push_back(describe(dtype_of(input), input.dims, data_of(input).data()));
  }
  std::vector<DLTensor> declared;
  declared.reserve(call.results.size());
  for (const ExpectedResult& result : call.results) {
    declared.push_back(describe(to_dlpack(result.dtype), result.dims, nullptr));
  }
  JsonWriter attributes;
  write_attributes(attributes, call.attributes);
  Results results{std::vector<std::optional<Tensor>>(declared.size())};
  const graphc_op_call request{
      name.c_str(),    attributes.text().c_str(), index,           inputs.data(), inputs.size(),
      declared.data(), declared.size(),           allocate_result, &results};

  const char* failure = op.function(op.user_data, &request);
  if (!results.refusal.empty()) throw InputError("{}", results.refusal);
  if (failure != nullptr) throw InputError("its supplier failed: {}", failure);
  std::vector<Tensor> tensors;
  for (std::optional<Tensor>& tensor : results.tensors) {
    if (!tensor) throw InputError("the function given for it made no result {}", tensors.size());
    tensors.push_back(std::move(*tensor));
  }
  return tensors;
}

}  // namespace

void supply_ops(HostCode& host, std::span<const graphc_op> ops) {
  // The empty name stands for any op.
  const auto table = std::make_shared<std::map<std::string, graphc_op, std::less<>>>();
  for (const graphc_op& op : ops) {
    const std::string name = op.name != nullptr ? op.name : "";
    if (op.function == nullptr) {
      throw InputError("the function for the op '{}' is a null pointer", printable(name));
    }
    (*table)[name] = op;
  }
  host.supplies_op = [table](std::string_view name) {
    return table->contains(name) || table->contains("");
  };
  host.run_supplied_op = [table](std::string_view name, int32_t index, const HostCall& call) {
    const auto found = table->find(name);
    return run_op(found != table->end() ? found->second : table->at(""), std::string(name), index,
                  call);
  };
}

}  // namespace graphc::capi

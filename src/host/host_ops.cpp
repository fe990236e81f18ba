#include "host/host_ops.h"

#include <algorithm>
#include <optional>

#include "host/host_table.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

std::optional<host::HostOp> find_host_op(std::string_view name) {
  using namespace host;
  const auto families = {
      convolution_ops,
      convolution_gradient_ops,
      deformable_convolution_ops,
      recurrent_ops,
      sorting_ops,
      selection_ops,
      log_sum_ops,
      inverse_ops,
      scatter_ops,
      suppression_ops,
      proposal_ops,
      region_ops,
      decoding_ops,
  };
  for (const auto family : families) {
    for (const HostOp& op : family()) {
      if (op.name == name) return op;
    }
  }
  return std::nullopt;
}

bool has_type(const Tensor& tensor, const ExpectedResult& expected) {
  return tensor.dtype == expected.dtype &&
         std::equal(tensor.dims.begin(), tensor.dims.end(), expected.dims.begin(),
                    expected.dims.end(), [](int64_t actual, int64_t wanted) {
                      return wanted == ExpectedResult::unknown || actual == wanted;
                    });
}

void check_results(const std::vector<Tensor>& results,
                   const std::vector<ExpectedResult>& expected) {
  if (results.size() != expected.size()) {
    throw InputError("it has {} results, not {}", results.size(), expected.size());
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (has_type(results[i], expected[i])) continue;
    throw InputError("result {} is {} {}, but the plan expects {} {}", i,
                     dtype_name(results[i].dtype), format_dims(results[i].dims),
                     dtype_name(expected[i].dtype), format_dims(expected[i].dims));
  }
}

}  // namespace

bool has_host_code(std::string_view name) { return find_host_op(name).has_value(); }

std::vector<Tensor> run_on_host(std::string_view name, const HostCall& call) {
  const std::optional<host::HostOp> op = find_host_op(name);
  if (!op) throw InputError("graphc has no code that runs the op '{}'", printable(name));
  try {
    std::vector<Tensor> results = op->run(call);
    check_results(results, call.results);
    return results;
  } catch (const InputError& error) {
    throw InputError("{}: {}", name, error.what());
  }
}

}  // namespace graphc

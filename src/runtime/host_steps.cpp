#include "runtime/host_steps.h"

#include <algorithm>

#include "runtime/kernel_command.h"

namespace graphc {
namespace {

bool mentions_any(const Dim& dim, const std::vector<Symbol>& symbols) {
  std::vector<Symbol> used;
  collect_symbols(dim, used);
  return std::find_first_of(used.begin(), used.end(), symbols.begin(), symbols.end()) != used.end();
}

std::vector<Tensor> run_gemm(const Model& model, const Step& step, const Sizes& sizes,
                             const std::vector<const Tensor*>& inputs) {
  const std::optional<GemmArguments> gemm = gemm_arguments(model, step, sizes);
  const Buffer& buffer = model.plan().buffers[step.outputs[0]];
  std::vector<Tensor> results;
  results.push_back(Tensor::zeros(buffer.dtype, sizes.evaluate(buffer.shape)));
  if (gemm) model.host().run_gemm(*gemm, inputs[0]->bytes, inputs[1]->bytes, results[0].bytes);
  return results;
}

}  // namespace

std::vector<Tensor> run_host_step(const Model& model, const Step& step, const Sizes& sizes,
                                  const std::vector<const Tensor*>& inputs) {
  if (step.kind == Step::Kind::gemm) return run_gemm(model, step, sizes, inputs);
  const HostCode& host = model.host();
  HostCall call{.attributes = step.attributes, .threads = host.threads};
  for (size_t i = 0; i < inputs.size(); ++i) {
    call.inputs.push_back(
        {inputs[i]->dtype, sizes.evaluate(step.inputs[i].shape), inputs[i]->bytes});
  }
  for (const BufferId output : step.outputs) {
    const Buffer& buffer = model.plan().buffers[output];
    ExpectedResult& expected = call.results.emplace_back();
    expected.dtype = buffer.dtype;
    for (const Dim& dim : buffer.shape) {
      expected.dims.push_back(mentions_any(dim, step.binds) ? ExpectedResult::unknown
                                                            : sizes.evaluate(dim));
    }
  }
  if (step.is_supported && host.has_op(step.name)) return host.run_op(step.name, call);
  return host.run_supplied_op(step.name, step.ops.empty() ? -1 : step.ops.back(), call);
}

}  // namespace graphc

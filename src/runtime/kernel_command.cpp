#include "runtime/kernel_command.h"

#include "launch/scalars.h"
#include "support/error.h"

namespace graphc {

void check_view(const Plan& plan, const View& view, const Sizes& sizes) {
  const Shape& whole = plan.buffers[view.buffer].shape;
  if (sizes.element_count(view.shape) == sizes.element_count(whole)) return;
  throw InputError("a tensor of {} cannot be reshaped to {}", format_dims(sizes.evaluate(whole)),
                   format_dims(sizes.evaluate(view.shape)));
}

void check_input_views(const Plan& plan, const Step& step, const Sizes& sizes) {
  for (const View& input : step.inputs) check_view(plan, input, sizes);
}

void bind_key_sizes(const Plan& plan, const Step& step, const Sizes& sizes, Sizes& key_sizes) {
  const std::vector<Symbol>& symbols = plan.groups[step.group].key.symbols;
  for (size_t i = 0; i < symbols.size(); ++i) {
    key_sizes.bind(symbols[i], sizes.evaluate(step.symbols[i]));
  }
}

bool suits(const Variant& variant, Sizes& key_sizes) {
  for (const Constraint& condition : variant.conditions) {
    if (!key_sizes.satisfy(condition)) return false;
  }
  return true;
}

const Variant& choose_variant(const std::vector<Variant>& variants, Sizes& key_sizes) {
  for (const Variant& variant : variants) {
    if (suits(variant, key_sizes)) return variant;
  }
  throw InputError("no variant of a kernel fits these sizes");
}

bool fill_kernel_command(const Model& model, const Step& step, const Variant& variant,
                         const Sizes& key_sizes, Command& command) {
  DeviceLaunch& launch = command.launch;
  launch.arguments.assign(step.inputs.size() + step.outputs.size(), DeviceArgument::pointer(0));
  launch.grid[0] = static_cast<uint64_t>(key_sizes.evaluate(variant.blocks));
  if (launch.grid[0] == 0) return false;
  launch.block[0] = static_cast<uint64_t>(key_sizes.evaluate(variant.threads[0]));
  launch.block[1] = static_cast<uint64_t>(key_sizes.evaluate(variant.threads[1]));
  launch.dynamic_shared_bytes = static_cast<uint32_t>(variant.dynamic_shared_bytes);
  for (const ScalarArgument& scalar : variant.scalars) {
    launch.arguments.push_back({scalar_bits(scalar, key_sizes.evaluate(scalar.value)),
                                static_cast<uint32_t>(scalar.bits / 8)});
  }
  command.kernel = model.function_of(step.group, variant);
  command.library = nullptr;
  return true;
}

std::optional<GemmArguments> gemm_arguments(const Model& model, const Step& step,
                                            const Sizes& sizes) {
  const std::vector<Buffer>& buffers = model.plan().buffers;
  const uint64_t a = bytes_of(buffers[step.inputs[0].buffer], sizes);
  const uint64_t b = bytes_of(buffers[step.inputs[1].buffer], sizes);
  const uint64_t c = bytes_of(buffers[step.outputs[0]], sizes);
  // cuBLAS would refuse the strides of an empty operand.
  if (a == 0 || b == 0 || c == 0) return std::nullopt;

  const Gemm& gemm = step.gemm;
  const auto matrix = [&](const Gemm::Matrix& layout) {
    return GemmArguments::Matrix{layout.transposed, sizes.evaluate(layout.offset),
                                 sizes.evaluate(layout.leading),
                                 sizes.evaluate(layout.batch_stride)};
  };
  const GemmArguments arguments{gemm.dtype,
                                sizes.evaluate(gemm.m),
                                sizes.evaluate(gemm.n),
                                sizes.evaluate(gemm.k),
                                sizes.evaluate(gemm.batch_count),
                                matrix(gemm.a),
                                matrix(gemm.b),
                                matrix(gemm.c)};
  model.host().check_gemm(arguments, a, b, c);
  const __int128 written = __int128{arguments.m} * arguments.n * arguments.batch_count;
  if (written * dtype_size(gemm.dtype) != c) throw InputError("a GEMM does not fill its result");
  return arguments;
}

}  // namespace graphc

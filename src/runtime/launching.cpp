#include "runtime/launching.h"

#include <optional>

#include "runtime/architecture.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {

size_t choose_architecture(const Plan& plan, const Device& device) {
  const std::optional<std::string> own = device.arch();
  if (!own || plan.groups.empty()) return 0;
  const std::optional<size_t> best = nearest_architecture(plan.architectures, *own);
  if (best) return *best;
  throw InputError("the kernels are for {}, which {} cannot run; compile with --arch {}",
                   printable(join(plan.architectures, ", ")), device.name(), *own);
}

Bindings bind_key_symbols(const std::vector<Symbol>& key_symbols, const Step& step,
                          const Bindings& plan_symbols) {
  ensure(key_symbols.size() == step.symbols.size(), "a step binds each symbol of its key");
  Bindings bound;
  for (size_t i = 0; i < key_symbols.size(); ++i) {
    bound.bind(key_symbols[i], plan_symbols.evaluate(step.symbols[i]));
  }
  return bound;
}

const CompiledKernel& Launcher::kernel_of(int32_t group) const {
  const std::vector<CompiledKernel>& kernels = plan_.groups.at(group).kernels;
  ensure(architecture_ < kernels.size(), "a plan is compiled before it runs");
  return kernels[architecture_];
}

bool Launcher::launch(int32_t group, const Variant& variant, const Bindings& key_symbols,
                      const std::vector<DeviceAddress>& pointers) {
  const Launch launch = prepare_launch(variant, key_symbols, pointers);
  if (launch.blocks == 0) return false;

  auto loaded = loaded_.find(&variant);
  if (loaded == loaded_.end()) {
    const CompiledKernel& kernel = kernel_of(group);
    const KernelImage image{variant.function, architecture(), kernel.ptx, kernel.cubin};
    loaded = loaded_.emplace(&variant, device_.load(image)).first;
  }

  DeviceLaunch on_device;
  on_device.grid[0] = static_cast<uint64_t>(launch.blocks);
  on_device.block[0] = static_cast<uint64_t>(launch.threads[0]);
  on_device.block[1] = static_cast<uint64_t>(launch.threads[1]);
  on_device.dynamic_shared_bytes = static_cast<uint32_t>(variant.dynamic_shared_bytes);
  for (const Launch::Argument& argument : launch.arguments) {
    on_device.arguments.push_back({argument.value, static_cast<uint32_t>(argument.bytes)});
  }
  device_.launch(loaded->second, on_device);
  return true;
}

}  // namespace graphc

#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "runtime/device.h"

namespace graphc {

/// The values of a kernel step's key's symbols. `key_symbols` are its group's.
Bindings bind_key_symbols(const std::vector<Symbol>& key_symbols, const Step& step,
                          const Bindings& plan_symbols);

/// The newest of the plan's architectures that a GPU can run, or the first for the emulator.
/// Throws InputError if there is none.
size_t choose_architecture(const Plan& plan, const Device& device);

/// Launches a plan's kernels on a device, and loads each variant when it is first needed.
/// The plan and the device must outlive it.
class Launcher {
public:
  /// `architecture` is an index into Plan::architectures.
  Launcher(const Plan& plan, Device& device, size_t architecture)
      : plan_(plan), device_(device), architecture_(architecture) {}

  Device& device() const { return device_; }
  const std::string& architecture() const { return plan_.architectures.at(architecture_); }
  const CompiledKernel& kernel_of(int32_t group) const;

  /// `pointers` has the key's inputs and then its outputs. An empty grid launches nothing.
  /// Returns whether it launched.
  bool launch(int32_t group, const Variant& variant, const Bindings& key_symbols,
              const std::vector<DeviceAddress>& pointers);

  int loaded_count() const { return static_cast<int>(loaded_.size()); }

private:
  const Plan& plan_;
  Device& device_;
  size_t architecture_;
  std::map<const Variant*, DeviceKernel> loaded_;
};

}  // namespace graphc

#pragma once

#include <set>
#include <string>
#include <vector>

#include "codegen/schedules/schedule.h"
#include "codegen/specialization.h"
#include "kernel/key.h"

namespace graphc {

/// Gathers a kernel's variants, from the most specialised to the general one, and prints them.
class VariantList {
public:
  /// `unbounded` is as for generate_kernel.
  VariantList(const Key& key, const std::set<std::string>& unbounded)
      : key_(key), unbounded_(unbounded) {}

  /// `schedule` is for the specialization's function.
  void add(const std::string& name, Specialization specialization, const Schedule& schedule);
  size_t size() const { return kernel_.variants.size(); }
  /// Whether the last variant takes every size.
  bool is_complete() const { return size() > 0 && kernel_.variants.back().conditions.empty(); }

  CompiledKernel finish(std::string kind);

private:
  ir::KernelFunction function_of(const Variant& variant, const Schedule& schedule) const;

  const Key& key_;
  const std::set<std::string>& unbounded_;
  CompiledKernel kernel_;
  std::vector<ir::KernelFunction> functions_;
};

}  // namespace graphc

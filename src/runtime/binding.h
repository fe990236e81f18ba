#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace graphc {

/// The type of a tensor that is given for an input or a parameter.
struct GivenType {
  DType dtype = DType::opaque;
  std::vector<int64_t> dims;
};

/// Binds the symbols of a plan's inputs and parameters, one at a time.
class InputBinder {
public:
  explicit InputBinder(const Plan& plan) : plan_(plan) {}

  /// `role` is "input" or "parameter". Throws InputError with the name and both shapes.
  void bind(std::string_view role, const NamedView& named, const GivenType& given);

  const Bindings& symbols() const { return symbols_; }

private:
  const Plan& plan_;
  Bindings symbols_;
};

/// Such as "axis 2 of input 'x'"; empty if no input or parameter has the symbol as a dim.
std::string describe_symbol(const Plan& plan, Symbol symbol);

/// Satisfies a constraint. Throws InputError, which names the op and the sizes to blame.
void check_constraint(const Plan& plan, const Constraint& constraint, Bindings& symbols);

}  // namespace graphc

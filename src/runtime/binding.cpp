#include "runtime/binding.h"

#include <algorithm>

#include "shape/guess.h"
#include "support/error.h"
#include "support/text.h"
#include "tensor/tensor.h"

namespace graphc {
namespace {

const Constraint* find_definition(const std::vector<Step>& steps, Symbol symbol) {
  for (const Step& step : steps) {
    for (const Constraint& constraint : step.constraints) {
      if (constraint.defined == symbol) return &constraint;
    }
    for (const StepBlock& block : step.blocks) {
      if (const Constraint* found = find_definition(block.steps, symbol)) return found;
    }
  }
  return nullptr;
}

/// The inputs' dims that a constraint depends on, such as "axis 0 of input 'x' is 3".
std::vector<std::string> blame(const Plan& plan, const Constraint& constraint,
                               const Bindings& values) {
  std::vector<Symbol> symbols;
  collect_symbols(constraint.left, symbols);
  collect_symbols(constraint.right, symbols);
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (const Constraint* definition = find_definition(plan.steps, symbols[i])) {
      collect_symbols(definition->left, symbols);
      collect_symbols(definition->right, symbols);
    }
  }
  std::sort(symbols.begin(), symbols.end());
  std::vector<std::string> causes;
  for (const Symbol symbol : symbols) {
    const std::string place = describe_symbol(plan, symbol);
    if (place.empty()) continue;
    causes.push_back(
        fmt::format("{}, {}, is {}", symbol.name(), place, values.evaluate(Dim::of(symbol))));
  }
  return causes;
}

std::string describe_breach(const Constraint& constraint, int64_t left, int64_t right) {
  switch (constraint.kind) {
    case Constraint::Kind::equal: return fmt::format("{} is not {}", left, right);
    case Constraint::Kind::at_least: return fmt::format("{} is less than {}", left, right);
    case Constraint::Kind::define: return fmt::format("a size cannot be {}", left);
    default: return fmt::format("{} and {} do not broadcast", left, right);
  }
}

}  // namespace

void InputBinder::bind(std::string_view role, const NamedView& named, const GivenType& given) {
  const DType dtype = plan_.buffers.at(named.view.buffer).dtype;
  const Shape& shape = named.view.shape;
  const auto misfit = [&](const std::string& detail) {
    return InputError("{} '{}' is {}{}, but the program takes {}{}{}", role, printable(named.name),
                      dtype_name(given.dtype), format_dims(given.dims), dtype_name(dtype),
                      to_string(shape), detail);
  };
  if (given.dtype != dtype || given.dims.size() != shape.size()) throw misfit("");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::optional<Symbol> symbol = shape[axis].as_symbol();
    if (symbol && !symbols_.has(*symbol)) symbols_.bind(*symbol, given.dims[axis]);
    const int64_t wanted = symbols_.evaluate(shape[axis]);
    if (wanted == given.dims[axis]) continue;
    throw misfit(!symbol ? ""
                         : fmt::format(", and {} is {} by {}", symbol->name(), wanted,
                                       describe_symbol(plan_, *symbol)));
  }
}

std::string describe_symbol(const Plan& plan, Symbol symbol) {
  for (const auto* list : {&plan.inputs, &plan.parameters}) {
    for (const NamedView& named : *list) {
      const Shape& shape = named.view.shape;
      const auto found = std::find(shape.begin(), shape.end(), Dim::of(symbol));
      if (found == shape.end()) continue;
      return fmt::format("axis {} of {} '{}'", found - shape.begin(),
                         list == &plan.inputs ? "input" : "parameter", printable(named.name));
    }
  }
  return "";
}

void check_constraint(const Plan& plan, const Constraint& constraint, Bindings& symbols) {
  if (satisfy(constraint, symbols)) return;
  // A failed assertion is a constraint that nothing satisfies.
  if (constraint.origin.starts_with("assert,"))
    throw InputError("the run stopped at {}", printable(constraint.origin));
  const std::string breach = describe_breach(constraint, symbols.evaluate(constraint.left),
                                             symbols.evaluate(constraint.right));
  const std::vector<std::string> causes = blame(plan, constraint, symbols);
  if (is_guess(constraint)) {
    throw InputError("the sizes do not suit {}{}", printable(constraint.origin),
                     causes.empty() ? "" : ": " + join(causes, "; "));
  }
  throw InputError("the sizes do not suit {}: it needs {}, but {}{}",
                   constraint.origin.empty() ? "the program" : printable(constraint.origin),
                   to_string(constraint), breach,
                   causes.empty() ? "" : " (" + join(causes, "; ") + ")");
}

}  // namespace graphc

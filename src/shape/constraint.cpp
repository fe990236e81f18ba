#include "shape/constraint.h"

#include <fmt/core.h>

namespace graphc {

std::string to_string(const Constraint& constraint) {
  const std::string left = to_string(constraint.left);
  const std::string right = to_string(constraint.right);
  const std::string defined = constraint.defined ? constraint.defined->name() : "";
  switch (constraint.kind) {
    case Constraint::Kind::equal: return fmt::format("{} == {}", left, right);
    case Constraint::Kind::at_least: return fmt::format("{} >= {}", left, right);
    case Constraint::Kind::define: return fmt::format("{} = {}", defined, left);
    default: return fmt::format("{} = broadcast({}, {})", defined, left, right);
  }
}

bool satisfy(const Constraint& constraint, Bindings& bindings) {
  const int64_t left = bindings.evaluate(constraint.left);
  const int64_t right = bindings.evaluate(constraint.right);
  if (constraint.kind == Constraint::Kind::equal) return left == right;
  if (constraint.kind == Constraint::Kind::at_least) return left >= right;

  const bool is_broadcast = constraint.kind == Constraint::Kind::broadcast;
  if (is_broadcast && left != right && left != 1 && right != 1) return false;
  const int64_t value = is_broadcast && left == 1 ? right : left;
  if (!constraint.defined || (constraint.defined->kind == Symbol::Kind::size && value < 0)) {
    return false;
  }
  bindings.bind(*constraint.defined, value);
  return true;
}

}  // namespace graphc

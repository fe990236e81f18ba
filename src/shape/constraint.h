#pragma once

#include <optional>
#include <string>

#include "shape/shape.h"

namespace graphc {

/// A relation between dims that is checked at run time, and that may define a new symbol.
struct Constraint {
  enum class Kind : uint8_t {
    equal,      ///< left == right
    at_least,   ///< left >= right
    define,     ///< `defined` is a short name for left
    broadcast,  ///< left and right are equal or one is 1, and `defined` is the other
  };

  Kind kind = Kind::equal;
  Dim left;
  Dim right;
  std::optional<Symbol> defined;
  std::string origin;  ///< The op that needs it, for messages.
};

/// Such as "S0 == S1" or "S2 = broadcast(S0, S1)".
std::string to_string(const Constraint& constraint);

/// Whether it holds. If so, the symbol that it defines is now bound.
bool satisfy(const Constraint& constraint, Bindings& bindings);

}  // namespace graphc

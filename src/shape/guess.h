#pragma once

#include <string>
#include <string_view>

#include "shape/constraint.h"

// A guess is a constraint that the program itself does not have. The plan needs it, because what
// an op does depends on a size that was unknown, as the rank after `squeeze` does. The mark is in
// the origin, so that any runtime that prints origins also says why it refuses.
namespace graphc {

/// The origin of a guess that `op` makes about `subject`, such as "whether axis 0 is 1".
/// `follows_data` if the inputs' shapes do not settle it.
std::string origin_of_guess(std::string_view op, std::string_view subject, bool follows_data);

bool is_guess(const Constraint& constraint);

}  // namespace graphc

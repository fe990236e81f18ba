#pragma once

#include <functional>
#include <vector>

#include "ops/formulas.h"
#include "ops/op_context.h"

// What gradient ops share.
namespace graphc::training {

/// Sets a result if the program wants it. Paddle leaves out the gradients that nothing needs.
void set_if_wanted(OpContext& op, size_t result, const std::function<Value()>& gradient);

/// `value` where `condition` holds, and 0 elsewhere, even if `value` is not finite there.
inline Value only_where(Value condition, Value value) { return select(condition, value, 0); }

/// A count, as a scalar that `like` can be divided by.
Value count_like(Value like, const Dim& count);

/// `shape` with the extent 1 on `axes`: what a reduction over them leaves.
Shape collapsed(Shape shape, const Axes& axes);

}  // namespace graphc::training

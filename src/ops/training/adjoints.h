#pragma once

#include <functional>
#include <vector>

#include "ops/formulas.h"
#include "ops/op_context.h"

// What gradient ops share: the transposes of the primitives that copy elements.
namespace graphc::training {

/// Sets a result if the program wants it. Paddle leaves out the gradients that nothing needs.
void set_if_wanted(OpContext& op, size_t result, const std::function<Value()>& gradient);

/// `value` where `condition` holds, and 0 elsewhere, even if `value` is not finite there.
inline Value only_where(Value condition, Value value) { return select(condition, value, 0); }

/// A count, as a scalar that `like` can be divided by.
Value count_like(Value like, const Dim& count);

/// `shape` with the extent 1 on `axes`: what a reduction over them leaves.
Shape collapsed(Shape shape, const Axes& axes);

/// The transpose of `gather(table, index_per_axis, dy.shape())`: each element of the table gets
/// the sum of the elements of `dy` that read it. An index out of range contributes nothing.
///
/// It compares every index with every position. That needs no atomics, so it is deterministic, but
/// its work is the size of `dy` times the extents of the indexed axes.
Value ungather(Value dy, const std::vector<GatherIndex>& index_per_axis, const Shape& table);

/// Every axis from itself, except `axis`, which `indices` gives.
std::vector<GatherIndex> indexed_on(int rank, int axis, Value indices);

/// Negative indices count from the end.
Value wrap_negative(Value indices, const Dim& extent);

}  // namespace graphc::training

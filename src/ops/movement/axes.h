#pragma once

#include <string_view>
#include <vector>

#include "ops/op_context.h"
#include "support/error.h"

// Small moves along one axis, from which the ops are put together. Axes may be negative.
namespace graphc::movement {

// Checks. Each throws InputError.

void require_rank(Value x, int rank, std::string_view what);
void require_count(size_t actual, size_t expected, std::string_view what);
int64_t positive_attribute(const OpContext& op, std::string_view name);
/// Exactly `count` numbers, which default to 1.
std::vector<int64_t> positive_attributes(const OpContext& op, std::string_view name, size_t count);
/// `total / parts`, which must leave no remainder.
Dim divide_evenly(Builder& builder, const Dim& total, const Dim& parts);

/// Reads `data_format`.
bool is_channel_last(const OpContext& op);

// Dims.

/// 1 or 0.
Dim is_negative(const Dim& dim);
/// Whether it comes from a tensor's elements, and so may turn out to be a marker such as -1.
bool may_be_marker(const Dim& dim);
/// A position that counts from the end if it is negative. It must lie within the extent.
Dim checked_position(Builder& builder, const Dim& position, const Dim& extent);
Shape with_dim(Shape shape, int64_t axis, const Dim& extent);
/// The dims in [first, last).
Shape dims_between(const Shape& shape, int first, int last);
Shape joined(std::initializer_list<Shape> parts);

// Generators.

Value dim_value(Builder& builder, const Dim& dim, DType dtype);
/// 0, 1, 2, ... as int64 along `axis` of a tensor whose other dims are 1.
Value positions(Builder& builder, const Dim& extent, int64_t axis, int rank);
/// A vector of constants.
Value real_vector(Builder& builder, DType dtype, const std::vector<double>& values);

// Movement.

Value insert_axis(Value x, int64_t axis);
/// Adds leading or trailing dims of 1.
Value with_leading_axes(Value x, int rank);
Value with_trailing_axes(Value x, int rank);
Value move_axis(Value x, int64_t from, int64_t to);
/// One position of `axis`, without that axis.
Value pick(Value x, int64_t axis, const Dim& position);
Value flip(Value x, int64_t axis);
Value stack(const Tensors& parts, int64_t axis);
/// a b -> a a b b
Value repeat_each(Value x, int64_t axis, const Dim& times);
/// a b -> a b a b
Value repeat_whole(Value x, int64_t axis, const Dim& times);
/// A negative constant amount crops.
Value pad_axis(Value x, int64_t axis, const Dim& before, const Dim& after, Operand fill);

/// The indices of a gather that changes nothing.
std::vector<GatherIndex> same_axes(int rank);
/// Replaces `axis` by the axes of `indices`.
Value take(Value x, int64_t axis, Value indices);

}  // namespace graphc::movement

#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/program_builder.h"

namespace graphc::legacy {

using Ints = std::vector<int64_t>;
using AttributeList = std::initializer_list<std::pair<std::string_view, Attribute>>;

/// A tensor type whose dims are only a hint.
ValueType hint(DType dtype, Ints dims);

/// Appends PIR ops, spelled as Paddle spells them, on behalf of one op of the file.
class OpWriter {
public:
  OpWriter(ProgramBuilder& builder, std::vector<Op>& ops, int32_t source)
      : builder_(builder), ops_(ops), source_(source) {}

  Release release() const { return builder_.release(); }
  ValueType type(ValueId value) const { return builder_.type(value); }
  DType dtype(ValueId value) const { return builder_.type(value).dtype; }
  Ints dims(ValueId value) const { return builder_.type(value).dims; }
  int64_t rank(ValueId value) const { return std::ssize(builder_.type(value).dims); }

  ValueId new_value(ValueType type) { return builder_.add_value(std::move(type)); }
  void append(Op op);
  /// Appends an op with one result.
  ValueId emit(std::string_view name, std::vector<ValueId> operands, AttributeList attributes,
               ValueType result);
  /// The same for a result with the type of the first operand.
  ValueId emit(std::string_view name, std::vector<ValueId> operands, AttributeList attributes = {});

  ValueId full(Ints shape, Attribute value, DType dtype);
  ValueId int_array(Ints values);
  /// One integer tensor from tensors of one element each.
  ValueId int_array_of(std::vector<ValueId> elements);
  ValueId combine(const std::vector<ValueId>& values);

  ValueId cast(ValueId x, DType dtype);
  ValueId scale(ValueId x, double factor, double bias = 0);
  ValueId clip(ValueId x, double low, double high);
  ValueId reshape(ValueId x, const Ints& shape);
  /// Merges the axes from `first` to `last`, which counts from the end if negative.
  ValueId flatten(ValueId x, int64_t first, int64_t last);
  ValueId squeeze(ValueId x, const Ints& axes);
  /// `axes` ascend, and are positions in the result.
  ValueId unsqueeze(ValueId x, const Ints& axes);
  /// Pads `x` with dims of 1 to `rank`, so that its own dims start at `axis`.
  ValueId align(ValueId x, int64_t axis, int64_t rank);
  /// `gradient` in the shape of `x`.
  ValueId reshape_like(ValueId gradient, ValueId x);

private:
  ProgramBuilder& builder_;
  std::vector<Op>& ops_;
  int32_t source_;
};

}  // namespace graphc::legacy

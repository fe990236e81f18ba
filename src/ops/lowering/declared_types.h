#pragma once

#include <map>
#include <vector>

#include "graph/builder.h"
#include "program/program.h"

// The types that a file declares, set against those that lowering infers.
namespace graphc {

/// The type itself, or the elements of a tuple.
std::vector<const ValueType*> tensor_types(const ValueType& type);

/// Unknown dims stay open.
ResultType as_result_type(const ValueType& type);

/// Whether the ranks are equal, and so are the dims that both give as numbers.
bool may_have_shape(const ValueType& type, const Shape& shape);

/// Whether `type` rules out the shape of one of the tensors that its value holds.
bool has_wrong_shape(const ValueType& type, const std::vector<Value>& tensors);

/// Maps each dtype that `type` declares wrongly to the one that its tensor has.
void note_wrong_dtypes(const ValueType& type, const std::vector<Value>& tensors,
                       std::map<DType, DType>& wrong);

/// Throws InputError if `type` is exact and rules out the shape of `value`.
void check_declared_shape(const ValueType& type, Value value);

/// The type of `value`, less the dims whose symbols the current block cannot see.
ResultType visible_type(Value value);

}  // namespace graphc

#pragma once

#include <vector>

#include "ops/op_context.h"

namespace graphc {

/// A dim of a result that depends on the data.
inline constexpr std::nullopt_t found_by_host = std::nullopt;

/// Keeps the op whole for its host code, which gets the op's own attributes. Sets each result.
inline void keep_for_host(OpContext& op, const Tensors& inputs,
                          const std::vector<ResultType>& types) {
  op.doubt_declared_shapes();
  const Tensors results = op.step(op.name(), op.attributes(), inputs, types);
  for (size_t i = 0; i < results.size(); ++i) op.set(i, results[i]);
}

/// The tensors of all operands that are present, in order.
inline Tensors all_inputs(const OpContext& op) {
  Tensors inputs;
  for (size_t operand = 0; operand < op.operand_count(); ++operand) {
    for (const Value& tensor : op.tensors(operand)) inputs.push_back(tensor);
  }
  return inputs;
}

inline ResultType type_of(Value x) { return ResultType::of(x.dtype(), x.shape()); }

}  // namespace graphc

#pragma once

#include <vector>

#include "graph/values.h"
#include "runtime/seeded.h"

namespace graphc::property {

/// A graph under construction whose symbols already have values, so that a random op can choose
/// attributes that fit.
class Workshop {
public:
  explicit Workshop(bool has_symbols) : has_symbols_(has_symbols) {}

  Builder& builder() { return builder_; }
  /// Restarted for each instruction, so that simplifying one leaves the others as they were.
  Random& random() { return random_; }

  /// A new symbol with this value, or the plain number if the program has no symbols.
  Dim symbol(int64_t value);
  /// A program input, reshaped if `shape` has dims that an input cannot have.
  Value input(DType dtype, const Shape& shape);
  /// What a filter does to an op. Call it with the block open that computes `result`.
  Value close_denied_op(BlockId block, const std::vector<Value>& operands, Value result);

  /// With every symbol that the constraints so far define.
  const Bindings& symbols();
  int64_t value_of(const Dim& dim) { return symbols().evaluate(dim); }
  int64_t elements_of(Value value) { return value_of(element_count(value.shape())); }

private:
  Builder builder_;
  Random random_{0};
  bool has_symbols_;
  Bindings symbols_;
  std::vector<Dim> input_symbols_;
  std::vector<size_t> settled_constraints_;  ///< For each block.
};

struct RandomOp {
  const char* name;
  int weight;
  /// `other` is some earlier value, which the op may use if it fits.
  Value (*build)(Workshop& shop, Value x, Value other);
};

std::vector<RandomOp> arithmetic_ops();
std::vector<RandomOp> movement_ops();

/// `x`, cast to float32 unless it is a float already.
inline Value as_float(Value x) { return is_float(x.dtype()) ? x : cast(x, DType::f32); }
/// `x`, cast to int32 if it is a bool.
inline Value as_number(Value x) { return x.dtype() == DType::boolean ? cast(x, DType::i32) : x; }
/// `x`, with an axis if it has none.
inline Value with_an_axis(Value x) { return x.rank() > 0 ? x : reshape(x, {1}); }

}  // namespace graphc::property

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "graph/values.h"
#include "runtime/seeded.h"

namespace graphc::property {

/// A graph under construction whose symbols already have values, so that a random op can choose
/// attributes that fit.
class Workshop {
public:
  /// With a `parameter_seed`, about half of the inputs of known sizes become constant parameters.
  Workshop(bool has_symbols, std::optional<uint64_t> parameter_seed)
      : has_symbols_(has_symbols), parameter_seed_(parameter_seed) {}

  Builder& builder() { return builder_; }
  /// Restarted for each instruction, so that simplifying one leaves the others as they were.
  Random& random() { return random_; }

  /// A new symbol with this value, or the plain number if the program has no symbols.
  Dim symbol(int64_t value);
  /// A program input, reshaped if `shape` has dims that an input cannot have.
  Value input(DType dtype, const Shape& shape);
  /// What a filter does to an op. Call it with the block open that computes `result`.
  Value close_denied_op(BlockId block, const std::vector<Value>& operands, Value result);
  /// Adds a `call` whose results should equal `definitions`, which nothing else uses.
  std::vector<Value> call(const Call& call, const std::vector<Value>& operands,
                          const std::vector<Value>& definitions);
  /// By the node of a call's result.
  const std::map<NodeId, NodeId>& definitions() const { return definitions_; }

  /// With every symbol that the constraints so far define.
  const Bindings& symbols();
  int64_t value_of(const Dim& dim) { return symbols().evaluate(dim); }
  int64_t elements_of(Value value) { return value_of(element_count(value.shape())); }

private:
  Builder builder_;
  Random random_{0};
  bool has_symbols_;
  std::optional<uint64_t> parameter_seed_;
  Bindings symbols_;
  std::map<NodeId, NodeId> definitions_;
  std::vector<Dim> input_symbols_;
  std::vector<size_t> settled_constraints_;  ///< For each block.
};

struct RandomOp {
  const char* name;
  int weight;
  /// `other` is some earlier value, which the op may use if it fits.
  Value (*build)(Workshop& shop, Value x, Value other);
  bool may_be_denied = true;
};

std::vector<RandomOp> arithmetic_ops();
std::vector<RandomOp> movement_ops();
std::vector<RandomOp> product_ops();
std::vector<RandomOp> indexing_ops();
std::vector<RandomOp> control_ops();

RandomOp draw_op(Random& random, const std::vector<std::vector<RandomOp>>& families);

/// Of a loop.
inline constexpr int64_t most_turns = 2;
/// The multiplications of one product.
inline constexpr int64_t most_terms = 1'500'000;

Value convolution(Workshop& shop, Value x, Value other);

/// `x` as a float, often one that tensor cores take.
Value as_factor(Workshop& shop, Value x);
/// What may follow a product: a scale, a bias, a residual and a ReLU.
Value with_epilogue(Workshop& shop, Value sums, int channel_axis, int64_t terms);

/// `x`, cast to float32 unless it is a float already.
inline Value as_float(Value x) { return is_float(x.dtype()) ? x : cast(x, DType::f32); }
/// `x`, cast to int32 if it is a bool.
inline Value as_number(Value x) { return x.dtype() == DType::boolean ? cast(x, DType::i32) : x; }
/// `x`, with an axis if it has none.
inline Value with_an_axis(Value x) { return x.rank() > 0 ? x : reshape(x, {1}); }

}  // namespace graphc::property

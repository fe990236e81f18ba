#include "workshop.h"

#include <algorithm>

#include "support/error.h"

namespace graphc::property {

Dim Workshop::symbol(int64_t value) {
  if (!has_symbols_) return value;
  input_symbols_.push_back(builder_.new_symbol());
  symbols_.bind(*input_symbols_.back().as_symbol(), value);
  return input_symbols_.back();
}

Value Workshop::input(DType dtype, const Shape& shape) {
  Shape declared = shape;
  for (Dim& dim : declared) {
    const bool is_free = std::count(input_symbols_.begin(), input_symbols_.end(), dim) > 0;
    if (!dim.is_constant() && !is_free) dim = symbol(value_of(dim));
  }
  const Value value = builder_.input(dtype, declared);
  // The choice draws from a copy, so that a program is the same with and without parameters.
  const bool is_parameter = parameter_seed_ && is_static(declared) &&
                            Random(Random(random_).bits() + *parameter_seed_).one_in(2);
  std::vector<NamedNode>& named =
      is_parameter ? builder_.graph().parameters : builder_.graph().inputs;
  named.push_back({fmt::format("{}{}", is_parameter ? 'w' : 'x', named.size()), value.id()});
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    builder_.require_equal(declared[axis], shape[axis]);
  }
  return reshape(value, shape);
}

Value Workshop::close_denied_op(BlockId block, const std::vector<Value>& operands, Value result) {
  const std::vector<int64_t> dims = symbols().evaluate(result.shape());
  builder_.close_block({result});
  const Value outer =
      builder_.step(Prim::call, {.name = "denied_op", .reason = "denied", .blocks = {block}},
                    operands, {ResultType::of(result.dtype(), result.shape())})[0];
  for (int axis = 0; axis < outer.rank(); ++axis) {
    if (const auto fresh = outer.dim(axis).as_symbol()) symbols_.bind(*fresh, dims[axis]);
  }
  return outer;
}

std::vector<Value> Workshop::call(const Call& call, const std::vector<Value>& operands,
                                  const std::vector<Value>& definitions) {
  std::vector<ResultType> types;
  for (const Value value : definitions)
    types.push_back(ResultType::of(value.dtype(), value.shape()));
  std::vector<Value> results = builder_.step(Prim::call, call, operands, types);
  for (size_t i = 0; i < results.size(); ++i) definitions_[results[i].id()] = definitions[i].id();
  return results;
}

const Bindings& Workshop::symbols() {
  const std::vector<Block>& blocks = builder_.graph().blocks;
  settled_constraints_.resize(blocks.size());
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (size_t& i = settled_constraints_[block]; i < blocks[block].constraints.size(); ++i) {
      const Constraint& constraint = blocks[block].constraints[i];
      if (!satisfy(constraint, symbols_)) {
        throw InternalError("valid sizes break the constraint {}", to_string(constraint));
      }
    }
  }
  return symbols_;
}

RandomOp draw_op(Random& random, const std::vector<std::vector<RandomOp>>& families) {
  std::vector<RandomOp> weighted;
  for (const std::vector<RandomOp>& family : families) {
    for (const RandomOp& op : family) weighted.insert(weighted.end(), op.weight, op);
  }
  return random.pick(weighted);
}

}  // namespace graphc::property

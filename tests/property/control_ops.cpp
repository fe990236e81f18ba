// `if` and `while` around other random ops.
#include "workshop.h"

namespace graphc::property {
namespace {

/// What one or two random ops make of `x`, brought back to its dtype and shape.
Value changed(Workshop& shop, Value x, Value other) {
  Value y = x;
  for (int64_t ops = shop.random().integer(1, 2); ops > 0; --ops) {
    y = draw_op(shop.random(), {arithmetic_ops(), movement_ops(), product_ops()})
            .build(shop, y, other);
    shop.symbols();
  }
  if (y.shape() == x.shape()) return cast(y, x.dtype());
  std::vector<int64_t> axes;
  for (int axis = 0; axis < y.rank(); ++axis) axes.push_back(axis);
  return cast(widen(as_float(x)) +
                  cast(reduce(Prim::reduce_max, y, axes, false), widen(as_float(x)).dtype()),
              x.dtype());
}

Value branch(Workshop& shop, Value x, Value other) {
  Builder& builder = shop.builder();
  const Value condition = shop.input(DType::i32, {}) > 3;
  Call call{"if"};
  for (int arm = 0; arm < 2; ++arm) {
    call.blocks.push_back(builder.open_block());
    builder.close_block({shop.random().one_in(4) ? x : changed(shop, x, other)});
  }
  return builder.step(Prim::branch, call, {condition}, {ResultType::of(x.dtype(), x.shape())})[0];
}

/// Its count of turns comes from the data, and may be 0.
Value loop(Workshop& shop, Value x, Value other) {
  Builder& builder = shop.builder();
  const Value turns = floor_remainder(shop.input(DType::i64, {}), most_turns + 1);
  const Value condition = turns > 0;
  const std::vector<ResultType> types = {{DType::i64, {}}, ResultType::of(x.dtype(), x.shape())};
  const BlockId body = builder.open_block();
  const Value turns_left = builder.block_argument(types[0]) - 1;
  const Value next = changed(shop, builder.block_argument(types[1]), other);
  builder.close_block({turns_left > 0, turns_left, next});
  return builder.step(Prim::loop, {.name = "while", .blocks = {body}}, {condition, turns, x},
                      types)[1];
}

}  // namespace

std::vector<RandomOp> control_ops() {
  return {{"if", 1, branch, false}, {"while", 1, loop, false}};
}

}  // namespace graphc::property

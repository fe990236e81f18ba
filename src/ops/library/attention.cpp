#include <cmath>

#include "ops/families.h"
#include "ops/formulas.h"
#include "ops/movement/axes.h"

// Fused attention becomes two matrix products around a softmax kernel.
namespace graphc {
namespace {

using namespace movement;

/// The tensors are [batch, positions, heads, features]. Several query heads may share a key head.
struct Attention {
  Value query, key, value;
  Value mask;  ///< If present, it is added to the scores of [batch, heads, queries, keys].
  bool is_causal = false;
};

Value masked(const Attention& attention, Value scores) {
  Builder& builder = scores.builder();
  if (attention.mask) {
    if (!is_float(attention.mask.dtype())) unsupported("a mask that is not added to the scores");
    scores = scores + broadcast_to(cast(attention.mask, scores.dtype()), scores.shape());
  }
  if (!attention.is_causal) return scores;
  // Releases of the kernel differ on which corner the triangle starts from if it is not square.
  const Dim queries = scores.dim(2), keys = scores.dim(3);
  if (queries != keys && (queries - keys).is_constant()) {
    unsupported("causal attention with more keys than queries, or fewer");
  }
  builder.require_equal(queries, keys);
  return select(positions(builder, keys, 1, 2) <= positions(builder, queries, 0, 2), scores,
                -HUGE_VAL);
}

Value attend(const Attention& attention) {
  for (const Value& x : {attention.query, attention.key, attention.value})
    require_rank(x, 4, "an input");
  Builder& builder = attention.query.builder();
  const DType dtype = attention.query.dtype();
  const Shape shape = attention.query.shape();
  const Dim &batch = shape[0], &queries = shape[1], &heads = shape[2], &features = shape[3];
  const Dim keys = attention.key.dim(1), key_heads = attention.key.dim(2);
  // The heads that share a key head make one taller matrix.
  const Dim rows = divide_evenly(builder, heads, key_heads) * queries;
  const auto by_head = [&](Value x, const Dim& height) {
    return reshape(move_axis(x, 2, 1), {batch, key_heads, height, x.dim(3)});
  };

  // Scaling first keeps half-precision scores from overflowing.
  const Value scaled = attention.query * rsqrt(dim_value(builder, features, compute_dtype(dtype)));
  const Value products =
      matmul(by_head(cast(scaled, dtype), rows), swap_last_axes(by_head(attention.key, keys)));
  const Value scores = masked(attention, widen(reshape(products, {batch, heads, queries, keys})));
  const Value weights = reshape(cast(softmax(scores, -1), dtype), products.shape());
  const Value mixed = matmul(weights, by_head(attention.value, keys));
  return move_axis(reshape(mixed, {batch, heads, queries, mixed.dim(3)}), 1, 2);
}

void lower_flash_attention(OpContext& op) {
  const Attributes& attributes = op.attributes();
  if (!attributes.flag("is_test") && attributes.real("dropout", 0) > 0) {
    unsupported("dropout within attention");
  }
  op.set(attend({op.tensor(0), op.tensor(1), op.tensor(2), op.optional_tensor(4),
                 attributes.flag("causal")}));
}

}  // namespace

void add_attention_ops(OpTable& table) {
  table.add("flash_attn", OpClass::library, lower_flash_attention);
}

}  // namespace graphc

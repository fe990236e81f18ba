#include "codegen/attention/online_softmax.h"

#include <bit>
#include <numbers>

#include "codegen/scalar_code.h"

namespace graphc {
namespace {

/// The reference moves only for a score this far above it, which few tiles after the first have.
/// Weights then reach 245, well within every type's range.
constexpr double slack = 5.5;

Expr real(double number) { return constant_code(DType::f32, std::bit_cast<int64_t>(number)); }

Expr scaled(const Expr& x, double factor) { return factor == 1 ? x : x * real(factor); }

}  // namespace

OnlineSoftmax::OnlineSoftmax(FunctionWriter& writer, const WarpProduct& scores,
                             const WarpProduct& mixed, bool is_rough, const AttentionNodes& nodes)
    : writer_(writer),
      scores_(scores),
      mixed_(mixed),
      is_rough_(is_rough),
      factor_(nodes.factor),
      slack_(nodes.is_partial ? 0 : slack / factor_),
      references_(writer.declare("references", ir::Type::f32, identity_code(Prim::max, DType::f32),
                                 {mixed.rows().count})),
      totals_(writer.declare("totals", ir::Type::f32, real(0), {mixed.rows().count})) {}

Expr OnlineSoftmax::exponential(const Expr& exponent) const {
  return is_rough_ ? ir::call(ir::Intrinsic::quick_exp2, ir::Type::f32,
                              {exponent * real(factor_ * std::numbers::log2e)})
                   : ir::math("exp", {scaled(exponent, factor_)});
}

/// The threads that share a row are neighbours.
void OnlineSoftmax::combine_across_row(const Expr& own, bool is_sum) {
  const Spread columns = scores_.columns(0);
  for (int distance = columns.spacing / columns.run / 2; distance > 0; distance /= 2) {
    const Expr other = shuffled(ir::Intrinsic::shuffle_xor, own, distance);
    writer_.assign(own, is_sum ? own + other : ir::math("fmax", {own, other}));
  }
}

void OnlineSoftmax::raise_reference(const Expr& row, const Expr& largest) {
  const Expr shrink = writer_.define("shrink", exponential(references_[row] - largest));
  writer_.assign(references_[row], largest);
  writer_.assign(totals_[row], totals_[row] * shrink);
  const Expr sum = mixed_.sum(0, row, writer_.open_loop("column", mixed_.columns(0).count));
  writer_.assign(sum, sum * shrink);
  writer_.close();
}

// fmax passes over NaN, which reaches the result through its own weight.
void OnlineSoftmax::take_in_tile() {
  const Expr row = writer_.open_loop("row", mixed_.rows().count);
  const Expr largest = writer_.declare("largest", ir::Type::f32, references_[row]);
  Expr key = writer_.open_loop("key", scores_.columns(0).count);
  writer_.assign(largest, ir::math("fmax", {largest, scores_.sum(0, row, key)}));
  writer_.close();
  combine_across_row(largest, false);
  writer_.open_if(largest - references_[row] > real(slack_));
  raise_reference(row, largest);
  writer_.close();

  // While all so far are masked, -inf minus itself would spoil the row for good.
  const Expr is_masked = equal(references_[row], identity_code(Prim::max, DType::f32));
  const Expr reference = writer_.define("reference", select(is_masked, real(0), references_[row]));
  key = writer_.open_loop("key", scores_.columns(0).count);
  const Expr weight = scores_.sum(0, row, key);
  writer_.assign(weight, exponential(weight - reference));
  writer_.assign(totals_[row], totals_[row] + weight);
  writer_.close();
  writer_.close();
}

Expr OnlineSoftmax::reference(const Expr& row) const { return scaled(references_[row], factor_); }

Expr OnlineSoftmax::total(const Expr& row) {
  Expr total = writer_.declare("total", ir::Type::f32, totals_[row]);
  combine_across_row(total, true);
  return total;
}

}  // namespace graphc

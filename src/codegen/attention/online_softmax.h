#pragma once

#include "codegen/attention/attention_tiles.h"
#include "codegen/products/warp_product.h"

namespace graphc {

/// A softmax over keys that arrive a tile at a time. A row's sums are relative to a reference,
/// which is one of its scores and close to the largest so far. They shrink whenever that moves up.
class OnlineSoftmax {
public:
  /// `scores` and `mixed` have the same rows. With `is_rough`, the weights will be rounded to 16
  /// bits, so the hardware's exponential is close enough.
  OnlineSoftmax(FunctionWriter& writer, const WarpProduct& scores, const WarpProduct& mixed,
                bool is_rough, const AttentionNodes& nodes);

  /// Turns the scores into weights, in place.
  void take_in_tile();

  // For the thread's row with this number, once all tiles are in.
  /// In a partial attention, which gives it as a result, it is the largest score itself.
  Expr reference(const Expr& row) const;
  /// Writes the code that adds up the shares of the row's threads.
  Expr total(const Expr& row);

private:
  Expr exponential(const Expr& exponent) const;
  void combine_across_row(const Expr& own, bool is_sum);
  void raise_reference(const Expr& row, const Expr& largest);

  FunctionWriter& writer_;
  const WarpProduct& scores_;
  const WarpProduct& mixed_;
  bool is_rough_;
  double factor_, slack_;
  Expr references_, totals_;
};

}  // namespace graphc

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "check/reference/error_bound.h"

namespace graphc::reference {
namespace {

double largest_finite(DType dtype) { return dtype == DType::f64 ? DBL_MAX : FLT_MAX; }

/// The radius of a sum taken in an unknown order. The worst case, n roundings of the total
/// magnitude, would hide a missing term of a long row. This allows what trees and runs of up to
/// about a thousand terms can lose, even when every rounding goes the same way.
class SumBound {
public:
  explicit SumBound(DType dtype) : dtype_(dtype) {}

  void add(double term, double radius) {
    ++count_;
    inherited_ += radius;
    all_negative_zeros_ = all_negative_zeros_ && term == 0 && std::signbit(term);
    if (!std::isfinite(term)) return;
    is_count_ = is_count_ && (term == 0 || term == 1);
    is_whole_ = is_whole_ && term == std::trunc(term);
    magnitude_ += std::fabs(term) + radius;
    total_ += term;
    largest_total_ = std::max(largest_total_, std::fabs(total_));
  }

  double radius() const {
    if (!is_float(dtype_)) return inherited_ > 0 ? unbounded : 0;
    if (magnitude_ >= largest_finite(dtype_)) return unbounded;
    const double unit = unit_roundoff(dtype_);
    if (count_ <= 1 || (is_count_ && inherited_ == 0 && magnitude_ * unit < 1)) {
      return std::max(inherited_, all_negative_zeros_ && count_ > 0 ? either_sign : 0);
    }
    // Whole numbers add up exactly, which keeps a very long sum as sharp as a short one.
    if (count_ > 65536 && is_whole_ && inherited_ == 0 && magnitude_ * unit < 1) {
      return unit * (4 * largest_total_ + std::sqrt(count_));
    }
    const double root = std::sqrt(count_);
    const double run = std::min(count_ / 2, 256 + root);
    return inherited_ + unit * ((4 + std::log2(count_) + root / 4) * magnitude_ +  //
                                run * largest_total_);
  }

private:
  DType dtype_;
  double count_ = 0;
  double inherited_ = 0;
  double magnitude_ = 0;
  double total_ = 0;
  double largest_total_ = 0;
  bool is_count_ = true;
  bool is_whole_ = true;
  bool all_negative_zeros_ = true;
};

/// In some order, the factors above 1 may overflow and those below 1 may underflow.
class ProductBound {
public:
  explicit ProductBound(DType dtype) : dtype_(dtype) {}

  void add(double factor, double radius) {
    ++count_;
    is_exact_ = is_exact_ && radius == 0;
    const double widened = std::fabs(factor) + radius;
    magnitude_ *= std::fabs(factor);
    widened_ *= widened;
    growth_ *= std::isnan(widened) ? 1 + radius : std::max(widened, 1.0);
  }

  double radius() const {
    if (!is_float(dtype_)) return is_exact_ ? 0 : unbounded;
    if (growth_ >= largest_finite(dtype_) / 2) return unbounded;
    if (std::isnan(magnitude_) || (count_ <= 1 && is_exact_)) return 0;
    return widened_ * (1 + 2 * (count_ + 1) * unit_roundoff(dtype_)) - magnitude_ +
           smallest_normal(dtype_) * growth_;
  }

private:
  DType dtype_;
  double count_ = 0;
  double magnitude_ = 1;
  double widened_ = 1;
  double growth_ = 1;
  bool is_exact_ = true;
};

/// For a maximum, or with `sign` -1 for a minimum.
class ExtremumBound {
public:
  ExtremumBound(DType dtype, double sign) : dtype_(dtype), sign_(sign) {}

  void add(double element, double radius) {
    widest_ = std::max(widest_, radius);
    if (std::isnan(element)) return;
    if (element == 0) zero_signs_ |= radius > 0 ? 3 : std::signbit(element) ? 1 : 2;
    best_ = std::max(best_, sign_ * element);
    lowest_ = std::max(lowest_, sign_ * element - radius);
    highest_ = std::max(highest_, sign_ * element + radius);
  }

  double radius() const {
    if (!is_float(dtype_) || widest_ == unbounded) return widest_;
    if (std::isinf(best_)) return 0;
    const double least = best_ == 0 && zero_signs_ == 3 ? either_sign : 0;
    return std::max({least, highest_ - best_, best_ - lowest_});
  }

private:
  DType dtype_;
  double sign_;
  double widest_ = 0;
  double best_ = -unbounded;
  double lowest_ = -unbounded;
  double highest_ = -unbounded;
  int zero_signs_ = 0;
};

template <typename Bound>
Array bound_rows(const Node& node, const Bounded& operand, const Array& value, const Bound& empty) {
  const bool is_scan = family_of(node.prim) == Family::scan;
  int64_t length = 1;
  for (const int64_t axis : node.ints) length *= operand.value.dims[axis];
  Array radius = Array::allocate(DType::f64, value.dims);
  Cursor elements(operand.value.with_axes_last(node.ints));
  Cursor radii(operand.radius.with_axes_last(node.ints));
  Cursor results(radius.with_axes_last(node.ints));
  for (int64_t left = radius.count(); left > 0; left -= is_scan ? length : 1) {
    Bound bound = empty;
    for (int64_t i = 0; i < length; ++i) {
      bound.add(as_real(elements.next(), node.dtype), radii.next().real);
      if (is_scan) results.next().real = bound.radius();
    }
    if (!is_scan) results.next().real = bound.radius();
  }
  return radius;
}

}  // namespace

Array bound_reduction_or_scan(const Node& node, const Bounded& operand, const Array& value) {
  switch (combiner_of(node.prim)) {
    case Prim::add: return bound_rows(node, operand, value, SumBound(node.dtype));
    case Prim::mul: return bound_rows(node, operand, value, ProductBound(node.dtype));
    case Prim::max: return bound_rows(node, operand, value, ExtremumBound(node.dtype, 1));
    default: return bound_rows(node, operand, value, ExtremumBound(node.dtype, -1));
  }
}

}  // namespace graphc::reference

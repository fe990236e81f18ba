#include "check/reference/dot.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>

namespace graphc::reference {
namespace {

/// To ten fraction bits, with ties away from zero.
double round_to_tf32(double value) {
  const auto single = static_cast<float>(value);
  if (!std::isfinite(single)) return single;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(single) + 0x1000U) & ~0x1fffU);
}

/// What the lowest set bit of a finite number other than 0 is worth.
double lowest_bit(double value) {
  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  const bool is_power_of_two = (bits << 12) == 0;
  return std::fabs(value) - (is_power_of_two ? 0 : std::bit_cast<double>(bits & (bits - 1)));
}

struct Terms {
  double count = 0;
  double total = 0;
  double magnitude = 0;
  double squares = 0;
  double largest_total = 0;
};

Terms terms_of(const std::vector<double>& a, const std::vector<double>& b) {
  Terms terms{static_cast<double>(a.size())};
  for (size_t k = 0; k < a.size(); ++k) {
    const double term = a[k] * b[k];
    terms.total += term;
    terms.magnitude += std::fabs(term);
    terms.squares += term * term;
    terms.largest_total = std::max(terms.largest_total, std::fabs(terms.total));
  }
  return terms;
}

/// The doubt that the factors of `doubted` pass on. The product of two radii counts twice.
double inherited_from(const Factors& doubted, const Factors& other) {
  double sum = 0;
  for (size_t k = 0; k < doubted.radii().size(); ++k) {
    const double other_radius = other.radii().empty() ? 0 : other.radii()[k];
    sum += doubted.radii()[k] * (std::fabs(other.values()[k]) + other_radius);
  }
  return sum;
}

/// The worst case, a rounding of the whole magnitude for each term, would hide a missing step of a
/// long sum. So each rounding is taken to be of the largest total that some order is likely to see.
double lost_in_summing(const Terms& terms, const DotRule& rule, double unit) {
  const double root = std::sqrt(terms.count);
  const double reach =
      std::max(terms.largest_total, std::min(terms.magnitude, 3 * std::sqrt(terms.squares)));
  // Tensor cores cut off each term below the largest, and then the sum, always towards zero.
  const bool truncates = rule.is_tf32 || is_narrow_float(rule.operand);
  const double running = truncates ? 2.5 * terms.count * reach
                                   : std::min(terms.count / 2, 256 + root) * reach +
                                         terms.count / 4 * std::fabs(terms.total);
  return unit * ((6 + std::log2(terms.count) + root / 4) * terms.magnitude + running);
}

/// Each probability may have been rounded at another scale. Those errors are independent, except
/// between equal probabilities.
double lost_to_online_softmax(const Terms& terms, const DotRule& rule, double unit) {
  const double step = rule.is_tf32 ? 0x1p-11 : unit_roundoff(rule.operand);
  const double moved =
      std::min(3 * terms.magnitude, 5 * std::sqrt(terms.squares) + 2 * std::fabs(terms.total));
  return step * moved + 32 * unit * terms.magnitude;
}

}  // namespace

void Factors::clear() {
  values_.clear();
  radii_.clear();
  quantum_ = unbounded;
  largest_ = 0;
}

void Factors::add(double value, double radius) {
  if (is_tf32_) {
    const double rounded = round_to_tf32(value);
    if (radius > 0) {
      radius = std::max({either_sign, round_to_tf32(value + radius) - rounded,
                         rounded - round_to_tf32(value - radius)});
    }
    value = rounded;
  }
  if (radius > 0 || !radii_.empty()) {
    radii_.resize(values_.size(), 0);
    radii_.push_back(radius);
  }
  values_.push_back(value);
  if (value == 0 || !std::isfinite(value)) return;
  quantum_ = std::min(quantum_, lowest_bit(value));
  largest_ = std::max(largest_, std::fabs(value));
}

double dot(const Factors& row, const Factors& column, const DotRule& rule) {
  const std::vector<double>& a = row.values();
  const std::vector<double>& b = column.values();
  if (rule.operand == DType::f64) {
    long double sum = 0;
    for (size_t k = 0; k < a.size(); ++k) sum += static_cast<long double>(a[k]) * b[k];
    return static_cast<double>(sum);
  }
  std::array<double, 4> sums{};
  size_t k = 0;
  for (; k + 4 <= a.size(); k += 4) {
    sums[0] += a[k] * b[k];
    sums[1] += a[k + 1] * b[k + 1];
    sums[2] += a[k + 2] * b[k + 2];
    sums[3] += a[k + 3] * b[k + 3];
  }
  for (; k < a.size(); ++k) sums[0] += a[k] * b[k];
  return round_to(rule.result, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

double bound_dot(const Factors& row, const Factors& column, const DotRule& rule, double value) {
  if (row.values().empty()) return 0;
  const DType summed_in = rule.operand == DType::f64 ? DType::f64 : DType::f32;
  const double unit = unit_roundoff(summed_in);
  const Terms terms = terms_of(row.values(), column.values());
  double radius = inherited_from(row, column) + inherited_from(column, row);
  // A kernel may skip the zeros of padding, so not even a NaN is certain.
  if (!(terms.magnitude + radius < (summed_in == DType::f64 ? DBL_MAX : FLT_MAX))) return unbounded;

  const bool fits_in_any_order =
      radius == 0 && terms.magnitude * unit * 2 < row.quantum() * column.quantum();
  radius += terms.count * smallest_normal(summed_in);
  if (!fits_in_any_order) {
    // A subnormal factor is aligned as if it were the smallest normal number.
    const double subnormals =
        2 * terms.count * smallest_normal(rule.operand) * (row.largest() + column.largest());
    radius += lost_in_summing(terms, rule, unit) + unit * subnormals;
  }
  if (rule.weighs_by_softmax) {
    const double underflow = 2 * unit_roundoff(rule.operand) * smallest_normal(rule.operand);
    radius += lost_to_online_softmax(terms, rule, unit) +
              underflow * terms.count * std::max(row.largest(), column.largest());
  }

  const double reach = std::fabs(value) + radius;
  const double last_rounding =
      2 * unit_roundoff(rule.result) * (reach + smallest_normal(rule.result));
  const bool may_overflow = !std::isfinite(round_to(rule.result, reach + last_rounding));
  return may_overflow ? unbounded : radius + last_rounding;
}

}  // namespace graphc::reference

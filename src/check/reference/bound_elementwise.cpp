// An elementwise result is bounded by evaluating it at the corners of its operands' ranges. That
// is sound wherever the function is monotonic between them; the exceptions are handled by name.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "check/reference/error_bound.h"

namespace graphc::reference {
namespace {

/// How far an implementation's result may be from the exact function of its own operands.
struct Slack {
  double relative = 0;
  double absolute = 0;
};

bool is_transcendental(Prim prim) { return prim >= Prim::rsqrt && prim <= Prim::atan2; }

bool rounds(Prim prim) {
  return prim == Prim::sqrt || is_transcendental(prim) || (prim >= Prim::fma && prim <= Prim::div);
}

/// The CUDA math library's errors are a few units in the last place; lgamma's is absolute.
Slack slack_of(const ScalarOp& op, bool operands_are_exact, const Accuracy& accuracy) {
  if (!is_float(op.result)) return {};
  const double unit = unit_roundoff(op.result);
  const double tiny = smallest_normal(op.result);
  const bool is_fast = accuracy.fast_math && op.result == DType::f32;
  if (is_transcendental(op.prim) && is_fast) return {0x1p-10, 0x1p-18};
  if (op.prim == Prim::lgamma) return {16 * unit, 64 * unit};
  if (is_transcendental(op.prim)) return {(op.prim == Prim::pow ? 20 : 10) * unit, tiny};
  // What follows an inexact value may be rearranged, as a streaming softmax does.
  if (rounds(op.prim) && (is_fast || !operands_are_exact)) return {4 * unit, tiny};
  return {};
}

double distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::fabs(a - b) : unbounded;
}

bool straddles_zero(double value, double radius) {
  return radius > 0 && std::fabs(value) <= radius;
}

/// Whether a pole, a jump or a turning point may hide between the corners.
bool hides_between_corners(Prim prim, const Operands& x, const Radii& r) {
  const double a = x[0].real;
  const double b = x[1].real;
  switch (prim) {
    case Prim::div: return straddles_zero(b, r[1]);
    case Prim::pow: return straddles_zero(a, r[0]) ? b - r[1] <= 0 : a < 0 && r[1] > 0;
    case Prim::atan2: return straddles_zero(a, r[0]) && b - r[1] <= 0;
    case Prim::sin:
    case Prim::cos: return r[0] > 0.25;
    case Prim::tan:
      return r[0] > 0 && std::floor((a - r[0]) / std::numbers::pi + 0.5) !=
                             std::floor((a + r[0]) / std::numbers::pi + 0.5);
    case Prim::lgamma: return r[0] > 0 && a <= r[0] && std::floor(a + r[0]) >= a - r[0];
    case Prim::rem:
      return (r[0] > 0 || r[1] > 0) &&
             (straddles_zero(b, r[1]) ||
              std::trunc((std::fabs(a) + r[0]) / (std::fabs(b) - r[1]) * (1 + 0x1p-50)) !=
                  std::trunc((std::fabs(a) - r[0]) / (std::fabs(b) + r[1]) * (1 - 0x1p-50)));
    case Prim::quick_reciprocal: return straddles_zero(a, r[0]);
    case Prim::copysign: return std::isnan(b);
    default: return false;
  }
}

class ElementBound {
public:
  ElementBound(const ScalarOp& op, size_t arity, const Accuracy& accuracy)
      : op_(op),
        arity_(arity),
        exact_slack_(slack_of(op, true, accuracy)),
        inexact_slack_(slack_of(op, false, accuracy)) {}

  double operator()(const Operands& x, const Radii& r, Cell value) const {
    if (op_.prim == Prim::select) return of_select(x, r);
    const double widest = std::max({r[0], r[1], r[2]});
    if (!is_float(op_.operand)) {
      if (widest == 0) return 0;
      return op_.operand == DType::boolean ? of_booleans(x, r, value) : of_integers(widest);
    }
    if (op_.prim == Prim::ordinal) return widest > either_sign ? unbounded : 0;
    if (op_.result == DType::boolean) return widest > 0 && may_flip(x, r) ? 1 : 0;
    if (widest == unbounded || hides_between_corners(op_.prim, x, r)) return unbounded;
    const double radius = of_reals(x, r, value, widest == 0 ? exact_slack_ : inexact_slack_);
    return radius == 0 && sign_of_zero_is_open(x, widest, value) ? either_sign : radius;
  }

private:
  double of_select(const Operands& x, const Radii& r) const {
    const size_t taken = x[0].integer != 0 ? 1 : 2;
    if (r[0] == 0) return r[taken];
    const size_t other = 3 - taken;
    const double apart = distance(as_real(x[1], op_.result), as_real(x[2], op_.result));
    const bool may_hide_difference = apart == 0 && x[1].integer != x[2].integer;
    if (may_hide_difference && !is_float(op_.result)) return unbounded;
    return std::max({r[taken], apart + r[other], may_hide_difference ? either_sign : 0});
  }

  double of_booleans(Operands x, const Radii& r, Cell value) const {
    for (unsigned corner = 0; corner < 4; ++corner) {
      if (r[0] > 0) x[0].integer = corner & 1;
      if (r[1] > 0) x[1].integer = corner >> 1;
      if (compute(op_, x).integer != value.integer) return 1;
    }
    return 0;
  }

  double of_integers(double widest) const {
    if (op_.result == DType::boolean) return 1;
    return op_.prim == Prim::max || op_.prim == Prim::min ? widest : unbounded;
  }

  /// A comparison, or a cast to bool, whose second operand is 0.
  static bool may_flip(const Operands& x, const Radii& r) {
    const double doubt = r[0] + r[1];
    return doubt == unbounded || std::fabs(x[0].real - x[1].real) <= doubt;
  }

  double of_reals(const Operands& x, const Radii& r, Cell value, const Slack& slack) const {
    unsigned doubted = 0;
    for (size_t k = 0; k < arity_; ++k) doubted |= r[k] > 0 ? 1U << k : 0;
    if (doubted == 0 && slack.relative == 0) return 0;

    double radius = 0;
    for (unsigned corner = doubted;; corner = (corner - 1) & doubted) {
      std::array<double, 3> at = {x[0].real, x[1].real, x[2].real};
      for (size_t k = 0; k < arity_; ++k) {
        if (r[k] > 0) at[k] += (corner >> k & 1) != 0 ? r[k] : -r[k];
      }
      radius = std::max(radius, at_corner(at, slack, value));
      if (corner == 0) return radius;
    }
  }

  double at_corner(const std::array<double, 3>& at, const Slack& slack, Cell value) const {
    if (op_.prim != Prim::cast) {
      return with_slack(apply_to_reals(op_.prim, at[0], at[1], at[2]), slack, value);
    }
    if (is_float(op_.result)) return with_slack(at[0], slack, value);
    const bool is_same = truncate_to(op_.result, at[0]) == value.integer &&
                         std::fabs(std::trunc(at[0]) - static_cast<double>(value.integer)) < 1;
    return is_same ? 0 : unbounded;
  }

  /// How far from `value` a result may be whose exact value is `exact`.
  double with_slack(double exact, const Slack& slack, Cell value) const {
    const double spread =
        std::isfinite(exact) ? std::fabs(exact) * slack.relative + slack.absolute : 0;
    return std::max(distance(round_to(op_.result, exact - spread), value.real),
                    distance(round_to(op_.result, exact + spread), value.real));
  }

  bool sign_of_zero_is_open(const Operands& x, double widest, Cell value) const {
    if (!is_float(op_.result) || value.real != 0) return false;
    if (op_.prim != Prim::max && op_.prim != Prim::min) return widest > 0;
    return x[0].real == x[1].real && (widest > 0 || x[0].integer != x[1].integer);
  }

  ScalarOp op_;
  size_t arity_;
  Slack exact_slack_;
  Slack inexact_slack_;
};

}  // namespace

double bound_element(const ScalarOp& op, const Operands& operands, const Radii& radii, Cell value,
                     const Accuracy& accuracy) {
  return ElementBound(op, static_cast<size_t>(arity_of(op.prim)), accuracy)(operands, radii, value);
}

Array bound_elementwise(const Node& node, const std::vector<Bounded>& operands, const Array& value,
                        const Accuracy& accuracy) {
  const ElementBound bound({node.prim, operands.back().value.dtype, node.dtype}, operands.size(),
                           accuracy);
  std::vector<Cursor> values;
  std::vector<Cursor> radii;
  for (const Bounded& operand : operands) {
    values.emplace_back(operand.value);
    radii.emplace_back(operand.radius);
  }
  Array radius = Array::allocate(DType::f64, value.dims);
  Cursor results(value);
  Operands x{};
  Radii r{};
  for (int64_t i = 0, count = radius.count(); i < count; ++i) {
    for (size_t k = 0; k < operands.size(); ++k) {
      x[k] = values[k].next();
      r[k] = radii[k].next().real;
    }
    radius.cells[i].real = bound(x, r, results.next());
  }
  return radius;
}

}  // namespace graphc::reference

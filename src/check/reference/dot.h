#pragma once

#include <vector>

#include "check/reference/error_bound.h"

// One element of a product: the sum over a row of one operand and a column of the other.
namespace graphc::reference {

/// How a product is computed, as far as its rounding goes.
struct DotRule {
  DType operand = DType::f32;
  DType result = DType::f32;
  bool is_tf32 = false;
  /// An operand holds a softmax's probabilities, which a kernel may round before it divides them
  /// by their sum, and may rescale as their maximum grows.
  bool weighs_by_softmax = false;
};

/// A row or a column, as the product reads it.
class Factors {
public:
  explicit Factors(const DotRule& rule) : is_tf32_(rule.is_tf32) {}

  void clear();
  void add(double value, double radius);

  const std::vector<double>& values() const { return values_; }
  /// Empty if all are 0.
  const std::vector<double>& radii() const { return radii_; }
  /// The largest power of two of which every value is a multiple.
  double quantum() const { return quantum_; }
  double largest() const { return largest_; }

private:
  bool is_tf32_;
  std::vector<double> values_;
  std::vector<double> radii_;
  double quantum_ = unbounded;
  double largest_ = 0;
};

double dot(const Factors& row, const Factors& column, const DotRule& rule);

/// How far from `value`, the result of dot(), a correct implementation may land.
double bound_dot(const Factors& row, const Factors& column, const DotRule& rule, double value);

}  // namespace graphc::reference

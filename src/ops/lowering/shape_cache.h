#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ops/op_context.h"

namespace graphc {

/// Carries symbolic shapes from forward ops to their gradient ops, so that one without a rule
/// needs no fresh symbols.
///
/// A gradient op is known by its name, the attributes that it shares with its forward op, and its
/// operands' shapes, each that of a forward operand or result. It gives the shapes of the forward
/// operands.
class ShapeCache {
public:
  void record_forward(const Op& op, const Tensors& operands, const Tensors& results);

  struct Match {
    int likeness = 0;
    std::vector<Shape> shapes;  ///< One for each of `results`.
  };
  /// The forward ops that fit. A null among `results` stands for a gradient that is not wanted.
  std::vector<Match> matches(const Op& op, const Tensors& operands,
                             const std::vector<const ValueType*>& results) const;

  /// The best match's shapes. Nothing if there is none, or if two fit equally well and disagree.
  std::optional<std::vector<Shape>> find_gradient(
      const Op& op, const Tensors& operands, const std::vector<const ValueType*>& results) const;

private:
  struct Forward {
    const Attributes* attributes = nullptr;
    std::vector<DType> operand_dtypes;
    std::vector<Shape> shapes;  ///< The operands', then the results'.

    bool equals(const Forward& other) const;
    /// How many of `operands` stand where they did in the forward op. Nothing if one is foreign, or
    /// if none can be the gradient of a result.
    std::optional<int> likeness(const Op& gradient, const Tensors& operands) const;
    std::optional<std::vector<Shape>> gradients(const std::vector<const ValueType*>& results) const;
  };

  std::deque<Forward> forwards_;
  /// Each forward op is listed under its name with each of its shapes.
  std::map<std::pair<std::string, Shape>, std::vector<const Forward*>> index_;
};

}  // namespace graphc

#include "ops/lowering/shape_cache.h"

#include <algorithm>

#include "ops/lowering/declared_types.h"
#include "ops/lowering/program_facts.h"

namespace graphc {
namespace {

bool agree_where_shared(const Attributes& forward, const Attributes& gradient) {
  return std::all_of(gradient.entries().begin(), gradient.entries().end(), [&](const auto& entry) {
    const Attribute* shared = forward.find(entry.first);
    // `op_role` tells forward ops from backward ones.
    return shared == nullptr || *shared == entry.second || entry.first.starts_with("op_");
  });
}

}  // namespace

bool ShapeCache::Forward::equals(const Forward& other) const {
  return shapes == other.shapes && operand_dtypes == other.operand_dtypes &&
         *attributes == *other.attributes;
}

std::optional<int> ShapeCache::Forward::likeness(const Op& gradient,
                                                 const Tensors& operands) const {
  if (!agree_where_shared(*attributes, gradient.attributes)) return std::nullopt;
  const auto is_like_a_result = [&](Value operand) {
    const auto results = shapes.begin() + std::ssize(operand_dtypes);
    return std::find(results, shapes.end(), operand.node().shape) != shapes.end();
  };
  if (std::ranges::none_of(operands, is_like_a_result)) return std::nullopt;
  int in_place = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Shape& shape = operands[i].node().shape;
    if (i < shapes.size() && shapes[i] == shape) {
      ++in_place;
    } else if (std::find(shapes.begin(), shapes.end(), shape) == shapes.end()) {
      return std::nullopt;
    }
  }
  return in_place;
}

/// Gradients come in the order of the operands, but not every operand has one.
std::optional<std::vector<Shape>> ShapeCache::Forward::gradients(
    const std::vector<const ValueType*>& results) const {
  std::vector<Shape> found;
  size_t operand = 0;
  for (const ValueType* result : results) {
    const auto fits = [&] {
      return is_float(operand_dtypes[operand]) &&
             (result == nullptr || may_have_shape(*result, shapes[operand]));
    };
    while (operand < operand_dtypes.size() && !fits()) ++operand;
    if (result != nullptr && operand >= operand_dtypes.size()) return std::nullopt;
    found.push_back(result != nullptr ? shapes[operand] : Shape());
    ++operand;
  }
  return found;
}

void ShapeCache::record_forward(const Op& op, const Tensors& operands, const Tensors& results) {
  Forward forward{&op.attributes, {}, {}};
  for (const Value operand : operands) {
    forward.operand_dtypes.push_back(operand.dtype());
    forward.shapes.push_back(operand.shape());
  }
  for (const Value result : results) forward.shapes.push_back(result.shape());
  if (operands.empty()) return;

  const std::string name(without_in_place_mark(op.name));
  for (const Forward* known : index_[{name, forward.shapes[0]}]) {
    if (known->equals(forward)) return;
  }
  const Forward* added = &forwards_.emplace_back(std::move(forward));
  for (const Shape& shape : added->shapes) {
    std::vector<const Forward*>& list = index_[{name, shape}];
    if (list.empty() || list.back() != added) list.push_back(added);
  }
}

std::vector<ShapeCache::Match> ShapeCache::matches(
    const Op& op, const Tensors& operands, const std::vector<const ValueType*>& results) const {
  if (operands.empty()) return {};
  const auto candidates = index_.find({std::string(forward_name(op.name)), operands[0].shape()});
  if (candidates == index_.end()) return {};
  std::vector<Match> found;
  for (const Forward* forward : candidates->second) {
    const std::optional<int> likeness = forward->likeness(op, operands);
    if (!likeness) continue;
    if (auto shapes = forward->gradients(results)) found.push_back({*likeness, std::move(*shapes)});
  }
  return found;
}

std::optional<std::vector<Shape>> ShapeCache::find_gradient(
    const Op& op, const Tensors& operands, const std::vector<const ValueType*>& results) const {
  std::optional<std::vector<Shape>> best;
  int best_likeness = -1;
  for (Match& match : matches(op, operands, results)) {
    if (match.likeness > best_likeness) {
      best = std::move(match.shapes);
      best_likeness = match.likeness;
    } else if (match.likeness == best_likeness && best != match.shapes) {
      best.reset();
    }
  }
  return best;
}

}  // namespace graphc

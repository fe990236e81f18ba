#include "check/verify/size_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "check/reference/array.h"
#include "check/reference/product.h"
#include "check/reference/sized_node.h"
#include "runtime/launching.h"
#include "support/error.h"

namespace graphc {
namespace {

// A cost has tiers: a broken constraint is worse than a node that does not fit, which is worse
// than an unmet condition, which is worse than any matter of taste.
constexpr double unmet_condition = 1e3;
constexpr double misfit_node = 1e5;
constexpr double broken_constraint = 1e10;
constexpr double hopeless = 1e20;
// Matters of taste are priced in doublings of the size that they are worth.
constexpr double variant_not_chosen = 7;
constexpr double limit_not_touched = 4;
constexpr double no_elements = 40;

constexpr int most_steps = 2500;
constexpr int64_t most_effort = 400'000;
constexpr int refining_steps = 160;
constexpr int64_t largest_value = int64_t{1} << 22;

std::vector<Symbol> symbols_in(const Constraint& constraint) {
  std::vector<Symbol> symbols;
  collect_symbols(constraint.left, symbols);
  collect_symbols(constraint.right, symbols);
  return symbols;
}

bool contains(const std::vector<Symbol>& symbols, Symbol symbol) {
  return std::find(symbols.begin(), symbols.end(), symbol) != symbols.end();
}

double plainness(const std::vector<int64_t>& values) {
  double cost = 0;
  for (const int64_t value : values) {
    if (value <= 2) cost += value <= 1 ? 1.5 : 0.5;
    if (value % 2 == 0) cost += std::has_single_bit(static_cast<uint64_t>(value)) ? 0.4 : 0.1;
    if (std::count(values.begin(), values.end(), value) > 1) cost += 0.3;
  }
  return cost;
}

/// In doublings. It leads the search towards a limit that several symbols must reach together.
double shortfall(const Constraint& condition, const Bindings& symbols) {
  if (condition.kind != Constraint::Kind::at_least) return 0;
  const auto gap = static_cast<double>(symbols.evaluate(condition.right - condition.left));
  const auto level = static_cast<double>(symbols.evaluate(condition.left));
  return 8 * std::log2(1 + gap / (1 + std::fabs(level)));
}

/// By how many doublings `value` lies outside the range.
double doublings_outside(int64_t value, double low, double high) {
  const double size = std::max(1.0, static_cast<double>(value));
  return std::max({0.0, std::log2(low / size), std::log2(size / high)});
}

double misfit_of_sizes(const std::vector<reference::SizedNode>& nodes, const SizeGoal& goal) {
  int64_t most = 0;  // Of the tensors whose size can change.
  bool any_is_empty = false;
  double of_tiles = 0;
  int extents = 0;
  for (const reference::SizedNode& sized : nodes) {
    const int64_t count = reference::product_of(sized.shape);
    if (!is_static(sized.node->shape)) most = std::max(most, count);
    any_is_empty = any_is_empty || count == 0;
    if (!goal.spans_tiles || !reference::is_product(sized.node->prim)) continue;
    for (const NodeId operand : sized.node->operands) {
      const Shape& shape = nodes[operand].node->shape;
      for (size_t axis = shape.size() - 2; axis < shape.size(); ++axis) {
        if (shape[axis].is_constant()) continue;
        of_tiles += doublings_outside(nodes[operand].shape[axis], 133, 280);
        ++extents;
      }
    }
  }
  const auto wanted = static_cast<double>(goal.elements);
  const double too_large = doublings_outside(most, 0, 2 * wanted);
  const double too_small = doublings_outside(most, wanted / 2, HUGE_VAL);
  return (any_is_empty ? no_elements : 0) +
         (extents > 0 ? too_large / 4 + of_tiles * std::min(1.0, 4.0 / extents)
                      : too_large + too_small / 2);
}

bool touches_a_limit(const Variant& variant, const Bindings& symbols) {
  return std::any_of(variant.conditions.begin(), variant.conditions.end(),
                     [&](const Constraint& condition) {
                       return condition.kind == Constraint::Kind::at_least &&
                              symbols.evaluate(condition.left) == symbols.evaluate(condition.right);
                     });
}

}  // namespace

SizeSearch::SizeSearch(const Problem& problem, uint64_t seed)
    : problem_(problem), key_symbols_(symbols_of(problem.key)), random_(seed) {
  select_constraints();
  std::set<int64_t> landmarks = {1};
  const auto note = [&](const Constraint& constraint) {
    for (const Dim* side : {&constraint.left, &constraint.right}) {
      const int64_t constant = side->constant();
      if (constant > -largest_value && constant < largest_value) {
        landmarks.insert(std::abs(constant));
      }
    }
  };
  for (const Constraint* constraint : constraints_) note(*constraint);
  for (const Variant& variant : problem.variants) {
    std::for_each(variant.conditions.begin(), variant.conditions.end(), note);
  }
  landmarks_.assign(landmarks.begin(), landmarks.end());
}

/// Keeps the constraints that are linked to the site's symbols, however indirectly.
void SizeSearch::select_constraints() {
  std::vector<Symbol> linked;
  for (const Dim& dim : problem_.site.step->symbols) collect_symbols(dim, linked);
  if (!problem_.in_key_symbols) {
    for (const Node& node : problem_.function.nodes) collect_symbols(node, linked);
  }
  if (linked.empty()) return;

  CallSite::Linked found = problem_.site.constraints_on(linked, problem_.most_constraints);
  constraints_ = std::move(found.constraints);
  heeds_every_constraint_ = found.is_complete;
  std::set<Symbol> defined;
  for (const Constraint* constraint : constraints_) {
    if (constraint->defined) defined.insert(*constraint->defined);
  }
  std::erase_if(linked, [&](Symbol symbol) { return defined.contains(symbol); });
  std::erase_if(linked, [&](Symbol symbol) { return problem_.fixed.has(symbol); });
  free_ = linked;
}

SizeSearch::Rating SizeSearch::rate(const Point& point, const SizeGoal& goal) const {
  effort_left_ -= static_cast<int64_t>(constraints_.size());
  Rating rating{point};
  SiteSizes& sizes = rating.sizes;
  sizes.plan_symbols = problem_.fixed;
  for (size_t i = 0; i < free_.size(); ++i) sizes.plan_symbols.bind(free_[i], point[i]);
  try {
    for (size_t i = 0; i < constraints_.size(); ++i) {
      if (satisfy(*constraints_[i], sizes.plan_symbols)) continue;
      rating.cost = broken_constraint * static_cast<double>(constraints_.size() - i);
      rating.broken = constraints_[i];
      rating.gap = sizes.plan_symbols.evaluate(rating.broken->left - rating.broken->right);
      return rating;
    }
    sizes.key_symbols = bind_key_symbols(key_symbols_, *problem_.site.step, sizes.plan_symbols);
    sizes.key_values = sizes.plan_symbols.evaluate(problem_.site.step->symbols);
    rating.cost = rate_valid(sizes, goal);
  } catch (const InputError&) {
    rating.cost = hopeless;  // The arithmetic overflowed.
  }
  return rating;
}

double SizeSearch::rate_valid(const SiteSizes& sizes, const SizeGoal& goal) const {
  const std::vector<reference::SizedNode> nodes = reference::size_nodes(
      problem_.function, problem_.in_key_symbols ? sizes.key_symbols : sizes.plan_symbols);
  const size_t misfits = problem_.function.nodes.size() - nodes.size();
  if (misfits > 0) return misfit_node * static_cast<double>(misfits);

  double cost = misfit_of_sizes(nodes, goal);
  if (goal.style != SizeGoal::Style::tiny) cost += plainness(sizes.key_values);
  if (goal.variant == nullptr) return cost;

  Bindings key_symbols = sizes.key_symbols;
  for (const Constraint& condition : goal.variant->conditions) {
    if (!satisfy(condition, key_symbols))
      cost += unmet_condition + shortfall(condition, key_symbols);
  }
  if (goal.variant->in_place.empty() &&
      &choose_variant(problem_.variants, key_symbols) != goal.variant) {
    cost += goal.style == SizeGoal::Style::tiny ? 2 : variant_not_chosen;
  }
  if (goal.style == SizeGoal::Style::at_limit && !touches_a_limit(*goal.variant, key_symbols)) {
    cost += limit_not_touched;
  }
  return cost;
}

/// The positions of the free symbols that `broken` depends on, or of all if that is null.
std::vector<size_t> SizeSearch::suspects(const Constraint* broken) const {
  std::vector<Symbol> symbols = broken != nullptr ? symbols_in(*broken) : free_;
  for (size_t i = constraints_.size(); broken != nullptr && i-- > 0;) {
    const Constraint& constraint = *constraints_[i];
    if (!constraint.defined || !contains(symbols, *constraint.defined)) continue;
    collect_symbols(constraint.left, symbols);
    collect_symbols(constraint.right, symbols);
  }
  std::vector<size_t> positions;
  for (size_t i = 0; i < free_.size(); ++i) {
    if (contains(symbols, free_[i])) positions.push_back(i);
  }
  return positions;
}

int64_t SizeSearch::propose(const Point& point, size_t position) {
  const int64_t value = point[position];
  const auto any_up_to = [&](double doublings) {
    return static_cast<int64_t>(std::exp2(random_.real(0, doublings)));
  };
  switch (random_.integer(0, 8)) {
    case 0: return random_.integer(0, 7);
    case 1: return any_up_to(9);
    case 2: return any_up_to(16);
    case 3: return any_up_to(6) * random_.pick<int64_t>({2, 4, 8, 16, 32});
    case 4: return value + random_.pick<int64_t>({-32, -8, -4, -2, -1, 1, 2, 4, 8, 32});
    case 5: return random_.one_in(2) ? value * 2 : value / 2;
    case 6: return random_.pick(point);
    case 7: return random_.pick(landmarks_);
    default: return random_.pick(landmarks_) + random_.pick<int64_t>({-8, -4, -1, 1, 4, 8});
  }
}

SizeSearch::Point SizeSearch::mutate(const Rating& rating) {
  Point point = rating.point;
  const std::vector<size_t> positions = suspects(rating.broken);
  if (positions.empty()) return point;
  for (int changes = random_.one_in(4) ? 2 : 1; changes > 0; --changes) {
    const size_t position = random_.pick(positions);
    const int64_t before = point[position];
    const int64_t after = std::clamp<int64_t>(propose(point, position), 0, largest_value);
    // Symbols that are equal may have to be.
    if (random_.one_in(3)) std::replace(point.begin(), point.end(), before, after);
    point[position] = after;
  }
  return point;
}

/// Solves broken constraints that are linear in a symbol which has not changed since `before`.
/// Without this, symbols that must move together could never move.
SizeSearch::Rating SizeSearch::repair(Rating rating, const Point& before,
                                      const SizeGoal& goal) const {
  for (bool mended = true; mended && rating.broken != nullptr;) {
    mended = false;
    for (const size_t position : suspects(rating.broken)) {
      if (effort_left_ < 0) break;
      if (rating.point[position] != before[position]) continue;
      Point point = rating.point;
      ++point[position];
      Rating other = rate(point, goal);
      if (other.broken == rating.broken && other.gap != rating.gap) {
        point[position] = std::clamp<int64_t>(
            before[position] - rating.gap / (other.gap - rating.gap), 0, largest_value);
        other = rate(point, goal);
      }
      mended = other.cost < rating.cost;
      if (!mended) continue;
      rating = std::move(other);
      break;
    }
  }
  return rating;
}

std::optional<SiteSizes> SizeSearch::find(const SizeGoal& goal) {
  effort_left_ = most_effort;
  Rating best{.cost = 2 * hopeless};
  const auto consider = [&](const Point& point, const Point& before) {
    Rating other = repair(rate(point, goal), before, goal);
    if (other.cost <= best.cost) best = std::move(other);
  };
  for (const int64_t value : {1, 7, 32, 96}) {
    const Point start(free_.size(), value);
    consider(start, start);
    if (free_.empty()) break;
  }
  if (!latest_.empty()) consider(latest_, latest_);

  int refined = 0;
  for (int step = 0; step < most_steps && refined < refining_steps && !free_.empty(); ++step) {
    if (best.cost == 0 || effort_left_ < 0) break;
    if (best.cost < unmet_condition) ++refined;
    consider(mutate(best), best.point);
  }
  if (best.cost >= unmet_condition) return std::nullopt;
  latest_ = best.point;
  return std::move(best.sizes);
}

}  // namespace graphc

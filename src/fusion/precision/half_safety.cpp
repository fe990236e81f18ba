#include "fusion/precision/half_safety.h"

#include <algorithm>
#include <cmath>

#include "fusion/precision/exact_values.h"
#include "fusion/regions.h"
#include "graph/product.h"
#include "kernel/axis_split.h"
#include "kernel/size_estimate.h"

namespace graphc {
namespace {

/// Boxes, points and sampling grids have this few numbers each, and this few axes.
constexpr int64_t most_coordinates = 4;
/// Rounding what is repeated this often saves nothing, and every repeat has the same error.
constexpr double many_repeats = 16;

bool is_among(Prim prim, std::initializer_list<Prim> prims) {
  return std::ranges::find(prims, prim) != prims.end();
}

bool looks_like_coordinates(const Shape& shape) {
  if (std::ssize(shape) > most_coordinates) return false;
  const auto last = std::find_if(shape.rbegin(), shape.rend(), [](const Dim& d) { return d != 1; });
  return last == shape.rend() || (last->is_constant() && last->constant() <= most_coordinates);
}

/// Whether ordinary operands can give a result that float16 cannot hold.
bool grows_quickly(const Node& node) {
  return is_among(node.prim, {Prim::exp, Prim::expm1, Prim::pow, Prim::sinh, Prim::cosh}) ||
         (node.prim == Prim::mul && node.operands[0] == node.operands[1]);
}

/// What is known of a value from all that comes before it.
struct Facts {
  bool varies = false;  ///< With the program's inputs.
  bool follows_rounding = false;
  bool is_statistic = false;  ///< A reduction, or computed from reductions alone.
  bool may_be_huge = false;   ///< It may hold finite numbers that the half type cannot.
};

class SafetyFinder {
public:
  SafetyFinder(const Graph& graph, const LiveOrder& order, const FusionOptions& options)
      : graph_(graph),
        order_(order),
        options_(options),
        half_(half_type_of(options.precision).value_or(DType::f16)),
        regions_(find_regions(graph, false)),
        is_exact_(find_exact_values(graph, order)),
        facts_(graph.nodes.size()),
        op_normalises_(graph.ops.size()) {
    const std::vector<bool> none(graph.nodes.size());
    safety_ = {none, none, none, none};
  }

  HalfSafety run() {
    find_statistics();
    for (const NodeId id : order_.nodes) follow_forwards(id);
    find_pinned();
    follow_backwards();
    return std::move(safety_);
  }

private:
  const Node& node(NodeId id) const { return graph_.nodes[id]; }

  bool any_operand(NodeId id, bool Facts::*fact) const {
    return std::ranges::any_of(node(id).operands, [&](NodeId each) { return facts_[each].*fact; });
  }

  bool multiplies(NodeId id) const {
    const Prim prim = node(id).prim;
    return prim == Prim::matmul || prim == Prim::gemm || family_of(prim) == Family::product ||
           (prim == Prim::call && graph_.call_of(id).convolution);
  }

  /// A convolution's gradient has the output's as a third operand.
  bool is_gradient(NodeId id) const {
    return node(id).prim == Prim::call && node(id).operands.size() > 2;
  }

  /// Whether it scales a tensor by a statistic of its rows, as norms and softmax do.
  bool normalises(const Node& value) const {
    const auto is_spread_statistic = [&](NodeId id) {
      return facts_[id].is_statistic && node(storage_of(graph_, id)).prim == Prim::broadcast;
    };
    return is_among(value.prim, {Prim::mul, Prim::div, Prim::fma}) &&
           is_spread_statistic(value.operands[0]) != is_spread_statistic(value.operands[1]);
  }

  void find_statistics() {
    for (size_t id = 0; id < facts_.size(); ++id) {
      facts_[id].varies = graph_.nodes[id].prim == Prim::input;
    }
    for (const NamedNode& parameter : graph_.parameters) facts_[parameter.node].varies = false;
    for (const NodeId id : order_.nodes) {
      const Node& value = node(id);
      Facts& facts = facts_[id];
      facts.varies = family_of(value.prim) == Family::step || any_operand(id, &Facts::varies);
      if (is_shared_reduction(value, graph_.nodes)) {
        // The pieces of a product are added up by a reduction too.
        facts.is_statistic = family_of(node(value.operands[0]).prim) != Family::product;
      } else if (is_fusible(value.prim) && !multiplies(id)) {
        facts.is_statistic = facts.varies && std::ranges::all_of(value.operands, [&](NodeId each) {
                               return facts_[each].is_statistic || !facts_[each].varies;
                             });
      }
      if (value.source >= 0 && value.source < std::ssize(op_normalises_) && normalises(value)) {
        op_normalises_[value.source] = true;
      }
    }
  }

  bool overflows(double number) const {
    return std::isfinite(number) && std::isinf(round_to(half_, number));
  }

  /// Whether the operand is a bound such as float32's lowest value, which clips and is not kept.
  bool is_loose_bound(const Node& user, NodeId operand) const {
    const Node& bound = node(operand);
    return bound.prim == Prim::constant && ((user.prim == Prim::max && bound.real() < 0) ||
                                            (user.prim == Prim::min && bound.real() > 0));
  }

  bool may_be_huge(NodeId id) const {
    const Node& value = node(id);
    if (!is_float(value.dtype) || is_narrow_float(value.dtype)) return false;
    if (value.prim == Prim::constant) return overflows(value.real());
    if (value.prim == Prim::literal) {
      const Tensor& table = graph_.literals[value.bits];
      for (int64_t i = 0; i < table.element_count(); ++i) {
        if (overflows(table.real_at(i))) return true;
      }
      return false;
    }
    // An op is mostly kept because its results overflow, so its readers must not round them.
    if (half_ == DType::f16 && keeps_float32(value, options_) && facts_[id].varies &&
        !op_normalises_[value.source]) {
      return true;
    }
    const bool tames = is_among(value.prim, {Prim::exp, Prim::tanh, Prim::erf, Prim::sin, Prim::cos,
                                             Prim::log, Prim::log1p, Prim::rsqrt, Prim::result});
    if (tames || normalises(value) || multiplies(id)) return false;
    return std::ranges::any_of(value.operands, [&](NodeId operand) {
      return facts_[operand].may_be_huge && !is_loose_bound(value, operand);
    });
  }

  void follow_forwards(NodeId id) {
    Facts& facts = facts_[id];
    facts.may_be_huge = may_be_huge(id);
    if (!multiplies(id)) {
      facts.follows_rounding = any_operand(id, &Facts::follows_rounding);
      return;
    }
    // Attention's left operand, the scores, is float32 in any case.
    const DType dtype = node(node(id).operands[1]).dtype;
    facts.follows_rounding = safety_.is_rounded_product[id] =
        is_narrow_float(dtype) ||
        (dtype == DType::f32 && !keeps_float32(node(id), options_) && !is_gradient(id) &&
         !is_exact_[id] && !regions_.is_interpreted(id) && !any_operand(id, &Facts::may_be_huge));
  }

  void find_pinned() {
    const auto pin = [&](NodeId id) {
      for (; node(id).prim == Prim::reshape; id = node(id).operands[0])
        safety_.is_pinned[id] = true;
      safety_.is_pinned[id] = true;
    };
    std::ranges::for_each(returned_nodes(graph_), pin);
    for (const Block& block : graph_.blocks) std::ranges::for_each(block.yields, pin);
    for (const NodeId id : order_.nodes) {
      if (family_of(node(id).prim) == Family::step && !multiplies(id)) {
        std::ranges::for_each(node(id).operands, pin);
      }
    }
  }

  /// Whether a small error in an operand can change its result much: an index, an angle, the scores
  /// of a softmax, or anything that the CPU or a kept op computes with.
  bool magnifies_errors(NodeId id) const {
    const Node& value = node(id);
    if (keeps_float32(value, options_) || regions_.is_interpreted(id)) return true;
    if (value.prim == Prim::cast) return is_integer(value.dtype);
    if (value.prim == Prim::reduce_max) return is_shared_reduction(value, graph_.nodes);
    return family_of(value.prim) == Family::scan ||
           is_among(value.prim, {Prim::call, Prim::ordinal, Prim::floor, Prim::ceil, Prim::round,
                                 Prim::trunc, Prim::rem, Prim::sin, Prim::cos, Prim::tan});
  }

  bool repeats_often(const Node& value) const {
    return value.prim == Prim::broadcast &&
           estimated_elements(value.shape) >=
               many_repeats * estimated_elements(node(value.operands[0]).shape);
  }

  void follow_backwards() {
    std::vector<bool> feeds_rounding(graph_.nodes.size());
    std::vector<bool> is_needed_wide(graph_.nodes.size());
    std::vector<bool> is_repeated(graph_.nodes.size());
    for (size_t i = order_.nodes.size(); i-- > 0;) {
      const NodeId id = order_.nodes[i];
      const Node& value = node(id);
      const Facts& facts = facts_[id];
      safety_.tolerates_rounding[id] = value.dtype == DType::f32 && is_fusible(value.prim) &&
                                       feeds_rounding[id] && !is_needed_wide[id] &&
                                       !facts.may_be_huge && !keeps_float32(value, options_) &&
                                       !safety_.is_pinned[id] && !regions_.is_interpreted(id);
      safety_.may_be_stored_narrow[id] =
          safety_.tolerates_rounding[id] && facts.follows_rounding && !facts.is_statistic &&
          !is_repeated[id] && !grows_quickly(value) && !looks_like_coordinates(value.shape);

      const bool feeds = multiplies(id) ? safety_.is_rounded_product[id] : feeds_rounding[id];
      const bool needs_wide = multiplies(id) ? !feeds : is_needed_wide[id] || magnifies_errors(id);
      for (const NodeId operand : value.operands) {
        if (feeds) feeds_rounding[operand] = true;
        if (needs_wide) is_needed_wide[operand] = true;
        if (repeats_often(value) || (is_repeated[id] && reads_in_place(value, 0))) {
          is_repeated[operand] = true;
        }
      }
      if (is_attention(value)) is_needed_wide[value.operands[0]] = true;
    }
  }

  const Graph& graph_;
  const LiveOrder& order_;
  const FusionOptions& options_;
  DType half_;
  Regions regions_;
  std::vector<bool> is_exact_;
  std::vector<Facts> facts_;
  std::vector<bool> op_normalises_;
  HalfSafety safety_;
};

}  // namespace

std::optional<DType> half_type_of(Precision precision) {
  if (precision == Precision::float16) return DType::f16;
  return precision == Precision::bfloat16 ? std::optional(DType::bf16) : std::nullopt;
}

bool keeps_float32(const Node& node, const FusionOptions& options) {
  return node.source >= 0 && node.source < std::ssize(options.keeps_float32) &&
         options.keeps_float32[node.source];
}

HalfSafety find_half_safety(const Graph& graph, const LiveOrder& order,
                            const FusionOptions& options) {
  return SafetyFinder(graph, order, options).run();
}

}  // namespace graphc

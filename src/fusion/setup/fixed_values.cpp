#include "fusion/setup/fixed_values.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "kernel/anchor.h"
#include "kernel/size_estimate.h"

namespace graphc {
namespace {

constexpr double most_growth = 2;
/// A table that is costly to compute, such as one of sines, may grow from nothing to this.
constexpr double most_table_elements = 1 << 22;
constexpr int costly_instructions = 12;

/// What a fixed value is made of.
struct Origin {
  bool is_fixed = false;
  /// Of the parameters and literals behind it, as far as it can hold them.
  double source_elements = 0;
  bool has_work = false;  ///< It is more than another view of them.
  bool is_costly = false;
};

/// Whether a kernel that reads the operand instead loses nothing.
bool is_free(const Node& node, const std::vector<Node>& nodes) {
  switch (node.prim) {
    case Prim::reshape:
    case Prim::broadcast:
    case Prim::transpose:
    case Prim::slice:
    case Prim::window: return true;
    case Prim::cast:
      return is_narrow_float(nodes[node.operands[0]].dtype) && dtype_size(node.dtype) > 2;
    default: return family_of(node.prim) == Family::generator;
  }
}

bool has_symbols(const Node& node) { return !is_static(node.shape) || !is_static(node.dims); }

Origin origin_of(const Node& node, const std::vector<Node>& nodes,
                 const std::vector<Origin>& origins) {
  if (node.prim == Prim::literal) return {true, estimated_elements(node.shape)};
  // A check can fail, which only a run can report, and only one that takes its branch should.
  if (!is_fusible(node.prim) || node.prim == Prim::check_index || has_symbols(node)) return {};
  Origin origin{
      .is_fixed = true,
      .has_work = !is_free(node, nodes),
      .is_costly = is_anchor(node, nodes) ||
                   (needs_floats(node.prim) && instruction_cost(node.prim) >= costly_instructions)};
  for (const NodeId operand : node.operands) {
    const Origin& part = origins[operand];
    if (!part.is_fixed) return {};
    origin.source_elements = node.prim == Prim::concat
                                 ? origin.source_elements + part.source_elements
                                 : std::max(origin.source_elements, part.source_elements);
    origin.has_work = origin.has_work || part.has_work;
    origin.is_costly = origin.is_costly || part.is_costly;
  }
  // A product and a copy are in memory anyway.
  const double elements = estimated_elements(node.shape);
  const bool is_stored = node.prim == Prim::copy || node.prim == Prim::product;
  origin.source_elements = is_stored && origin.source_elements > 0
                               ? elements
                               : std::min(origin.source_elements, elements);
  return origin;
}

/// By node: whether it is costly, and not just a repetition of something smaller that is.
std::vector<bool> find_tables(const Graph& graph, const LiveOrder& order,
                              const std::vector<Origin>& origins) {
  std::vector<bool> is_table(graph.nodes.size());
  for (const NodeId id : order.nodes) {
    const Node& node = graph.nodes[id];
    if (!origins[id].is_costly || node.prim == Prim::broadcast || node.prim == Prim::window ||
        estimated_elements(node.shape) > most_table_elements) {
      continue;
    }
    is_table[id] = is_anchor(node, graph.nodes) ||
                   instruction_cost(node.prim) >= costly_instructions ||
                   std::ranges::any_of(node.operands, [&](NodeId each) { return is_table[each]; });
  }
  return is_table;
}

}  // namespace

std::vector<bool> find_constant_parameters(const Graph& graph) {
  std::set<std::string_view> updated;
  for (const NamedNode& update : graph.updates) updated.insert(update.name);
  std::vector<bool> is_constant(graph.nodes.size());
  for (const NamedNode& parameter : graph.parameters) {
    is_constant[parameter.node] =
        !updated.contains(parameter.name) && !has_symbols(graph.nodes[parameter.node]);
  }
  return is_constant;
}

FixedValues find_fixed_values(const Graph& graph, const LiveOrder& order, const Regions& regions) {
  std::vector<Origin> origins(graph.nodes.size());
  const std::vector<bool> is_constant = find_constant_parameters(graph);
  for (const NamedNode& parameter : graph.parameters) {
    origins[parameter.node] = {is_constant[parameter.node],
                               estimated_elements(graph.nodes[parameter.node].shape)};
  }
  for (const NodeId id : order.nodes) {
    if (!regions.is_interpreted(id)) origins[id] = origin_of(graph.nodes[id], graph.nodes, origins);
  }
  const std::vector<bool> is_table = find_tables(graph, order, origins);

  std::vector<bool> is_read_by_runs(graph.nodes.size());
  for (const NodeId id : returned_nodes(graph)) is_read_by_runs[id] = true;
  for (const Block& block : graph.blocks) {
    for (const NodeId id : block.yields) is_read_by_runs[id] = true;
  }
  FixedValues fixed{std::vector<bool>(graph.nodes.size())};
  for (size_t i = order.nodes.size(); i-- > 0;) {
    const NodeId id = order.nodes[i];
    const Node& node = graph.nodes[id];
    const Origin& origin = origins[id];
    const double elements = estimated_elements(node.shape);
    fixed.is_affordable[id] = origin.is_fixed && elements > 0 &&
                              (is_table[id] || elements <= most_growth * origin.source_elements);
    if (origin.is_fixed && !is_read_by_runs[id]) continue;
    if (fixed.is_affordable[id] && origin.has_work && !is_free(node, graph.nodes)) {
      fixed.prepared.push_back(id);
    } else {
      for (const NodeId operand : node.operands) is_read_by_runs[operand] = true;
    }
  }
  return fixed;
}

std::vector<bool> with_ancestors(const Graph& graph, const LiveOrder& order,
                                 const std::vector<NodeId>& values) {
  std::vector<bool> is_found(graph.nodes.size());
  for (const NodeId id : values) is_found[id] = true;
  for (size_t i = order.nodes.size(); i-- > 0;) {
    if (!is_found[order.nodes[i]]) continue;
    for (const NodeId operand : graph.nodes[order.nodes[i]].operands) is_found[operand] = true;
  }
  return is_found;
}

}  // namespace graphc

#include "kernel/side_by_side.h"

#include <algorithm>
#include <cstdint>
#include <map>

#include "kernel/anchor.h"

namespace graphc {
namespace {

constexpr int64_t most_short_rows = 32;
constexpr int64_t shortest_full_row = 1024;

bool covers(const AxisSplit& split, const Node& output) {
  const Dim elements = element_count(output.shape);
  return elements == split.row_count() || elements == split.row_count() * split.row_length();
}

/// By node: one reduction that stands for all those that are connected to it, or no_node.
/// Empty if connected anchors are not all reductions over the same rows.
std::vector<NodeId> find_leaders(const std::vector<Node>& nodes) {
  std::vector<NodeId> leaders(nodes.size(), no_node);
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    if (is_anchor(nodes[id], nodes)) {
      if (family_of(nodes[id].prim) != Family::reduction) return {};
      leaders[id] = id;
    }
    for (const NodeId operand : nodes[id].operands) {
      const NodeId other = leaders[operand];
      if (other == no_node || other == leaders[id]) continue;
      if (leaders[id] == no_node) leaders[id] = other;
      const NodeId own = leaders[id];
      if (split_of_reduction(nodes[own], nodes) != split_of_reduction(nodes[other], nodes))
        return {};
      std::ranges::replace(leaders, own, other);
    }
  }
  return leaders;
}

}  // namespace

bool may_share_launch(const AxisSplit& split) {
  const Dim rows = split.row_count();
  const Dim length = split.row_length();
  return split.reduces_innermost() && rows.is_constant() && length.is_constant() && rows != 0 &&
         length != 0 &&
         (rows.constant() <= most_short_rows || length.constant() >= shortest_full_row);
}

std::vector<ReductionPart> find_reduction_parts(const Function& function) {
  const std::vector<Node>& nodes = function.nodes;
  const std::vector<NodeId> leaders = find_leaders(nodes);
  if (leaders.empty()) return {};
  std::vector<ReductionPart> parts;
  std::map<NodeId, size_t> part_of;
  std::vector<size_t> plain_outputs;
  for (size_t output = 0; output < function.outputs.size(); ++output) {
    const NodeId leader = leaders[function.outputs[output]];
    if (leader == no_node) {
      plain_outputs.push_back(output);
      continue;
    }
    const auto [entry, is_new] = part_of.try_emplace(leader, parts.size());
    if (is_new) parts.push_back({split_of_reduction(nodes[leader], nodes)});
    ReductionPart& part = parts[entry->second];
    if (!may_share_launch(part.split) || !covers(part.split, nodes[function.outputs[output]]))
      return {};
    part.outputs.push_back(output);
  }

  // By node, a part that computes it anyway.
  std::vector<size_t> computed_in(nodes.size(), parts.size());
  for (size_t id = nodes.size(); id-- > 0;) {
    if (part_of.contains(leaders[id])) computed_in[id] = part_of[leaders[id]];
    for (const NodeId operand : nodes[id].operands) {
      computed_in[operand] = std::min(computed_in[operand], computed_in[id]);
    }
  }
  for (const size_t output : plain_outputs) {
    const auto fits = [&](const ReductionPart& part) {
      return covers(part.split, nodes[function.outputs[output]]);
    };
    auto part = parts.begin() + static_cast<ptrdiff_t>(computed_in[function.outputs[output]]);
    if (part == parts.end() || !fits(*part)) part = std::ranges::find_if(parts, fits);
    if (part == parts.end()) return {};
    part->outputs.push_back(output);
  }
  return parts;
}

}  // namespace graphc

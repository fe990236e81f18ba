#include "kernel/key.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "kernel/key_symbols.h"
#include "support/error.h"

namespace graphc {
namespace {

/// A buffer has no shape of its own, so an input that is only reshaped takes the new shape.
Function absorb_input_reshapes(Function group) {
  std::vector<int> uses(group.nodes.size());
  for (const Node& node : group.nodes) {
    for (const NodeId operand : node.operands) ++uses[operand];
  }
  for (const NodeId output : group.outputs) ++uses[output];
  for (size_t id = 0; id < group.nodes.size(); ++id) {
    Node& node = group.nodes[id];
    if (node.prim != Prim::reshape) continue;
    const NodeId operand = node.operands[0];
    if (group.nodes[operand].prim != Prim::input || uses[operand] != 1) continue;
    *std::find(group.inputs.begin(), group.inputs.end(), operand) = static_cast<NodeId>(id);
    node = {Prim::input, node.dtype, node.shape};
  }
  return group;
}

uint64_t own_hash(const Node& node) {
  // By name, so that adding a primitive reorders no key.
  uint64_t hash = 0;
  for (const std::string_view name : {prim_name(node.prim), dtype_name(node.dtype)}) {
    for (const char letter : name) hash = hash_combine(hash, letter);
  }
  for (const auto* dims : {&node.shape, &node.dims}) {
    for (const Dim& dim : *dims) hash = hash_combine(hash, dim.is_constant() ? dim.constant() : -1);
  }
  for (const int64_t number : node.ints) hash = hash_combine(hash, number);
  return hash_combine(hash, node.bits);
}

/// Folds into each node's hash those of all the nodes that it is computed from.
void spread_from_operands(const Function& group, std::vector<uint64_t>& hashes) {
  for (size_t id = 0; id < hashes.size(); ++id) {
    for (const NodeId operand : group.nodes[id].operands) {
      hashes[id] = hash_combine(hashes[id], hashes[operand]);
    }
  }
}

void spread_from_users(const Function& group, std::vector<uint64_t>& hashes) {
  for (size_t id = hashes.size(); id-- > 0;) {
    const std::vector<NodeId>& operands = group.nodes[id].operands;
    // A sum, because users have no order.
    for (size_t i = 0; i < operands.size(); ++i) hashes[operands[i]] += hash_combine(hashes[id], i);
  }
}

/// Positions in group.outputs, ordered by what each output computes and what it shares.
std::vector<int> canonical_output_order(const Function& group) {
  std::vector<int> order(group.outputs.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() == 1) return order;

  std::vector<uint64_t> hashes;
  std::vector<int> depths;
  for (const Node& node : group.nodes) {
    hashes.push_back(own_hash(node));
    int depth = 0;
    for (const NodeId operand : node.operands) depth = std::max(depth, depths[operand] + 1);
    depths.push_back(depth);
  }
  for (const NodeId output : group.outputs) ++hashes[output];
  spread_from_operands(group, hashes);
  spread_from_users(group, hashes);
  spread_from_operands(group, hashes);

  const auto rank = [&](int position) {
    const NodeId id = group.outputs[position];
    return std::tuple(group.nodes[id].prim == Prim::fault, depths[id], hashes[id]);
  };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return rank(a) < rank(b); });
  return order;
}

/// The nodes that the outputs need: inputs first, each kind in the order of first use.
std::vector<NodeId> canonical_node_order(const Function& group, const std::vector<int>& outputs) {
  std::vector<NodeId> order;
  std::vector<bool> seen(group.nodes.size());
  std::vector<std::pair<NodeId, size_t>> path;
  const auto enter = [&](NodeId id) {
    if (!seen[id]) path.emplace_back(id, 0);
    seen[id] = true;
  };
  for (const int position : outputs) {
    for (enter(group.outputs[position]); !path.empty();) {
      auto& [id, next] = path.back();
      if (next < group.nodes[id].operands.size()) {
        enter(group.nodes[id].operands[next++]);
      } else {
        order.push_back(id);
        path.pop_back();
      }
    }
  }
  std::stable_partition(order.begin(), order.end(),
                        [&](NodeId id) { return group.nodes[id].prim == Prim::input; });
  return order;
}

Key key_of(Function function) {
  Key key{std::move(function)};
  key.text = to_text(key.function);
  key.digest = digest_of(key.text);
  return key;
}

}  // namespace

std::vector<Symbol> symbols_of(const Key& key) {
  std::vector<Symbol> symbols;
  for (const Node& node : key.function.nodes) collect_symbols(node, symbols);
  std::sort(symbols.begin(), symbols.end(),
            [](Symbol a, Symbol b) { return std::pair(a.id, a.kind) < std::pair(b.id, b.kind); });
  return symbols;
}

KeyUse make_key(const Function& original) {
  Function group = absorb_input_reshapes(original);
  KeyUse use;
  use.outputs = canonical_output_order(group);

  Function canonical;
  std::vector<NodeId> renumbered(group.nodes.size(), no_node);
  for (const NodeId id : canonical_node_order(group, use.outputs)) {
    Node node = std::move(group.nodes[id]);
    node.source = -1;
    for (NodeId& operand : node.operands) operand = renumbered[operand];
    renumbered[id] = static_cast<NodeId>(canonical.nodes.size());
    if (node.prim == Prim::input) {
      canonical.inputs.push_back(renumbered[id]);
      const auto position = std::find(group.inputs.begin(), group.inputs.end(), id);
      use.inputs.push_back(static_cast<int>(position - group.inputs.begin()));
    }
    canonical.nodes.push_back(std::move(node));
  }
  for (const int position : use.outputs) {
    canonical.outputs.push_back(renumbered[group.outputs[position]]);
  }
  use.symbols = localize_symbols(canonical);
  use.key = key_of(std::move(canonical));
  return use;
}

Key parse_key(std::string_view text) {
  Function function = parse_function(text);
  for (const Node& node : function.nodes) {
    for (const Dim& dim : node.shape) {
      if (!is_product_of_sizes(dim)) {
        throw InputError("the dim {} is not a product of sizes", to_string(dim));
      }
    }
    for (const Dim& dim : node.dims) {
      if (!dim.as_symbol() && !is_product_of_sizes(dim - dim.constant())) {
        throw InputError("{} is neither a symbol nor a product of sizes", to_string(dim));
      }
    }
  }
  return key_of(std::move(function));
}

}  // namespace graphc

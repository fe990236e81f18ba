#include "kernel/anchor.h"

#include <algorithm>

#include "graph/product.h"
#include "kernel/faults.h"

namespace graphc {
namespace {

using Kind = Anchor::Kind;

// These bound a kernel's registers and its compile time.
constexpr size_t most_reductions = 8;
constexpr size_t most_linked_products = 2;
constexpr size_t most_products = 4;

/// Whether the anchor's threads can also compute a tensor of this many elements.
bool covers(const Anchor& anchor, const Dim& elements, const std::vector<Node>& nodes) {
  switch (anchor.kind) {
    case Kind::none: return elements == anchor.elements;
    case Kind::reduction: {
      const Dim rows = anchor.split->row_count();
      return elements == rows || elements == rows * anchor.split->row_length();
    }
    case Kind::product:
      return std::any_of(anchor.nodes.begin(), anchor.nodes.end(),
                         [&](NodeId id) { return element_count(nodes[id].shape) == elements; });
    case Kind::scan:
    case Kind::sort: break;
  }
  return false;
}

const char* refusal_of_products(const Anchor& a, const Anchor& b, bool exchange,
                                const std::vector<Node>& nodes) {
  const Node& one = nodes[a.nodes[0]];
  const Node& two = nodes[b.nodes[0]];
  if (is_attention(one) || is_attention(two)) return "attention has a kernel of its own";
  if (one.operands[0] != two.operands[0] || one.bits != two.bits) {
    return "a kernel has several products only if they share their left operand";
  }
  const size_t count = a.nodes.size() + b.nodes.size();
  if (count > (exchange ? most_linked_products : most_products) || a.links_products ||
      b.links_products) {
    return "one kernel would be too large";
  }
  const bool same_layout = one.shape == two.shape && one.ints == two.ints;
  return exchange && !same_layout ? "their products are laid out differently" : nullptr;
}

const char* refusal_of(const Anchor& main, const Anchor& other, bool exchange,
                       const std::vector<Node>& nodes) {
  if (main.kind == Kind::scan || other.kind == Kind::scan) {
    return "a running total has a kernel of its own";
  }
  if (main.kind == Kind::sort || other.kind == Kind::sort) return "a sort has a kernel of its own";
  if (other.kind == Kind::none) {
    return covers(main, other.elements, nodes) ? nullptr : "their numbers of elements differ";
  }
  if (main.kind != other.kind) return "a product and a reduction need a kernel each";
  if (main.kind == Kind::product) return refusal_of_products(main, other, exchange, nodes);
  if (main.split != other.split) return "they reduce over different axes";
  return main.nodes.size() + other.nodes.size() > most_reductions ? "one kernel would be too large"
                                                                  : nullptr;
}

}  // namespace

bool is_anchor(const Node& node, const std::vector<Node>& nodes) {
  const Family family = family_of(node.prim);
  return family == Family::scan || node.prim == Prim::sort || is_leading_product(node) ||
         is_shared_reduction(node, nodes);
}

Anchor anchor_at(NodeId id, const std::vector<Node>& nodes) {
  const Node& node = nodes[id];
  if (!is_anchor(node, nodes)) return {Kind::none, element_count(node.shape)};
  if (family_of(node.prim) == Family::reduction) {
    return {Kind::reduction, 0, split_of_reduction(node, nodes), {id}};
  }
  if (node.prim == Prim::sort) return {.kind = Kind::sort, .nodes = {id}};
  return {.kind = family_of(node.prim) == Family::scan ? Kind::scan : Kind::product, .nodes = {id}};
}

const char* absorb(Anchor& anchor, const Anchor& other, bool exchange,
                   const std::vector<Node>& nodes) {
  const bool leads = anchor.kind != Kind::none;
  if (const char* refusal =
          refusal_of(leads ? anchor : other, leads ? other : anchor, exchange, nodes)) {
    return refusal;
  }
  if (!leads) {
    anchor = other;
    return nullptr;
  }
  if (other.kind == Kind::product && exchange) anchor.links_products = true;
  anchor.nodes.insert(anchor.nodes.end(), other.nodes.begin(), other.nodes.end());
  return nullptr;
}

std::optional<Anchor> anchor_of(const Function& function) {
  const std::vector<Node>& nodes = function.nodes;
  if (nodes.back().prim == Prim::fault) {
    const Function plain = without_faults(function);
    return plain.nodes.size() < nodes.size() ? anchor_of(plain) : std::nullopt;
  }
  std::optional<Anchor> anchor;
  // By node, a product that it is computed from.
  std::vector<NodeId> product_behind(nodes.size(), no_node);
  bool links_products = false;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    for (size_t k = 0; k < nodes[id].operands.size(); ++k) {
      const NodeId behind = product_behind[nodes[id].operands[k]];
      if (behind == no_node) continue;
      if (!reads_in_place(nodes[id], k)) return std::nullopt;
      links_products =
          links_products || (product_behind[id] != no_node && product_behind[id] != behind);
      product_behind[id] = behind;
    }
    if (is_leading_product(nodes[id])) product_behind[id] = id;
  }
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    if (!is_anchor(nodes[id], nodes)) continue;
    if (!anchor) {
      anchor = anchor_at(id, nodes);
    } else if (absorb(*anchor, anchor_at(id, nodes), links_products, nodes) != nullptr) {
      return std::nullopt;
    }
  }
  // With no anchor, outputs of any sizes run side by side.
  if (!anchor) return Anchor{};
  if (anchor->kind == Kind::scan || anchor->kind == Kind::sort) {
    return anchor->nodes == function.outputs ? anchor : std::nullopt;
  }
  for (const NodeId output : function.outputs) {
    if (!covers(*anchor, element_count(nodes[output].shape), nodes)) return std::nullopt;
  }
  return anchor;
}

}  // namespace graphc

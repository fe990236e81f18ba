#include "fusion/products/optional_splits.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "fusion/products/product_maker.h"
#include "kernel/operand_views.h"
#include "kernel/product_axes.h"
#include "kernel/split_cost.h"

namespace graphc {
namespace {

/// The products of a kernel, as one with their columns side by side.
struct JointProduct {
  ProductSize smallest;
  int64_t ProductSize::*unknown = nullptr;
  Dim extent;  ///< The unknown one.
};

/// Nothing unless just one extent is unknown.
std::optional<JointProduct> join(const std::vector<NodeId>& products,
                                 const std::vector<Node>& nodes) {
  const Node& first = nodes[products[0]];
  const ProductAxes axes(first, nodes);
  Dim columns;
  for (const NodeId id : products) columns = columns + ProductAxes(nodes[id], nodes).columns;
  if (products.size() > 1 && !columns.is_constant()) return std::nullopt;

  JointProduct joint{{.dtype = axes.operand_dtype,
                      .tf32 = has_flag(first, ProductFlag::tf32),
                      .has_window = is_seen_through_window(first.operands[0], nodes)}};
  // A window over channels that lie far apart, which the rows innermost betray.
  joint.smallest.gathers = joint.smallest.has_window && axes.innermost_role() == ProductRole::row;
  const std::array extents = {
      std::pair(&ProductSize::batches, axes.batches), std::pair(&ProductSize::rows, axes.rows),
      std::pair(&ProductSize::columns, columns), std::pair(&ProductSize::depth, axes.depth)};
  for (const auto& [member, extent] : extents) {
    if (extent == 0 || (!extent.is_constant() && joint.unknown != nullptr)) return std::nullopt;
    joint.smallest.*member = std::max<int64_t>(evaluate(extent, [](Symbol) { return 1; }), 1);
    if (extent.is_constant()) continue;
    joint.unknown = member;
    joint.extent = extent;
  }
  return joint.unknown != nullptr ? std::optional(joint) : std::nullopt;
}

/// 1 within the range, and otherwise 0.
Dim is_within(const Dim& extent, const SplitRange& range) {
  Dim margin = extent - range.least + 1;
  if (range.most) {
    const Dim below = *range.most + 1 - extent;
    margin = range.least > 1 ? min(margin, below) : below;
  }
  return min(max(margin, 0), 1);
}

/// Adds nodes as they are, since a view may not reach past what the kernel reads.
class UnitSplitter {
public:
  UnitSplitter(Graph& graph, Unit& unit, const JointProduct& joint, const SplitRange& range)
      : graph_(graph), unit_(unit), range_(range), is_split_(is_within(joint.extent, range)) {
    const int64_t step = joint.smallest.*joint.unknown;
    if (range.most) first_above_ = (*range.most / step + 1) * step;
  }

  /// Returns the unit that computes the pieces.
  Unit run(const std::vector<NodeId>& products) {
    Unit first{.kind = Unit::Kind::kernel, .members = unit_.members, .subgraph = unit_.subgraph};
    source_ = graph_.nodes[products[0]].source;
    const NodeId left = in_pieces(graph_.nodes[products[0]].operands[0], 2);
    for (const NodeId id : products) first.outputs.push_back(pieces_of(id, left));
    first.members.insert(first.members.end(), added_.begin(), added_.end());
    drop_unneeded_members(first);
    for (size_t i = 0; i < products.size(); ++i) take_total_of(first.outputs[i], products[i]);
    return first;
  }

private:
  NodeId add(Node node) {
    node.source = source_;
    added_.push_back(static_cast<NodeId>(graph_.nodes.size()));
    graph_.nodes.push_back(std::move(node));
    return added_.back();
  }

  NodeId view(Prim prim, NodeId x, Shape shape, std::vector<int64_t> ints = {}) {
    return add({prim, graph_.nodes[x].dtype, std::move(shape), {x}, std::move(ints)});
  }

  /// Matrices with the pieces of `axis` as their outermost batches, or with no batches at all.
  NodeId in_pieces(NodeId x, size_t axis) {
    const DType dtype = graph_.nodes[x].dtype;
    Shape piece = graph_.nodes[x].shape;
    const Dim depth = piece[axis];
    piece[axis] = piece_length(depth, range_.pieces);
    if (Shape padded = piece; (padded[axis] = piece[axis] * range_.pieces) != depth) {
      const NodeId zeros = add({Prim::constant, dtype, padded});
      x = add({Prim::insert, dtype, padded, {zeros, x}, {1, 1, 1}, {0, 0, 0}});
    }
    Shape cut = {1, piece[0], piece[1], piece[2]};
    const auto pieces_axis = static_cast<int64_t>(axis) + 1;
    cut.insert(cut.begin() + pieces_axis, range_.pieces);
    Shape apart = {1, range_.pieces, piece[0], piece[1], piece[2]};
    x = view(Prim::transpose, view(Prim::reshape, x, cut), apart,
             {0, pieces_axis, 1, 5 - pieces_axis, 4});
    apart[0] = is_split_;
    piece[0] = is_split_ * range_.pieces * piece[0];
    return view(Prim::reshape, view(Prim::broadcast, x, apart), piece);
  }

  NodeId pieces_of(NodeId id, NodeId left) {
    Node pieces = graph_.nodes[id];
    source_ = pieces.source;
    pieces.operands = {left, in_pieces(pieces.operands[1], 1)};
    pieces.shape.insert(pieces.shape.begin(), {is_split_, range_.pieces});
    pieces.ints.insert(pieces.ints.begin(), 2, static_cast<int64_t>(ProductRole::batch));
    pieces.bits |= static_cast<int64_t>(ProductFlag::partial);
    pieces.dims = OptionalSplit{is_split_, range_.pieces, range_.least, range_.typical}.as_dims();
    return add(std::move(pieces));
  }

  /// The product moves to a new node, so that its users read the choice between the two.
  void take_total_of(NodeId pieces, NodeId id) {
    Node product = graph_.nodes[id];
    product.dims = OptionalSplit{is_split_, range_.pieces, range_.least > 1 ? 1 : first_above_,
                                 range_.has_tiles_below ? 1 : first_above_}
                       .as_dims();
    const Shape shape = product.shape;
    Shape summed = shape;
    summed.insert(summed.begin(), 2, 1);
    source_ = product.source;
    added_.clear();

    const NodeId whole = add(product);
    const NodeId sum = add({Prim::reduce_sum, product.dtype, summed, {pieces}, {0, 1}, {}, 1});
    const NodeId total = view(Prim::reshape, sum, shape);
    const NodeId count = add({Prim::size, DType::i64, shape, {}, {}, {is_split_}});
    const NodeId zero = add({Prim::constant, DType::i64, shape});
    const NodeId is_whole = add({Prim::eq, DType::boolean, shape, {count, zero}});
    graph_.nodes[id] = {Prim::select, product.dtype, shape, {is_whole, whole, total}};
    graph_.nodes[id].source = source_;
    unit_.members.insert(std::ranges::find(unit_.members, id), added_.begin(), added_.end());
  }

  void drop_unneeded_members(Unit& unit) const {
    std::set<NodeId> needed(unit.outputs.begin(), unit.outputs.end());
    for (size_t i = unit.members.size(); i-- > 0;) {
      const std::vector<NodeId>& operands = graph_.nodes[unit.members[i]].operands;
      if (needed.contains(unit.members[i])) needed.insert(operands.begin(), operands.end());
    }
    std::erase_if(unit.members, [&](NodeId id) { return !needed.contains(id); });
  }

  Graph& graph_;
  Unit& unit_;
  SplitRange range_;
  Dim is_split_;
  int64_t first_above_ = 1;  ///< The least value that the extent can have above the range.
  int32_t source_ = -1;
  std::vector<NodeId> added_;
};

/// None for attention, which splits its keys itself.
std::vector<NodeId> products_of(const Unit& unit, const Graph& graph) {
  std::vector<NodeId> products;
  for (const NodeId id : unit.members) {
    const Node& node = graph.nodes[id];
    if (is_attention(node)) return {};
    if (node.prim == Prim::product) products.push_back(id);
  }
  return products;
}

}  // namespace

void add_optional_splits(FusedGraph& fused, const FusionOptions& options) {
  if (!options.split_reductions) return;
  // Layers repeat, and the search takes longer than all else here.
  std::map<ProductSize, std::optional<SplitRange>> searched;
  const auto range_for = [&](const JointProduct& joint) {
    ProductSize name = joint.smallest;
    name.*joint.unknown *= -1;
    const auto [entry, is_new] = searched.try_emplace(name);
    if (is_new) entry->second = split_range(joint.smallest, joint.unknown, options.target);
    return entry->second;
  };
  for (std::vector<Unit>& units : fused.units) {
    for (Unit& unit : std::exchange(units, {})) {
      const std::vector<NodeId> products = products_of(unit, fused.graph);
      const bool has_products = unit.kind == Unit::Kind::kernel && !products.empty();
      const auto joint = has_products ? join(products, fused.graph.nodes) : std::nullopt;
      if (const auto range = joint ? range_for(*joint) : std::nullopt)
        units.push_back(UnitSplitter(fused.graph, unit, *joint, *range).run(products));
      units.push_back(std::move(unit));
    }
  }
}

}  // namespace graphc

#include "fusion/matmul_layout.h"

#include <algorithm>
#include <array>

#include "fusion/graph_editor.h"
#include "fusion/strided_view.h"
#include "support/error.h"

namespace graphc {
namespace {

constexpr size_t longest_view_chain = 16;

struct Operand {
  NodeId buffer = no_node;
  StridedView view;  ///< [batch, rows, columns]
};

StridedView swapped(const StridedView& matrices) { return matrices.transposed({0, 2, 1}); }

bool is_column_major(const StridedView& matrices) {
  return matrices.strides[1] == 1 || matrices.shape[1] == 1;
}

/// The view as [batch, rows, columns], if cuBLAS can address it.
std::optional<StridedView> as_matrices(const StridedView& view) {
  const size_t rank = view.shape.size();
  const Shape batch(view.shape.begin(), view.shape.end() - 2);
  auto matrices = view.reshaped({element_count(batch), view.shape[rank - 2], view.shape[rank - 1]});
  if (!matrices || !(is_column_major(*matrices) || is_column_major(swapped(*matrices)))) {
    return std::nullopt;
  }
  return matrices;
}

Gemm::Matrix describe(const StridedView& matrices) {
  const bool transposed = !is_column_major(matrices);
  const StridedView stored = transposed ? swapped(matrices) : matrices;
  const Dim least = max(stored.shape[1], 1);
  return {transposed, stored.offset, stored.shape[2] == 1 ? least : max(stored.strides[2], least),
          stored.shape[0] == 1 ? Dim(0) : stored.strides[0]};
}

std::vector<Dim> dims_of(const Gemm& gemm) {
  std::vector<Dim> dims = {gemm.m, gemm.n, gemm.k, gemm.batch_count};
  for (const Gemm::Matrix* matrix : {&gemm.a, &gemm.b, &gemm.c}) {
    dims.insert(dims.end(), {matrix->offset, matrix->leading, matrix->batch_stride});
  }
  return dims;
}

/// Where all of a batch shares B, one tall product does the work of many small ones.
void fold_batch_into_rows(StridedView& a, StridedView& b, StridedView& c) {
  if (b.strides[0] != 0) return;
  const auto tall = [](const StridedView& view) {
    const auto folded = view.reshaped({1, view.shape[0] * view.shape[1], view.shape[2]});
    return folded && (view.strides[0] != 0 || view.shape[0] == 1) ? as_matrices(*folded)
                                                                  : std::nullopt;
  };
  const auto tall_a = tall(a);
  const auto tall_c = tall(c);
  if (!tall_a || !tall_c) return;
  a = *tall_a;
  c = *tall_c;
  b.shape[0] = 1;
}

class MatmulLayout {
public:
  MatmulLayout(Graph& graph, const LiveOrder& order, bool absorb_layouts)
      : graph_(graph), order_(order), absorb_layouts_(absorb_layouts) {}

  bool run() {
    std::vector<std::pair<NodeId, std::array<Operand, 2>>> products;
    for (const NodeId id : order_.nodes) {
      Node& node = graph_.nodes[id];
      if (node.prim != Prim::matmul) continue;
      products.push_back({id, {trace_operand(node.operands[0]), trace_operand(node.operands[1])}});
      node.operands = {products.back().second[0].buffer, products.back().second[1].buffer};
    }
    if (products.empty()) return false;
    sole_user_ = find_sole_users(graph_, order_);
    for (const auto& [id, operands] : products) make_gemm(id, operands[0], operands[1]);
    return true;
  }

private:
  /// Whether strides may stand for `node`, with `steps_to_matmul` other views after it.
  bool is_absorbable(const Node& node, size_t steps_to_matmul) const {
    if (node.prim == Prim::transpose || node.prim == Prim::slice) return absorb_layouts_;
    if (node.prim != Prim::broadcast) return node.prim == Prim::reshape;
    // cuBLAS allows a stride of 0 only between the matrices of a batch.
    const Shape& from = graph_.nodes[node.operands[0]].shape;
    return steps_to_matmul == 0 && std::equal(from.end() - 2, from.end(), node.shape.end() - 2);
  }

  /// The furthest buffer that `operand` is a view of.
  Operand trace_operand(NodeId operand) const {
    std::vector<NodeId> chain = {operand};
    while (chain.size() < longest_view_chain &&
           is_absorbable(graph_.nodes[chain.back()], chain.size() - 1)) {
      chain.push_back(graph_.nodes[chain.back()].operands[0]);
    }
    for (;; chain.pop_back()) {
      std::optional<StridedView> view = StridedView::contiguous(graph_.nodes[chain.back()].shape);
      for (size_t i = chain.size() - 1; view && i-- > 0;) {
        view = view->through(graph_.nodes[chain[i]]);
      }
      if (view) view = as_matrices(*view);
      if (view) return {chain.back(), *view};
      ensure(chain.size() > 1, "cuBLAS can address a contiguous tensor");
    }
  }

  /// Where the product's elements go if the last node of `chain` is what is stored.
  std::optional<StridedView> result_view(const std::vector<NodeId>& chain) const {
    std::optional<StridedView> view = StridedView::contiguous(graph_.nodes[chain.back()].shape);
    for (size_t i = chain.size() - 1; view && i > 0; --i) {
      const Node& node = graph_.nodes[chain[i]];
      if (node.prim == Prim::reshape) {
        view = view->reshaped(graph_.nodes[chain[i - 1]].shape);
        continue;
      }
      std::vector<int64_t> inverse(node.ints.size());
      for (size_t axis = 0; axis < inverse.size(); ++axis) {
        inverse[node.ints[axis]] = static_cast<int64_t>(axis);
      }
      view = view->transposed(inverse);
    }
    return view ? as_matrices(*view) : std::nullopt;
  }

  /// Lets the product write the transposed result that is all that anyone reads of it.
  StridedView absorb_result(NodeId matmul) {
    std::vector<NodeId> chain = {matmul};
    while (absorb_layouts_ && chain.size() < longest_view_chain) {
      const NodeId user = sole_user_[chain.back()];
      if (user < 0 || order_.block_of[user] != order_.block_of[matmul]) break;
      const Prim prim = graph_.nodes[user].prim;
      if ((prim != Prim::reshape && prim != Prim::transpose) ||
          binders_of(graph_, user) != binders_of(graph_, matmul)) {
        break;
      }
      chain.push_back(user);
    }
    for (; chain.size() > 1; chain.pop_back()) {
      Node& last = graph_.nodes[chain.back()];
      const auto view = last.prim == Prim::transpose ? result_view(chain) : std::nullopt;
      if (!view) continue;
      graph_.nodes[matmul].shape = last.shape;
      last = {Prim::reshape, last.dtype, last.shape, {matmul}, {}, {}, 0, last.source};
      return *view;
    }
    return *result_view(chain);
  }

  void make_gemm(NodeId matmul, Operand a, Operand b) {
    StridedView c = absorb_result(matmul);
    fold_batch_into_rows(a.view, b.view, c);
    // cuBLAS writes C column-major, so a row-major C is computed as its transpose, B' times A'.
    if (is_column_major(swapped(c))) {
      std::swap(a, b);
      for (StridedView* view : {&a.view, &b.view, &c}) *view = swapped(*view);
    }
    Node& node = graph_.nodes[matmul];
    node.operands = {a.buffer, b.buffer};
    Gemm gemm{node.dtype, c.shape[1],       c.shape[2],       a.view.shape[2],
              c.shape[0], describe(a.view), describe(b.view), describe(c)};
    node.prim = Prim::gemm;
    node.dims = dims_of(gemm);
    node.ints = {gemm.a.transposed, gemm.b.transposed};
  }

  Graph& graph_;
  const LiveOrder& order_;
  bool absorb_layouts_;
  std::vector<NodeId> sole_user_;  ///< Negative unless the node is used exactly once, by a node.
};

}  // namespace

Gemm gemm_of(const Node& node) {
  const std::vector<Dim>& dims = node.dims;
  const auto matrix = [&](bool transposed, size_t first) {
    return Gemm::Matrix{transposed, dims[first], dims[first + 1], dims[first + 2]};
  };
  return {node.dtype,
          dims[0],
          dims[1],
          dims[2],
          dims[3],
          matrix(node.ints[0] != 0, 4),
          matrix(node.ints[1] != 0, 7),
          matrix(false, 10)};
}

bool lay_out_matmuls(Graph& graph, const LiveOrder& order, bool absorb_layouts) {
  return MatmulLayout(graph, order, absorb_layouts).run();
}

}  // namespace graphc

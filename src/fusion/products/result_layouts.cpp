#include "fusion/products/result_layouts.h"

#include <array>
#include <optional>
#include <utility>

namespace graphc {
namespace {

constexpr size_t longest_view_chain = 16;

/// A piece of a result's axis, and where it stands among the product's own.
struct Piece {
  ResultAxis axis;
  std::vector<int> place;
};

/// The pieces after a transpose of the result as `shape`. Nothing if that would cut across a
/// piece, or change the order of pieces that have one role.
std::optional<std::vector<Piece>> transposed(std::vector<Piece> pieces, const Shape& shape,
                                             const std::vector<int64_t>& permutation) {
  std::erase_if(pieces, [](const Piece& piece) { return piece.axis.extent == 1; });
  std::vector<std::vector<Piece>> by_axis(shape.size());
  size_t next = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (Dim rest = shape[axis]; rest != 1;) {
      if (next == pieces.size() || rest == 0) return std::nullopt;
      Piece& piece = pieces[next];
      by_axis[axis].push_back(piece);
      if (const std::optional<Dim> left_over = exact_quotient(rest, piece.axis.extent)) {
        rest = *left_over;
        ++next;
        continue;
      }
      const std::optional<Dim> inner = exact_quotient(piece.axis.extent, rest);
      if (!inner) return std::nullopt;
      by_axis[axis].back().axis.extent = std::exchange(rest, 1);
      by_axis[axis].back().place.push_back(0);
      piece.axis.extent = *inner;
      piece.place.push_back(1);
    }
  }
  if (next != pieces.size()) return std::nullopt;
  pieces.clear();
  std::array<std::vector<int>, 3> last_of_role;
  for (const int64_t axis : permutation) {
    for (const Piece& piece : by_axis[axis]) {
      std::vector<int>& last = last_of_role[static_cast<size_t>(piece.axis.role)];
      if (piece.place < last) return std::nullopt;
      last = piece.place;
      pieces.push_back(piece);
    }
  }
  return pieces;
}

}  // namespace

NodeId ResultLayouts::absorb_transposes(NodeId matmul, std::vector<ResultAxis>& result) const {
  std::vector<Piece> pieces;
  pieces.reserve(result.size());
  for (const ResultAxis& axis : result) pieces.push_back({axis, {static_cast<int>(pieces.size())}});
  NodeId last = matmul;
  NodeId at = matmul;
  for (size_t steps = 0; options_.matmul_layouts && steps < longest_view_chain; ++steps) {
    const NodeId user = sole_user_[at];
    if (user < 0 || order_.block_of[user] != order_.block_of[matmul] ||
        binders_of(graph_, user) != binders_of(graph_, matmul)) {
      break;
    }
    const Node& view = graph_.nodes[user];
    if (view.prim == Prim::transpose) {
      const auto moved = transposed(pieces, graph_.nodes[at].shape, view.ints);
      if (!moved) break;
      pieces = *moved;
      last = user;
    } else if (view.prim != Prim::reshape) {
      break;
    }
    at = user;
  }
  result.clear();
  for (const Piece& piece : pieces) result.push_back(piece.axis);
  return last;
}

}  // namespace graphc

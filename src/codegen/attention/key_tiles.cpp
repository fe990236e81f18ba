#include "codegen/attention/key_tiles.h"

#include "codegen/dim_facts.h"
#include "codegen/products/tile_layout.h"
#include "codegen/scalar_code.h"

namespace graphc {
namespace {

using ir::Type;

/// In 64 bits, since a mask's offset may be any number. One below zero wraps around to a large one.
Expr wide_code(const Dim& bound, FunctionWriter& writer) {
  const Dim offset = substitute(bound, [](Symbol symbol) {
    return symbol.kind == Symbol::Kind::index ? std::optional(Dim(0)) : std::nullopt;
  });
  const Type signed_index = writer.index_bits() == 32 ? Type::i32 : Type::i64;
  return ir::cast(Type::u64, offset.is_constant() ? constant_code(DType::i64, offset.constant())
                                                  : writer.parameter(offset, 64)) +
         ir::cast(Type::u64, ir::cast(signed_index, writer.index(bound - offset)));
}

}  // namespace

KeyTiles::KeyTiles(const Function& function, const AttentionNodes& nodes, const AttentionTile& tile,
                   const Dim& batch, const Expr& row_tile, FunctionWriter& writer)
    : scores_(function.nodes[nodes.scores].shape),
      count_(writer.define("key_tiles", writer.index(ceil_div(nodes.keys.breadth, tile.keys)))) {
  const Dim within = writer.variable(writer.index(tile.rows() - 1), tile.rows());
  const TiledIndex last =
      index_in_tile(writer, row_tile, tile.rows(), within, nodes.queries.breadth);
  bound_ = find_causal_bound(function, nodes.scores, batch, last.index);
  // The tile's last row speaks for the others only if the bound moves along with the row.
  const Dim moving = last.is_inside ? last.index : within;
  const std::optional<Symbol> row = moving.as_symbol();
  if (!bound_ || (row && mentions(bound_->first_hidden - moving, *row))) return;

  const Expr keys = writer.index(nodes.keys.breadth);
  const auto narrowed = [&](const Expr& key) { return ir::cast(writer.index_type(), key); };
  const Expr end = writer.define("end", wide_code(bound_->first_hidden, writer));
  count_ = writer.define("key_tiles",
                         select(end < keys, (narrowed(end) + (tile.keys - 1)) / tile.keys, count_));
  if (bound_->test == no_node) return;
  const Expr first_end = writer.define("first_end", end - (tile.rows() - 1));
  whole_count_ =
      writer.define("whole_tiles", select(first_end <= keys, narrowed(first_end) / tile.keys, 0));
}

std::optional<Expr> KeyTiles::provide(NodeId id, const Dim& /*position*/) {
  if (!bound_ || id != bound_->test) return std::nullopt;
  return constant_code(DType::boolean, bound_->result_before ? 1 : 0);
}

}  // namespace graphc

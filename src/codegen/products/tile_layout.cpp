#include "codegen/products/tile_layout.h"

#include <algorithm>

#include "kernel/target.h"

namespace graphc {
namespace {

constexpr int bytes_in_all_banks = 128;

}  // namespace

// Each swizzle is linear in the bits of the line and the byte, which is what moved() rests on.
Expr TileLayout::offset(const Expr& line, const Expr& byte) const {
  Expr plain = line * line_bytes + byte;
  const int span = std::min(line_bytes, bytes_in_all_banks);
  const Expr turn = span == bytes_in_all_banks ? line : line / (bytes_in_all_banks / span);
  switch (swizzle) {
    case Swizzle::none: break;
    case Swizzle::pieces_of_16: return plain ^ (turn % (span / 16) * 16);
    case Swizzle::pieces_of_32: return plain ^ (turn % (span / 32) * 32);
    case Swizzle::sums:
      return plain ^ ((turn ^ (turn / 2)) % (span / 32) * 32) ^
             (plain / bytes_in_all_banks % 2 * 16);
  }
  return plain;
}

std::pair<Expr, Expr> TileLayout::moved_apart(const Expr& start, const Expr& line,
                                              const Expr& byte) const {
  const Expr distance = offset(line, byte);
  if (swizzle == Swizzle::none) return {start, distance};
  return {start ^ (distance % bytes_in_all_banks),
          distance / bytes_in_all_banks * bytes_in_all_banks};
}

Expr TileLayout::moved(const Expr& start, const Expr& line, const Expr& byte) const {
  const auto [near, further] = moved_apart(start, line, byte);
  return near + further;
}

SharedBytes::SharedBytes(FunctionWriter& writer, int bytes)
    : array_(bytes > GpuTarget::max_static_shared_bytes
                 ? writer.declare_dynamic_shared(bytes, bytes_in_all_banks)
                 : writer.declare_shared("tiles", ir::Type::u8, {bytes}, bytes_in_all_banks)),
      address_(ir::call(ir::Intrinsic::shared_address, ir::Type::u32, {array_})) {}

Expr SharedBytes::pointer(ir::Type type, const Expr& offset, const Expr& further) const {
  const Expr near = address_of(array_[offset]);
  return pointer_cast(type, further->number == 0 ? near : near + further);
}

void SharedBytes::store(FunctionWriter& writer, const Expr& offset, const Expr& value,
                        const Expr& further) const {
  const Expr to = pointer(value->type, offset, further);
  if (value->lanes == 1) {
    writer.assign(load_vector(to, 1), value);
  } else {
    writer.call(ir::Intrinsic::store_vector, {to, value});
  }
}

TiledIndex index_in_tile(FunctionWriter& writer, const Expr& tile, int tile_extent,
                         const Dim& within, const Dim& extent) {
  if (const std::optional<Dim> tiles = exact_quotient(extent, tile_extent)) {
    return {writer.variable(tile, *tiles) * tile_extent + within};
  }
  const Expr index =
      writer.define("at", writer.index_type(), tile * tile_extent + writer.index(within));
  return {writer.variable(index, extent), index < writer.index(extent)};
}

}  // namespace graphc

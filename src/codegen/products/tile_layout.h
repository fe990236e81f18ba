#pragma once

#include <utility>

#include "codegen/function_writer.h"

namespace graphc {

/// Where the bytes of a tile lie in shared memory: in lines, whose pieces change places from line
/// to line so that the same piece of neighbouring lines is in different banks.
struct TileLayout {
  enum class Swizzle : uint8_t {
    none,
    pieces_of_16,  ///< For 16 bytes from each of 8 lines.
    pieces_of_32,  ///< For 32 bytes from each of 4 lines.
    /// Also for 32 bytes from every other line of 8, and for every other 16 bytes along a line.
    sums,
  };

  int lines = 0;
  int line_bytes = 0;  ///< A power of two.
  Swizzle swizzle = Swizzle::none;

  int bytes() const { return lines * line_bytes; }
  Expr offset(const Expr& line, const Expr& byte) const;
  /// The offset that lies `line` and `byte` on from `start`, which is an offset() of numbers that
  /// have no bit in common with these. With constants, it costs one instruction at most.
  Expr moved(const Expr& start, const Expr& line, const Expr& byte) const;
  /// The two terms of moved(). With constants, the second is one too.
  std::pair<Expr, Expr> moved_apart(const Expr& start, const Expr& line, const Expr& byte) const;
};

/// A block's shared memory, as bytes.
class SharedBytes {
public:
  SharedBytes(FunctionWriter& writer, int bytes);

  /// For the instructions that take an address in shared memory.
  Expr address(const Expr& offset) const { return address_ + offset; }
  /// A constant `further` becomes part of the instruction, which it cannot within an offset that
  /// might wrap around.
  Expr load(ir::Type type, int lanes, const Expr& offset, const Expr& further = 0) const {
    return load_vector(pointer(type, offset, further), lanes);
  }
  /// Of a number or a vector.
  void store(FunctionWriter& writer, const Expr& offset, const Expr& value,
             const Expr& further = 0) const;

private:
  Expr pointer(ir::Type type, const Expr& offset, const Expr& further) const;

  Expr array_, address_;
};

/// An index in a tile that may overhang its tensor.
struct TiledIndex {
  Dim index;
  Expr is_inside;  ///< Nothing if no tile overhangs.
};

/// Of element `within` of the tile with this number, among `extent` elements.
TiledIndex index_in_tile(FunctionWriter& writer, const Expr& tile, int tile_extent,
                         const Dim& within, const Dim& extent);

}  // namespace graphc

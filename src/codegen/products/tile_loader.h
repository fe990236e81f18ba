#pragma once

#include <vector>

#include "codegen/products/operand.h"
#include "codegen/products/tile_layout.h"
#include "codegen/schedules/schedule.h"

namespace graphc {

/// A tile of an operand in shared memory.
struct OperandTile {
  DType dtype = DType::f32;
  int breadth = 0, depth = 0;
  bool along_depth = true;  ///< The direction of its lines, which is that of the operand's memory.
  TileLayout layout;
  int first_byte = 0;  ///< Within a stage.
};

/// Has all of a block's threads bring tiles of an operand into shared memory. What lies outside the
/// operand becomes zero.
class TileLoader {
public:
  /// One of the operands that a block may be at. The last needs no test.
  struct Choice {
    MatrixOperand operand;
    Expr is_chosen;
  };

  TileLoader(const ScheduleRequest& request, std::vector<Choice> choices, int breadth, int depth,
             int threads, bool for_tensor_cores, int first_byte,
             std::optional<bool> along_depth = {});

  const OperandTile& tile() const { return tile_; }
  /// Whether fetching takes just a few instructions.
  bool is_strided_copy() const { return is_strided_ && is_async_; }

  /// Writes what stays the same while the block goes along the depth, from its first tile on.
  /// With no `breadth_tile`, the block goes along the breadth instead, and a tile has all the
  /// depth.
  void aim(FunctionWriter& writer, const SharedBytes& memory, const Dim& batch,
           const Expr& breadth_tile);
  /// Starts fetching the next tile, which has this number.
  void fetch(const Expr& tile_number, const Expr& stage);
  /// After this, and a wait for asynchronous copies, the tile is in its stage.
  void deliver(const Expr& stage);

private:
  struct Element {
    Dim position;
    Expr is_inside;
  };

  int access_bytes() const { return lanes_ * dtype_size(tile_.dtype); }
  void for_each_choice(const std::function<void(size_t)>& write);
  void for_each_piece(int lanes, int unroll, const std::function<void(const Expr&)>& write);
  Element element_of(const MatrixOperand& operand, const Dim& piece, const Expr& depth_tile);
  Expr shared_offset(const Expr& piece, const Expr& stage) const;
  void copy(const Expr& piece, const Expr& stage, const Expr& pointer, const Expr& is_present);
  void compute(const Expr& piece, NodeId node, const Element& element);
  void clear(const Expr& vector);
  void fetch_strided(const Expr& depth_tile, const Expr& stage);

  const Function& function_;
  std::vector<Choice> choices_;
  std::vector<OperandAccess> accesses_;
  OperandTile tile_;
  int threads_;
  int lanes_ = 0;
  int threads_in_line_ = 0;
  int rounds_in_line_ = 1;  ///< More where a line has more pieces than the block has threads.
  int pieces_ = 0;          ///< For each thread.
  bool is_addressable_ = true;
  bool is_strided_ = true;  ///< One pointer and two strides reach all of a thread's pieces.
  bool is_async_ = false;
  bool goes_across_ = false;
  bool is_compact_;  ///< Quick to compile matters more than quick to run.

  FunctionWriter* writer_ = nullptr;
  const SharedBytes* memory_ = nullptr;
  Dim batch_, first_line_, along_;
  Expr breadth_tile_, first_offset_, held_;
  Expr pointer_, line_stride_, tile_stride_, breadth_left_;
};

}  // namespace graphc

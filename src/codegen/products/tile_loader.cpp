#include "codegen/products/tile_loader.h"

#include <algorithm>

#include "codegen/scalar_code.h"

namespace graphc {
namespace {

using Swizzle = TileLayout::Swizzle;

Swizzle swizzle_for(const OperandTile& tile, bool for_tensor_cores) {
  if (tile.along_depth) return Swizzle::pieces_of_16;
  if (!for_tensor_cores) return Swizzle::none;
  return tile.dtype == DType::f32 ? Swizzle::pieces_of_32 : Swizzle::pieces_of_16;
}

ir::Intrinsic async_copy_of(int bytes) {
  return bytes == 16  ? ir::Intrinsic::copy_async_16
         : bytes == 8 ? ir::Intrinsic::copy_async_8
                      : ir::Intrinsic::copy_async_4;
}

}  // namespace

TileLoader::TileLoader(const ScheduleRequest& request, std::vector<Choice> choices, int breadth,
                       int depth, int threads, bool for_tensor_cores, int first_byte,
                       std::optional<bool> direction)
    : function_(request.function),
      choices_(std::move(choices)),
      threads_(threads),
      is_compact_(request.is_compact()) {
  const DType dtype = function_.nodes[choices_[0].operand.node].dtype;
  const int element = dtype_size(dtype);
  lanes_ = GpuTarget::widest_access_bytes / element;
  const bool along_depth =
      choose_access(function_, choices_[0].operand, lanes_, direction).along_depth;
  // A narrower access for one choice may allow another to be addressed.
  for (int round = 0; round < 2; ++round) {
    accesses_.clear();
    for (const Choice& choice : choices_) {
      accesses_.push_back(choose_access(function_, choice.operand, lanes_, along_depth));
      lanes_ = accesses_.back().lanes;
    }
  }
  for (const OperandAccess& access : accesses_) {
    is_addressable_ = is_addressable_ && access.is_addressable && access.lanes == lanes_;
    is_strided_ = is_strided_ && is_addressable_ && access.depth_stride &&
                  (!along_depth || access.breadth_stride);
  }
  is_async_ = is_addressable_ && lanes_ * element >= 4 && request.target.has_async_copies();

  const int line_length = along_depth ? depth : breadth;
  tile_ = {dtype,
           breadth,
           depth,
           along_depth,
           {along_depth ? breadth : depth, line_length * element},
           first_byte};
  tile_.layout.swizzle = swizzle_for(tile_, for_tensor_cores);
  threads_in_line_ = std::min(line_length / lanes_, threads);
  rounds_in_line_ = line_length / lanes_ / threads_in_line_;
  pieces_ = std::max(1, tile_.layout.lines * threads_in_line_ / threads) * rounds_in_line_;
  is_strided_ = is_strided_ && rounds_in_line_ == 1;
}

void TileLoader::for_each_choice(const std::function<void(size_t)>& write) {
  for (size_t i = 0; i < choices_.size(); ++i) {
    writer_->open(ir::If{i + 1 < choices_.size() ? choices_[i].is_chosen : Expr(), i > 0});
    write(i);
    writer_->close();
  }
}

void TileLoader::for_each_piece(int lanes, int unroll,
                                const std::function<void(const Expr&)>& write) {
  const int busy_threads = tile_.layout.lines * threads_in_line_;
  if (busy_threads < threads_) writer_->open_if(ir::thread_index() < busy_threads);
  write(writer_->open_loop("piece", pieces_, unroll, lanes));
  writer_->close();
  if (busy_threads < threads_) writer_->close();
}

void TileLoader::aim(FunctionWriter& writer, const SharedBytes& memory, const Dim& batch,
                     const Expr& breadth_tile) {
  writer_ = &writer;
  memory_ = &memory;
  batch_ = batch;
  goes_across_ = !breadth_tile;
  breadth_tile_ = goes_across_ ? writer.index(0) : breadth_tile;
  const Expr line = writer.define("line", ir::thread_index() / threads_in_line_);
  const Expr along = writer.define("along", ir::thread_index() % threads_in_line_);
  const auto as_index = [&](const Expr& number) { return ir::cast(writer.index_type(), number); };
  first_line_ =
      writer.variable(as_index(line), std::min(threads_ / threads_in_line_, tile_.layout.lines));
  along_ = writer.variable(as_index(along), threads_in_line_);
  const Expr to = tile_.layout.offset(line, along * access_bytes());
  first_offset_ = writer.define("to", ir::call(ir::Intrinsic::pinned, ir::Type::u32, {to}));
  if (!is_async_) {
    // Whole words keep the compiler from taking a copied vector apart.
    const bool in_words = is_addressable_ && access_bytes() >= 4;
    held_ = writer.declare_like("held",
                                {.type = in_words ? ir::Type::u32 : storage_type(tile_.dtype),
                                 .lanes = in_words ? access_bytes() / 4 : lanes_},
                                {}, {pieces_});
  }
  if (goes_across_ && !accesses_[0].breadth_stride) is_strided_ = false;
  if (!is_strided_) return;

  pointer_ = writer.declare_like(
      "from", {.type = storage_type(tile_.dtype), .is_pointer = true, .is_read_only = true});
  // A stride may be negative.
  line_stride_ = writer.declare("line_stride", ir::Type::i64);
  tile_stride_ = writer.declare("tile_stride", ir::Type::i64);
  const auto as_signed = [&](const Dim& stride) {
    return stride.is_constant() ? constant_code(DType::i64, stride.constant())
                                : ir::cast(ir::Type::i64, writer.parameter(stride, 64));
  };
  const bool overhangs = std::any_of(choices_.begin(), choices_.end(), [&](const Choice& choice) {
    return !exact_quotient(choice.operand.breadth, tile_.breadth);
  });
  if (overhangs) breadth_left_ = writer.declare("breadth_left", writer.index_type());
  for_each_choice([&](size_t i) {
    const MatrixOperand& operand = choices_[i].operand;
    const OperandAccess& access = accesses_[i];
    writer.open_braces(lanes_);
    const Element first = element_of(operand, 0, writer.index(0));
    writer.assign(pointer_,
                  locate(function_, writer, operand.node, first.position).value().pointer);
    writer.close();
    writer.assign(line_stride_,
                  as_signed(tile_.along_depth ? *access.breadth_stride : *access.depth_stride));
    writer.assign(tile_stride_, as_signed(goes_across_ ? *access.breadth_stride * tile_.breadth
                                                       : *access.depth_stride * tile_.depth));
    if (overhangs)
      writer.assign(breadth_left_, writer.index(operand.breadth) - breadth_tile_ * tile_.breadth);
  });
}

TileLoader::Element TileLoader::element_of(const MatrixOperand& operand, const Dim& piece,
                                           const Expr& depth_tile) {
  const Dim line = first_line_ + floor_div(piece, rounds_in_line_) * (threads_ / threads_in_line_);
  const Dim along = along_ + mod(piece, rounds_in_line_) * threads_in_line_;
  const auto on_axis = [&](bool is_along, const Expr& tile, int tile_extent, const Dim& extent) {
    const int lanes = is_along ? lanes_ : 1;
    TiledIndex at = index_in_tile(*writer_, tile, tile_extent / lanes, is_along ? along : line,
                                  floor_div(extent, lanes));
    at.index = at.index * lanes + writer_->lane(lanes);
    return at;
  };
  const TiledIndex across =
      on_axis(!tile_.along_depth, breadth_tile_, tile_.breadth, operand.breadth);
  const TiledIndex step = on_axis(tile_.along_depth, depth_tile, tile_.depth, operand.depth);
  return {operand.position(batch_, across.index, step.index),
          both(across.is_inside, step.is_inside)};
}

Expr TileLoader::shared_offset(const Expr& piece, const Expr& stage) const {
  return stage +
         tile_.layout.moved(first_offset_, piece / rounds_in_line_ * (threads_ / threads_in_line_),
                            piece % rounds_in_line_ * (threads_in_line_ * access_bytes())) +
         tile_.first_byte;
}

void TileLoader::clear(const Expr& vector) {
  for (int lane = 0; lane < vector->lanes; ++lane) writer_->assign(vector_lane(vector, lane), 0);
}

void TileLoader::copy(const Expr& piece, const Expr& stage, const Expr& pointer,
                      const Expr& is_present) {
  if (is_async_) {
    writer_->call(async_copy_of(access_bytes()),
                  {memory_->address(shared_offset(piece, stage)), pointer,
                   is_present ? is_present : constant_code(DType::boolean, 1)});
    return;
  }
  if (is_present) clear(held_[piece]);
  writer_->open_if(is_present);
  writer_->assign(held_[piece], load_vector(pointer_cast(held_->type, pointer), held_->lanes));
  writer_->close();
}

void TileLoader::compute(const Expr& piece, NodeId node, const Element& element) {
  if (element.is_inside) clear(held_[piece]);
  writer_->open_if(element.is_inside, lanes_);
  writer_->assign(vector_lane(held_[piece], ir::lane_index()),
                  ValueWriter(function_, *writer_).value(node, element.position));
  writer_->close();
}

void TileLoader::fetch_strided(const Expr& depth_tile, const Expr& stage) {
  const int lines_apart = threads_ / threads_in_line_;
  const Dim& depth = choices_[0].operand.depth;
  for_each_piece(1, ir::For::unroll_all, [&](const Expr& piece) {
    const Expr line = writer_->index(first_line_) + piece * lines_apart;
    const Expr along = writer_->index(along_ * lanes_);
    Expr is_inside;
    if (breadth_left_) is_inside = (tile_.along_depth ? line : along) < breadth_left_;
    if (!exact_quotient(depth, tile_.depth)) {
      is_inside = both(is_inside, depth_tile * tile_.depth + (tile_.along_depth ? along : line) <
                                      writer_->index(depth));
    }
    copy(piece, stage, pointer_ + line_stride_ * (piece * lines_apart), is_inside);
  });
  writer_->assign(pointer_, pointer_ + tile_stride_);
  if (goes_across_ && breadth_left_) writer_->assign(breadth_left_, breadth_left_ - tile_.breadth);
}

void TileLoader::fetch(const Expr& tile_number, const Expr& stage) {
  if (goes_across_) breadth_tile_ = tile_number;
  const Expr depth_tile = goes_across_ ? writer_->index(0) : tile_number;
  if (is_strided_) {
    fetch_strided(depth_tile, stage);
    return;
  }
  // Pieces that wait in registers need a name each. Those along the depth keep their rows' part of
  // the address from tile to tile, but the others have nothing to keep.
  const int unroll = !is_async_ || (tile_.along_depth && !is_compact_) ? ir::For::unroll_all
                     : is_compact_                                     ? 1
                                                                       : 2;
  for_each_choice([&](size_t i) {
    const MatrixOperand& operand = choices_[i].operand;
    for_each_piece(lanes_, unroll, [&](const Expr& piece) {
      const Dim number = writer_->variable(ir::cast(writer_->index_type(), piece), pieces_);
      const Element element = element_of(operand, number, depth_tile);
      if (!is_addressable_) {
        compute(piece, operand.node, element);
        return;
      }
      const Location location = locate(function_, *writer_, operand.node, element.position).value();
      copy(piece, stage, location.pointer, both(element.is_inside, location.is_present));
    });
  });
}

void TileLoader::deliver(const Expr& stage) {
  if (is_async_) return;
  for_each_piece(1, ir::For::unroll_all, [&](const Expr& piece) {
    memory_->store(*writer_, shared_offset(piece, stage), held_[piece]);
  });
}

}  // namespace graphc

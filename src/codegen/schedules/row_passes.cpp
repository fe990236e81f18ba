#include "codegen/schedules/row_passes.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/scalar_code.h"

namespace graphc {

RowPasses::RowPasses(const Function& function, const AxisSplit& split, const Team& team,
                     const Expr& block, FunctionWriter& writer, ValueWriter& values)
    : function_(function),
      split_(split),
      team_(team),
      writer_(writer),
      values_(values),
      kernel_(writer.scope()),
      block_(block) {
  const ir::Type type = writer.index_type();
  const Expr per_block = team.teams_per_block.is_constant()
                             ? Expr(static_cast<int>(team.teams_per_block.constant()))
                             : ir::block_extent('y');
  const int apart = team.shares_columns ? team.lanes : 1;
  const Expr in_block = ir::thread_index(team.along_x ? 'y' : 'x');
  const Expr number = writer.define(
      "team", (ir::cast(type, block) / apart * per_block + in_block) * apart + block % apart);
  has_row_ = writer.define("has_row", fills_blocks() ? constant_code(DType::boolean, 1)
                                                     : number < writer.index(team.team_count));
  const int lanes = team.accumulator_lanes();
  const Dim lane = writer.lane(lanes);
  row_ = writer.define_variable("row", select(has_row_, number, 0), team.team_count) * lanes + lane;

  piece_ = writer.new_name("piece", type);
  own_piece_ = writer.new_name("k", ir::Type::u32);
  if (team.is_peeled) {
    peel();
    return;
  }
  pieces_ = writer.define("pieces", select(has_row_, writer.index(team.piece_count), 0));
  const Dim piece = writer.variable(piece_, team.piece_count);
  middle_.position =
      split.position(row_, team.along_x ? piece * team.lanes + writer.lane(team.lanes) : piece);
}

/// Positions stay a row and a column, which is what broadcasts and transposes simplify by.
void RowPasses::peel() {
  const int lanes = team_.lanes;
  const Dim length = split_.row_length();
  const Expr start = writer_.define("start", writer_.index(row_ * length));
  const Expr count = writer_.define("count", select(has_row_, writer_.index(length), 0));
  const Expr gap = (0 - start) % lanes;
  const Expr head = writer_.define("head", select(gap < count, gap, count));
  pieces_ = writer_.define("pieces", (count - head) / lanes);
  const Expr first = writer_.define("first_vector", (start + head) / lanes);
  vector_start_ = writer_.variable(first + piece_, split_.row_count() * length) * lanes;
  middle_.position =
      row_ * length + writer_.variable(head + piece_ * lanes + ir::lane_index(), length);

  const Expr member = team_.member();
  const Expr column = writer_.define("end_column", writer_.index_type(),
                                     member + select(member < head, 0, pieces_ * lanes));
  has_end_ = writer_.define("has_end", column < count);
  ends_.position = row_ * length + writer_.variable(column, length);
}

bool RowPasses::fills_blocks() const {
  return team_.teams_per_block.is_constant() &&
         exact_quotient(team_.team_count, team_.teams_in_round());
}

ir::Stmt RowPasses::open_loop_over_pieces() {
  if (team_.resident_pieces == 0) {
    // Unrolling by a step that is known only at run time would take a division.
    const bool unrolls = team_.size.is_constant() && writer_.index_bits() == 32;
    return writer_.open_unplaced(ir::For{piece_, team_.member(), piece_ < pieces_,
                                         piece_ + team_.size_code(), unrolls ? 4 : 1},
                                 team_.lanes);
  }
  ir::Stmt loop = writer_.open_unplaced(ir::For{own_piece_, 0, own_piece_ < team_.resident_pieces,
                                                own_piece_ + 1, ir::For::unroll_all});
  writer_.add(ir::Let{piece_, own_piece_ * team_.size_code() + team_.member()});
  writer_.open_if(fills_team() ? has_row_ : piece_ < pieces_, team_.lanes);
  return loop;
}

void RowPasses::keep_for_all_turns(NodeId id) {
  ir::Scope& outside = *kernel_.parent;
  const Expr array =
      writer_.new_name(fmt::format("kept{}", id), register_type(function_.nodes[id].dtype));
  outside.declarations.push_back({ir::Alloc{array, {team_.resident_pieces, team_.lanes}}});
  writer_.move_to(outside);
  ir::Stmt loop = writer_.open_unplaced(ir::For{own_piece_, 0, own_piece_ < team_.resident_pieces,
                                                own_piece_ + 1, ir::For::unroll_all});
  writer_.add(ir::Let{piece_, own_piece_ * team_.size_code() + team_.member()});
  writer_.open_braces(team_.lanes);
  const Expr kept = array[own_piece_][team_.lanes > 1 ? ir::lane_index() : 0];
  writer_.assign(kept, values_.value(id, middle_.position - row_ * split_.row_length()));
  outside.declarations.push_back(std::move(loop));
  writer_.move_to(kernel_);
  columns_[id] = kept;
}

void RowPasses::share_within_block(NodeId input) {
  const auto length = static_cast<int>(split_.row_length().constant());
  const int threads = team_.most_threads;
  const Expr array = writer_.declare_shared("columns", storage_type(function_.nodes[input].dtype),
                                            {length}, GpuTarget::widest_access_bytes);
  const Expr head = writer_.define("head", (0 - block_ * length) % team_.lanes);
  const Expr thread = ir::thread_index('y') * team_.size_code() + ir::thread_index();
  const auto number = std::ranges::find(function_.inputs, input) - function_.inputs.begin();
  const Expr from =
      writer_.define("from", address_of(input_pointer(function_, number)[head + thread]));
  const Expr first = writer_.open_loop("round", (length + threads - 1) / threads) * threads;
  writer_.open_if(either(first + threads + team_.lanes <= length, head + thread + first < length));
  writer_.assign(array[thread + first], from[first]);
  writer_.close();
  writer_.close();
  columns_[input] = array;
}

std::optional<Expr> RowPasses::provide_column(NodeId id, const Dim& position) {
  if (!columns_.contains(id) || position != middle_.position - row_ * split_.row_length())
    return std::nullopt;
  if (!team_.shares_columns) return columns_[id];
  const Expr vector = writer_.define(
      "column", load_vector(address_of(columns_[id][piece_ * team_.lanes]), team_.lanes));
  return loaded_code(function_.nodes[id].dtype, vector_lane(vector, ir::lane_index()));
}

void RowPasses::for_each_piece(const std::function<void()>& write_body) {
  write_pass(middle_, open_loop_over_pieces(), write_body);
  if (team_.is_peeled) write_pass(ends_, writer_.open_unplaced(ir::If{has_end_}), write_body);
}

void RowPasses::write_pass(Stretch& stretch, ir::Stmt opened,
                           const std::function<void()>& write_body) {
  // Values of the whole row join the kernel's scope while the body is written, and come before it.
  stretch_ = &stretch;
  body_ = &writer_.scope();
  values_.set_source(this);
  write_body();
  values_.set_source(nullptr);
  writer_.move_to(kernel_);
  writer_.place(std::move(opened));
  if (team_.resident_pieces > 0) stretch.earlier.push_back(body_);
}

std::optional<Expr> RowPasses::provide(NodeId id, const Dim& position) {
  if (&writer_.scope() != body_) return std::nullopt;
  const Node& node = function_.nodes[id];
  if ((position == row_ || position == 0) && writer_.level_of(position) == Level::shared &&
      provably_at_least(split_.row_count(), element_count(node.shape))) {
    writer_.move_to(kernel_);
    Expr code = values_.value(id, position);
    writer_.move_to(*body_);
    return code;
  }
  if (std::optional<Expr> column = provide_column(id, position)) return column;
  // Where room is that short, only inputs are kept, and the rest is computed again.
  if (team_.shared_pieces > 0 && node.prim != Prim::input) return std::nullopt;
  // Moved values are cheap to move again, from whatever is kept beneath them.
  if (position != stretch_->position || family_of(node.prim) == Family::generator ||
      node.prim == Prim::broadcast) {
    return std::nullopt;
  }
  for (size_t pass = 0; pass < stretch_->earlier.size(); ++pass) {
    const auto found = stretch_->earlier[pass]->known.find({id, position});
    if (found == stretch_->earlier[pass]->known.end()) continue;
    if (!stretch_->kept.contains(id)) stretch_->kept[id] = keep(id, pass, found->second);
    stretch_->kept[id].last_pass = stretch_->earlier.size();
    return stretch_->kept[id].code;
  }
  return std::nullopt;
}

std::optional<Dim> RowPasses::source_of_broadcast(const Node& broadcast, const Dim& position) {
  if (position != stretch_->position || split_of_broadcast(broadcast, function_.nodes) != split_) {
    return std::nullopt;
  }
  return row_;
}

std::optional<Dim> RowPasses::aligned_start(const Dim& position) {
  if (!team_.is_peeled || position != middle_.position) return std::nullopt;
  return vector_start_;
}

/// Goes back to an earlier pass, and has it save `code` for each of its pieces.
RowPasses::Kept RowPasses::keep(NodeId id, size_t pass, const Expr& code) {
  const DType dtype = function_.nodes[id].dtype;
  const int lanes = stretch_->earlier[pass]->lanes;
  const bool is_end = stretch_ == &ends_;
  std::vector<int> extents;
  if (!is_end) extents.push_back(team_.register_pieces());
  if (lanes > 1) extents.push_back(lanes);
  const Expr array = writer_.new_name(fmt::format("kept{}", id), register_type(dtype));
  kernel_.declarations.push_back({ir::Alloc{array, std::move(extents)}});

  const auto of_lane = [&](const Expr& lanes_of) {
    return lanes > 1 ? lanes_of[ir::lane_index()] : lanes_of;
  };
  const bool overflows = !is_end && team_.shared_pieces > 0;
  Expr kept = is_end
                  ? array
                  : of_lane(array[overflows ? own_piece_ % team_.register_pieces() : own_piece_]);
  writer_.move_to(*stretch_->earlier[pass]);
  if (overflows) {
    // Each thread reads back only what it wrote, so this needs no barrier.
    const int held = team_.register_pieces() * team_.most_threads;
    const int rest = static_cast<int>(team_.piece_count.constant()) - held;
    const Expr room = writer_.declare_shared("overflow", storage_type(dtype), {lanes, rest});
    const Expr slot = room[lanes > 1 ? ir::lane_index() : 0][piece_ - held];
    const Expr in_registers = own_piece_ < team_.register_pieces();
    writer_.open_in_lane(ir::If{in_registers});
    writer_.assign(kept, code);
    writer_.close();
    writer_.open_in_lane(ir::If{{}, true});
    writer_.assign(slot, code);
    writer_.close();
    kept = select(in_registers, kept, loaded_code(dtype, slot));
  } else {
    writer_.assign(kept, code);
  }
  writer_.move_to(*body_);
  return {kept, team_.register_pieces() * lanes * std::max(1, dtype_size(dtype) / 4), pass};
}

int RowPasses::kept_registers() const {
  std::map<size_t, int> after_pass;
  int most = 0;
  for (const auto& [id, kept] : middle_.kept) {
    for (size_t pass = kept.first_pass; pass < kept.last_pass; ++pass) {
      most = std::max(most, after_pass[pass] += kept.registers);
    }
  }
  return most;
}

}  // namespace graphc

// A matrix times a few vectors. Memory bounds it, so the matrix is read once, with wide accesses,
// straight into registers.

#include <algorithm>

#include "codegen/products/operand.h"
#include "codegen/products/product_parts.h"
#include "codegen/scalar_code.h"
#include "codegen/schedules/team.h"

namespace graphc {
namespace {

constexpr int block_size = 256;
constexpr int sector_bytes = 32;
constexpr int64_t typical_count = 8;
constexpr int64_t typical_length = 1024;

/// A team for each line of the matrix, as large as it takes to fill the GPU.
Team team_for(const MatrixOperand& matrix, const OperandAccess& access, int element,
              const GpuTarget& target) {
  Team team{.along_x = access.along_depth, .lanes = access.lanes, .most_threads = block_size};
  team.team_count = floor_div(matrix.batches * matrix.breadth, team.accumulator_lanes());
  team.piece_count = floor_div(matrix.depth, team.along_x ? team.lanes : 1);
  const int64_t teams = typical_value(team.team_count, typical_count);
  const int64_t pieces = typical_value(team.piece_count, typical_length);
  int side_by_side = GpuTarget::warp_size;
  if (team.along_x) {
    while (side_by_side > 8 && pieces * side_by_side >= 2 * block_size) side_by_side /= 2;
    while (side_by_side > 1 && teams / side_by_side < 2 * target.multiprocessors &&
           pieces * side_by_side >= 2 * block_size)
      side_by_side /= 2;
  } else {
    while (side_by_side * team.lanes * element > sector_bytes &&
           teams / side_by_side < target.multiprocessors && pieces * side_by_side >= 4 * block_size)
      side_by_side /= 2;
  }
  team.teams_per_block = side_by_side;
  team.size = block_size / side_by_side;
  return team;
}

class FewRowsWriter {
public:
  FewRowsWriter(const ScheduleRequest& request, const ProductPart& part, bool left_is_few,
                const std::optional<Team>& like, FunctionWriter& writer)
      : function_(request.function),
        part_(part),
        left_is_few_(left_is_few),
        writer_(writer),
        values_(function_, writer),
        dtype_(function_.nodes[part.products[0]].dtype) {
    for (const NodeId product : part.products) {
      const MatrixOperand left = MatrixOperand::left_of(function_, product);
      const MatrixOperand right = MatrixOperand::right_of(function_, product);
      vectors_.push_back(left_is_few ? left : right);
      matrices_.push_back(left_is_few ? right : left);
    }
    const int element = dtype_size(part.axes.operand_dtype);
    const OperandAccess access =
        choose_access(function_, matrices_[0], GpuTarget::widest_access_bytes / element,
                      like ? std::optional(like->along_x) : std::nullopt);
    team_ = team_for(matrices_[0], access, element, request.target);
    // All parts of a launch have blocks of one shape.
    if (like) {
      team_.size = like->size;
      team_.teams_per_block = like->teams_per_block;
    }
    const Dim& count = vectors_[0].breadth;
    count_ = static_cast<int>(count.is_constant() ? count.constant() : most_few_rows);
  }

  const Team& team() const { return team_; }

  void write(const Expr& block, const Expr& first_row) {
    first_row_ = first_row;
    const auto teams = static_cast<int>(team_.teams_per_block.constant());
    const Expr number =
        writer_.define("team", block * teams + ir::thread_index(team_.along_x ? 'y' : 'x'));
    const Expr has_line = writer_.define("has_line", number < writer_.index(team_.team_count));
    const int lanes = team_.accumulator_lanes();
    const Dim lane = writer_.lane(lanes);
    const Dim line =
        writer_.define_variable("line", select(has_line, number, 0), team_.team_count) * lanes +
        lane;
    batch_ = matrices_[0].batches == 1 ? Dim(0) : floor_div(line, matrices_[0].breadth);
    across_ = matrices_[0].batches == 1 ? line : mod(line, matrices_[0].breadth);
    add_up(has_line);
    for (const Expr& total : totals_) write_team_total(team_, total, Prim::add, dtype_, writer_);
    store_outputs(has_line);
  }

private:
  void add_up(const Expr& has_line) {
    const Dim& count = vectors_[0].breadth;
    std::vector<Dim> rows;
    for (int row = 0; row < count_; ++row) {
      // Rows that are not there repeat the first.
      rows.push_back(count.is_constant()
                         ? Dim(row)
                         : writer_.define_variable(
                               "row",
                               select(first_row_ + row < writer_.index(count), first_row_ + row, 0),
                               count));
    }
    const int lanes = team_.accumulator_lanes();
    for (size_t i = 0; i < matrices_.size() * rows.size(); ++i) {
      const Expr zero = constant_code(dtype_, 0);
      totals_.push_back(
          lanes == 1 ? writer_.declare("total", zero->type, zero)
                     : writer_.declare("total", zero->type, zero, {lanes})[ir::lane_index()]);
    }
    const Expr pieces =
        writer_.define("pieces", select(has_line, writer_.index(team_.piece_count), 0));
    const Expr piece = writer_.new_name("piece", writer_.index_type());
    const int unroll = totals_.size() > 2 ? 4 : 8;
    writer_.open(ir::For{piece, team_.member(), piece < pieces, piece + team_.size_code(), unroll},
                 team_.lanes);
    Dim step = writer_.variable(piece, team_.piece_count);
    if (team_.along_x) step = step * team_.lanes + writer_.lane(team_.lanes);
    const auto factor = [&](const MatrixOperand& operand, const Dim& across) {
      const Expr element = values_.value(operand.node, operand.position(batch_, across, step));
      return writer_.define("factor", factor_code(function_.nodes[part_.products[0]],
                                                  part_.axes.operand_dtype, element));
    };
    for (size_t i = 0; i < matrices_.size(); ++i) {
      const Expr streamed = factor(matrices_[i], across_);
      for (size_t row = 0; row < rows.size(); ++row) {
        const Expr& total = totals_[i * rows.size() + row];
        writer_.assign(total, ir::math("fma", {streamed, factor(vectors_[i], rows[row]), total}),
                       Level::lane);
      }
    }
    writer_.close();
  }

  /// Every member has every total, and each of the first few finishes one row.
  void store_outputs(const Expr& has_line) {
    const Dim& count = vectors_[0].breadth;
    const Expr member = team_.member();
    writer_.open_if(
        both(both(has_line, member < count_), first_row_ + member < writer_.index(count)),
        team_.accumulator_lanes());
    const Dim row = writer_.define_variable("row", first_row_ + member, count);
    const Dim position = part_.axes.result_position(
        {batch_, left_is_few_ ? row : across_, left_is_few_ ? across_ : row});
    for (size_t i = 0; i < part_.products.size(); ++i) {
      Expr total = totals_[i * count_];
      for (int other = 1; other < count_; ++other)
        total = select(equal(member, other), totals_[i * count_ + other], total);
      writer_.scope().known[{part_.products[i], position}] = writer_.define("sum", total);
    }
    for (const size_t output : part_.outputs) values_.store(output, position);
    writer_.close();
  }

  const Function& function_;
  const ProductPart& part_;
  bool left_is_few_;
  FunctionWriter& writer_;
  ValueWriter values_;
  DType dtype_;
  std::vector<MatrixOperand> vectors_, matrices_;  ///< For each product.
  Team team_;
  int count_ = 0;
  Dim batch_, across_;
  Expr first_row_;
  std::vector<Expr> totals_;  ///< By product, and then by row.
};

}  // namespace

Schedule schedule_few_rows(const ScheduleRequest& request, bool left_is_few, int64_t most_rows) {
  Schedule schedule{"", FunctionWriter(request.index_bits)};
  FunctionWriter& writer = schedule.writer;
  const std::vector<ProductPart> parts = find_product_parts(request.function);
  const Dim& count = left_is_few ? parts[0].axes.rows : parts[0].axes.columns;
  // Blocks that read the same lines are neighbours, so that all but one find them in the cache.
  const Dim row_groups = most_rows > most_few_rows ? ceil_div(count, most_few_rows) : 1;
  const Dim whole = writer.define_variable("block", ir::block_index(), int64_t{INT32_MAX});
  const Expr block = writer.define("lines", writer.index(floor_div(whole, row_groups)));
  const Expr first_row =
      writer.define("first_row", writer.index(mod(whole, row_groups) * most_few_rows));
  std::optional<Team> first_team;
  for (const ProductPart& part : parts) {
    FewRowsWriter part_writer(request, part, left_is_few, first_team, writer);
    const Team& team = part_writer.team();
    if (!first_team) first_team = team;
    const Expr first_block = writer.index(schedule.blocks);
    schedule.blocks = schedule.blocks + ceil_div(team.team_count, team.teams_per_block);
    const bool is_last = &part == &parts.back();
    writer.open(
        ir::If{is_last ? Expr() : block < writer.index(schedule.blocks), &part != &parts.front()});
    part_writer.write(block - first_block, first_row);
    writer.close();
  }
  schedule.blocks = schedule.blocks * row_groups;
  schedule.threads = {first_team->size, first_team->teams_per_block};
  if (!first_team->along_x) std::swap(schedule.threads[0], schedule.threads[1]);
  schedule.most_threads = block_size;

  if (!count.is_constant()) {
    schedule.conditions = {{Constraint::Kind::at_least, most_rows, count},
                           {Constraint::Kind::at_least, count, 1}};
  }
  return schedule;
}

}  // namespace graphc

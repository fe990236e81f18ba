#include "codegen/schedules/team.h"

#include <algorithm>

#include "codegen/scalar_code.h"
#include "kernel/target.h"

namespace graphc {
namespace {

constexpr int warp = GpuTarget::warp_size;
/// Enough loads in flight for each thread, at a register count that leaves occupancy high.
constexpr int elements_per_thread = 16;
constexpr int most_elements_per_thread = 32;
/// A thread reduces a column this short alone.
constexpr int64_t longest_solo_column = 16;
constexpr int most_threads_for_unknown_rows = 512;
constexpr int64_t fewest_shared_elements = 32768;
constexpr int64_t shortest_peeled_row = 128;
/// Where rows are few, a team widens up to this, until a multiprocessor has four such.
constexpr int widened_team = 256;

/// A team this wide reads whole 128-byte lines. Rows that do not start on a sector waste part of
/// one at both ends of each request, so they get a whole warp.
int narrowest_team(const Team& team) {
  const bool is_ragged =
      team.piece_count.is_constant() && team.piece_count.constant() * team.lanes % 8 != 0;
  return is_ragged || team.is_peeled ? warp : std::max(8, warp / team.lanes);
}

/// A power of two up to a warp, and whole warps from there.
Dim team_size_for(const Team& team, int pieces_each) {
  const Dim& pieces = team.piece_count;
  const Dim wanted = ceil_div(pieces, pieces_each);
  if (!pieces.is_constant()) {
    return min(max(next_power_of_two(wanted), narrowest_team(team)), most_threads_for_unknown_rows);
  }
  const Dim threads = max(wanted, min(pieces, narrowest_team(team)));
  return min(min(next_power_of_two(threads), ceil_div(max(threads, 1), warp) * warp),
             GpuTarget::max_threads_per_block);
}

bool gains_from_widening(const Team& team, const GpuTarget& target) {
  if (!team.piece_count.is_constant() || !team.team_count.is_constant()) return false;
  const int64_t size = team.size.constant();
  return 2 * team.piece_count.constant() >= widened_team && size < widened_team &&
         team.team_count.constant() * size < int64_t{4} * widened_team * target.multiprocessors;
}

std::optional<Team> with_resident_pieces(Team team, int64_t pieces) {
  if (pieces > most_elements_per_thread / team.lanes) return std::nullopt;
  team.resident_pieces = static_cast<int>(std::max<int64_t>(pieces, 1));
  return team;
}

/// Whether shared memory suffices shows only once the kernel is written.
std::optional<Team> with_overflow_in_shared(Team team, int64_t pieces) {
  const int in_registers = most_elements_per_thread / team.lanes;
  if (pieces <= in_registers) return with_resident_pieces(team, pieces);
  if (pieces > int64_t{2} * in_registers) return std::nullopt;
  team.resident_pieces = static_cast<int>(pieces);
  team.shared_pieces = team.resident_pieces - in_registers;
  return team;
}

std::optional<Team> team_along_rows(Team team, const ScheduleRequest& request, bool resident) {
  const int block_size = request.block_size;
  const bool is_known = team.piece_count.is_constant();
  // A team of unknown size costs more to set up and to total, so each thread takes more elements.
  const int elements_each = is_known ? elements_per_thread : most_elements_per_thread;
  int pieces_each = std::min(elements_each / team.lanes, 8);
  team.size = team_size_for(team, pieces_each);
  while (pieces_each > 1 && gains_from_widening(team, request.target)) {
    pieces_each /= 2;
    team.size = team_size_for(team, pieces_each);
  }
  team.teams_per_block = max(floor_div(block_size, team.size), 1);
  team.most_threads = is_known ? static_cast<int>((team.size * team.teams_per_block).constant())
                               : most_threads_for_unknown_rows;
  if (is_known && !team.team_count.is_constant() && team.size.constant() >= warp) {
    const Dim each = floor_div(team.team_count, request.target.multiprocessors);
    team.teams_per_block = max(min(each, team.teams_per_block), 1);
  }
  if (!resident) return team;
  if (!is_known) return with_resident_pieces(team, pieces_each);
  const int64_t pieces = ceil_div(team.piece_count, team.size).constant();
  return team.size == GpuTarget::max_threads_per_block ? with_overflow_in_shared(team, pieces)
                                                       : with_resident_pieces(team, pieces);
}

/// A warp's width, or less where that gives the blocks to fill the GPU and still reads whole
/// sectors.
int64_t teams_side_by_side(const Team& team, const ScheduleRequest& request) {
  const int block_size = request.block_size;
  const bool is_known = team.piece_count.is_constant();
  if (is_known && team.piece_count.constant() <= longest_solo_column) return block_size;
  if (!team.team_count.is_constant()) return warp;

  const int64_t count = team.team_count.constant();
  int64_t teams = std::min<int64_t>(next_power_of_two(count).constant(), warp);
  const auto members_have_work = [&] {
    return !is_known || team.piece_count.constant() >= 4 * block_size / teams;
  };
  while (count / teams < request.target.multiprocessors && teams * team.lanes >= 16 && teams > 2 &&
         members_have_work()) {
    teams /= 2;
  }
  // Half a sector each, where that still leaves most of the GPU idle and there is work to share.
  if (is_known && 4 * count / teams <= request.target.multiprocessors && teams * team.lanes >= 8 &&
      teams > 1 && team.piece_count.constant() * count * team.lanes >= fewest_shared_elements) {
    teams /= 2;
  }
  return teams;
}

std::optional<Team> team_along_columns(Team team, const ScheduleRequest& request, bool resident) {
  const int block_size = request.block_size;
  const bool is_known = team.piece_count.is_constant();
  team.teams_per_block = teams_side_by_side(team, request);
  team.size = floor_div(block_size, team.teams_per_block);
  team.most_threads = block_size;
  if (!resident) return team;

  if (!is_known) return std::nullopt;
  const int64_t pieces = ceil_div(team.piece_count, team.size).constant();
  if (pieces > 2 * most_elements_per_thread / team.lanes) return std::nullopt;
  team.resident_pieces = static_cast<int>(std::max<int64_t>(pieces, 1));
  return team;
}

class TotalWriter {
public:
  TotalWriter(const Team& team, const Expr& total, Prim combiner, DType dtype,
              FunctionWriter& writer)
      : team_(team), total_(total), combiner_(combiner), dtype_(dtype), writer_(writer) {}

  void along_x() {
    if (!team_.size.is_constant()) {
      along_x_of_unknown_size();
      return;
    }
    const auto size = static_cast<int>(team_.size.constant());
    shuffle(std::min(size, warp));
    if (size <= warp) return;

    // Every group of `width` threads fetches all the warps' totals, so each ends with the whole.
    const auto width = static_cast<int>(next_power_of_two(size / warp).constant());
    writer_.open_braces();
    const WarpTotals totals = share_warp_totals();
    const Expr other = ir::thread_index() % width;
    writer_.assign(
        total_, select(other < totals.count, totals.of(other), identity_code(combiner_, dtype_)));
    shuffle(width);
    writer_.close();
  }

  void along_y() {
    if (team_.size == 1) return;
    const auto teams = static_cast<int>(team_.teams_per_block.constant());
    const int members_in_warp = warp / teams;
    const int warps = static_cast<int>(team_.size.constant()) / members_in_warp;
    const int lanes = team_.lanes;
    const Expr totals = column_totals({lanes, warps, teams});
    const auto cell = [&](const Expr& of_warp) {
      return totals[lanes > 1 ? ir::lane_index() : 0][of_warp][ir::thread_index()];
    };
    const Expr member = ir::thread_index('y');
    writer_.open_braces(lanes);
    if (members_in_warp > 1) {
      const Expr distance = writer_.new_name("distance", ir::Type::i32);
      writer_.open_in_lane(
          ir::For{distance, 16, distance >= teams, distance / 2, ir::For::unroll_all});
      exchange(distance);
      writer_.close();
    }
    writer_.open_in_lane(ir::If{equal(member % members_in_warp, 0)});
    writer_.assign(cell(member / members_in_warp), total_);
    writer_.close();
    writer_.close();
    writer_.barrier();
    writer_.open_braces(lanes);
    writer_.assign(total_, cell(0));
    const Expr other = writer_.new_name("other_warp", ir::Type::i32);
    writer_.open_in_lane(ir::For{other, 1, other < warps, other + 1});
    combine(cell(other));
    writer_.close();
    writer_.close();
  }

private:
  struct WarpTotals {
    Expr array, first, count;
    Expr of(const Expr& team_warp) const { return array[first + team_warp]; }
  };

  ir::Type shared_type() const {
    return dtype_size(dtype_) < 4 ? ir::Type::i32 : register_type(dtype_);
  }

  /// One array serves every reduction of this type, so each first waits for the one before.
  Expr column_totals(const std::vector<int>& extents) {
    for (const ir::SharedArray& array : writer_.shared_arrays()) {
      if (array.variable->type != shared_type() || array.extents != extents) continue;
      writer_.barrier();
      return array.variable;
    }
    return writer_.declare_shared("totals", shared_type(), extents);
  }

  void combine(const Expr& value) {
    const Expr other = writer_.define("other", register_type(dtype_), value);
    writer_.assign(total_, arithmetic_code(combiner_, dtype_, {total_, other}));
  }

  void exchange(const Expr& distance) {
    combine(shuffled(ir::Intrinsic::shuffle_xor, total_, distance));
  }

  void exchange_down_from(const Expr& first_distance, int unroll) {
    const Expr distance = writer_.new_name("distance", first_distance->type);
    writer_.open(ir::For{distance, first_distance, distance > 0, distance / 2, unroll});
    exchange(distance);
    writer_.close();
  }

  /// Over groups of `width` threads.
  void shuffle(int width) {
    if (width > 1) exchange_down_from(width / 2, ir::For::unroll_all);
  }

  WarpTotals share_warp_totals() {
    const Expr array = writer_.declare_shared("warp_totals", shared_type(), {warp});
    const Expr count = writer_.define("warps", ir::Type::u32, team_.size_code() / warp);
    WarpTotals totals{array, writer_.define("first", ir::thread_index('y') * count), count};
    writer_.open_if(equal(ir::thread_index() % warp, 0));
    writer_.assign(totals.of(ir::thread_index() / warp), total_);
    writer_.close();
    writer_.barrier();
    return totals;
  }

  /// The size is a power of two, and no less than the narrowest team's.
  void along_x_of_unknown_size() {
    shuffle(narrowest_team(team_));
    for (int distance = narrowest_team(team_); distance < warp; distance *= 2) {
      writer_.open_if(ir::block_extent() > distance);
      exchange(distance);
      writer_.close();
    }
    writer_.open_if(ir::block_extent() > warp);
    const WarpTotals totals = share_warp_totals();
    writer_.assign(total_, totals.of(ir::thread_index() & (totals.count - 1)));
    exchange_down_from(totals.count / 2, 1);
    writer_.close();
  }

  const Team& team_;
  const Expr& total_;
  Prim combiner_;
  DType dtype_;
  FunctionWriter& writer_;
};

}  // namespace

Expr Team::size_code() const {
  return size.is_constant() ? Expr(static_cast<int>(size.constant())) : ir::block_extent();
}

Dim Team::block_count() const {
  return ceil_div(team_count, teams_in_round()) * (shares_columns ? lanes : 1);
}

int Team::register_budget() const {
  return std::min(GpuTarget::registers_per_block / most_threads, 192) / 2;
}

std::optional<Team> choose_team(const AxisSplit& split, int lanes, const ScheduleRequest& request,
                                bool resident) {
  Team team{split.runs.empty() || split.reduces_innermost()};
  team.lanes =
      split.runs.empty() ? 1 : widest_divisor(split.runs.back().extent, std::min(lanes, 8));
  team.is_peeled = split.reduces_innermost() && split.runs.size() <= 2 &&
                   team.lanes < std::min(lanes, 8) &&
                   !provably_at_least(shortest_peeled_row - 1, split.row_length());
  if (team.is_peeled) team.lanes = std::min(lanes, 8);
  team.team_count = floor_div(split.row_count(), team.accumulator_lanes());
  team.piece_count = floor_div(split.row_length(), team.along_x ? team.lanes : 1);
  return team.along_x ? team_along_rows(team, request, resident)
                      : team_along_columns(team, request, resident);
}

std::optional<Team> as_whole_block(Team team, int block_size, bool resident) {
  team.size = team.most_threads = block_size;
  team.teams_per_block = 1;
  if (!resident) return team;
  return with_resident_pieces(team, ceil_div(team.piece_count, block_size).constant());
}

void write_team_total(const Team& team, const Expr& total, Prim combiner, DType dtype,
                      FunctionWriter& writer) {
  TotalWriter totals(team, total, combiner, dtype, writer);
  if (team.along_x) {
    totals.along_x();
  } else {
    totals.along_y();
  }
}

}  // namespace graphc

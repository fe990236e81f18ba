#include "codegen/schedules/team.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/scalar_code.h"
#include "graph/identity.h"
#include "kernel/target.h"

namespace graphc {
namespace {

constexpr int warp = target::warp_size;
/// Enough loads in flight for each thread, at a register count that leaves occupancy high.
constexpr int elements_per_thread = 16;
constexpr int most_elements_per_thread = 32;
/// A thread reduces a column this short alone.
constexpr int64_t longest_solo_column = 16;
constexpr int most_threads_for_unknown_rows = 512;

/// A team this wide reads whole 128-byte lines. Rows that do not start on a sector waste part of
/// one at both ends of each request, so they get a whole warp.
int narrowest_team(const Team& team) {
  const bool is_ragged =
      team.piece_count.is_constant() && team.piece_count.constant() * team.lanes % 8 != 0;
  return is_ragged ? warp : std::max(8, warp / team.lanes);
}

int widest_dividing(const Dim& extent, int lanes) {
  while (!exact_quotient(extent, lanes)) lanes /= 2;
  return lanes;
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
             target::max_threads_per_block);
}

std::optional<Team> team_along_rows(Team team, int block_size, bool resident) {
  const bool is_known = team.piece_count.is_constant();
  // A team of unknown size costs more to set up and to total, so each thread takes more elements.
  const int elements_each = is_known ? elements_per_thread : most_elements_per_thread;
  const int pieces_each = std::min(elements_each / team.lanes, 8);
  team.size = team_size_for(team, pieces_each);
  team.teams_per_block = max(floor_div(block_size, team.size), 1);
  team.most_threads = is_known ? static_cast<int>((team.size * team.teams_per_block).constant())
                               : most_threads_for_unknown_rows;
  if (!resident) return team;

  const int64_t pieces = is_known ? ceil_div(team.piece_count, team.size).constant() : pieces_each;
  if (pieces > most_elements_per_thread / team.lanes) return std::nullopt;
  team.resident_pieces = static_cast<int>(std::max<int64_t>(pieces, 1));
  return team;
}

/// A warp's width, or less where that gives the blocks to fill the GPU and still reads whole
/// sectors.
int64_t teams_side_by_side(const Team& team, int block_size) {
  const bool is_known = team.piece_count.is_constant();
  if (is_known && team.piece_count.constant() <= longest_solo_column) return block_size;
  if (!team.team_count.is_constant()) return warp;

  const int64_t count = team.team_count.constant();
  int64_t teams = std::min<int64_t>(next_power_of_two(count).constant(), warp);
  const auto members_have_work = [&] {
    return !is_known || team.piece_count.constant() >= 4 * block_size / teams;
  };
  while (count / teams < target::multiprocessors && teams * team.lanes >= 16 && teams > 2 &&
         members_have_work()) {
    teams /= 2;
  }
  return teams;
}

std::optional<Team> team_along_columns(Team team, int block_size, bool resident) {
  const bool is_known = team.piece_count.is_constant();
  team.teams_per_block = teams_side_by_side(team, block_size);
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
  TotalWriter(const Team& team, const std::string& name, Prim combiner, DType dtype,
              FunctionWriter& writer)
      : team_(team), name_(name), combiner_(combiner), dtype_(dtype), writer_(writer) {}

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
    writer_.open("");
    const std::string totals = share_warp_totals();
    writer_.add(
        fmt::format("{0} = threadIdx.x % {1} < warps ? {2}[first + threadIdx.x % {1}] : {3};",
                    name_, width, totals, constant_code(dtype_, identity_bits(combiner_, dtype_))));
    shuffle(width);
    writer_.close();
  }

  void along_y() {
    if (team_.size == 1) return;
    const int64_t teams = team_.teams_per_block.constant();
    const int64_t members_in_warp = warp / teams;
    const int64_t warps = team_.size.constant() / members_in_warp;
    const int lanes = team_.lanes;
    // One array serves every reduction of this type, so each first waits for the one before.
    const std::string totals = fmt::format("totals_{}", dtype_name(dtype_));
    if (writer_.unique_name(totals) == totals) {
      writer_.declare_shared(
          fmt::format("{} {}[{}][{}][{}]", shared_type(), totals, lanes, warps, teams),
          static_cast<int>(lanes * warps * teams) * shared_size());
    } else {
      writer_.add("__syncthreads();");
    }
    const std::string own = lanes > 1 ? name_ + "[l]" : name_;
    const auto cell = [&](const std::string& of_warp) {
      return fmt::format("{}[{}][{}][threadIdx.x]", totals, lanes > 1 ? "l" : "0", of_warp);
    };
    writer_.open("", lanes);
    if (members_in_warp > 1) {
      writer_.open_in_lane(fmt::format(
          "#pragma unroll\nfor (int distance = 16; distance >= {}; distance /= 2)", teams));
      combine(own, fmt::format("__shfl_xor_sync(~0u, {}, distance)", own));
      writer_.close();
    }
    writer_.add(fmt::format("if (threadIdx.y % {} == 0) {} = {};", members_in_warp,
                            cell(fmt::format("threadIdx.y / {}", members_in_warp)), own),
                Code::Level::lane);
    writer_.close();
    writer_.add("__syncthreads();");
    writer_.open("", lanes);
    writer_.add(fmt::format("{} = {};", own, cell("0")), Code::Level::lane);
    writer_.open_in_lane(
        fmt::format("for (int other_warp = 1; other_warp < {}; ++other_warp)", warps));
    combine(own, cell("other_warp"));
    writer_.close();
    writer_.close();
  }

private:
  const char* shared_type() const { return dtype_size(dtype_) < 4 ? "int" : register_type(dtype_); }
  int shared_size() const { return std::max(4, dtype_size(dtype_)); }

  void combine(const std::string& own, const std::string& other) {
    writer_.add(fmt::format("const {} other = {};", register_type(dtype_), other));
    writer_.add(fmt::format("{} = {};", own, arithmetic_code(combiner_, dtype_, {own, "other"})));
  }

  void exchange(const std::string& header, const std::string& distance) {
    writer_.open(header);
    combine(name_, fmt::format("__shfl_xor_sync(~0u, {}, {})", name_, distance));
    writer_.close();
  }

  /// Over groups of `width` threads.
  void shuffle(int width) {
    if (width == 1) return;
    exchange(fmt::format("#pragma unroll\nfor (int distance = {}; distance > 0; distance /= 2)",
                         width / 2),
             "distance");
  }

  /// Returns the array, in which the team's totals start at `first`.
  std::string share_warp_totals() {
    std::string totals = writer_.unique_name(name_ + "_of_warp");
    writer_.declare_shared(fmt::format("{} {}[32]", shared_type(), totals), 32 * shared_size());
    writer_.add(fmt::format("const unsigned warps = {} / 32, first = threadIdx.y * warps;",
                            team_.size_code()));
    writer_.add(fmt::format("if (threadIdx.x % 32 == 0) {}[first + threadIdx.x / 32] = {};", totals,
                            name_));
    writer_.add("__syncthreads();");
    return totals;
  }

  /// The size is a power of two, and no less than the narrowest team's.
  void along_x_of_unknown_size() {
    shuffle(narrowest_team(team_));
    for (int distance = narrowest_team(team_); distance < warp; distance *= 2) {
      exchange(fmt::format("if (blockDim.x > {})", distance), std::to_string(distance));
    }
    writer_.open("if (blockDim.x > 32)");
    const std::string totals = share_warp_totals();
    writer_.add(fmt::format("{} = {}[first + (threadIdx.x & (warps - 1))];", name_, totals));
    exchange("#pragma unroll 1\nfor (unsigned distance = warps / 2; distance > 0; distance /= 2)",
             "distance");
    writer_.close();
  }

  const Team& team_;
  const std::string& name_;
  Prim combiner_;
  DType dtype_;
  FunctionWriter& writer_;
};

}  // namespace

std::string Team::size_code() const {
  return size.is_constant() ? std::to_string(size.constant()) : "blockDim.x";
}

int Team::register_budget() const {
  return std::min(target::registers_per_block / most_threads, 192) / 2;
}

std::optional<Team> choose_team(const AxisSplit& split, int lanes, int block_size, bool resident) {
  Team team{split.runs.empty() || split.reduces_innermost()};
  team.lanes =
      split.runs.empty() ? 1 : widest_dividing(split.runs.back().extent, std::min(lanes, 8));
  team.team_count = floor_div(split.row_count(), team.accumulator_lanes());
  team.piece_count = floor_div(split.row_length(), team.along_x ? team.lanes : 1);
  return team.along_x ? team_along_rows(team, block_size, resident)
                      : team_along_columns(team, block_size, resident);
}

void write_team_total(const Team& team, const std::string& name, Prim combiner, DType dtype,
                      FunctionWriter& writer) {
  TotalWriter total(team, name, combiner, dtype, writer);
  if (team.along_x) {
    total.along_x();
  } else {
    total.along_y();
  }
}

}  // namespace graphc

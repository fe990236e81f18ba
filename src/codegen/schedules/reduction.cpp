// Reductions with their producers and consumers. A team goes over its row once for each link in
// the longest chain of reductions. If the row fits in registers, only the first pass reads memory.

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "codegen/schedules/accumulator.h"
#include "codegen/schedules/row_passes.h"
#include "kernel/side_by_side.h"
#include "support/error.h"

namespace graphc {
namespace {

/// In which pass each piece of work is done.
struct Passes {
  std::vector<std::vector<Accumulator>> accumulators;
  std::vector<std::vector<size_t>> outputs;  ///< Those with an element for each of the row's.
  std::vector<size_t> row_outputs;

  size_t count() const { return accumulators.size(); }
};

Passes plan_passes(const Function& function, const ReductionPart& part, bool streamed) {
  Passes passes;
  const auto reach = [&](size_t pass) {
    passes.accumulators.resize(std::max(passes.count(), pass + 1));
    passes.outputs.resize(passes.count());
  };
  // By node, the first pass that can compute it.
  std::vector<size_t> ready(function.nodes.size());
  for (const NodeId id : nodes_behind(function, part.outputs)) {
    const Node& node = function.nodes[id];
    for (const NodeId operand : node.operands) ready[id] = std::max(ready[id], ready[operand]);
    if (!is_shared_reduction(node, function.nodes)) continue;
    Accumulator accumulator(function, id, streamed);
    size_t pass = ready[accumulator.element()];
    if (accumulator.centre() != no_node && ready[accumulator.centre()] > pass) {
      pass = ready[accumulator.centre()] - 1;
    } else {
      // An early sum would save no pass here.
      accumulator = Accumulator(function, id, false);
    }
    reach(pass);
    passes.accumulators[pass].push_back(accumulator);
    ready[id] = pass + 1;
  }
  for (const size_t output : part.outputs) {
    const NodeId id = function.outputs[output];
    if (element_count(function.nodes[id].shape) == part.split.row_count()) {
      passes.row_outputs.push_back(output);
    } else {
      reach(ready[id]);
      passes.outputs[ready[id]].push_back(output);
    }
  }
  return passes;
}

/// The inputs that may have an element for each column, as a norm's scale and bias do.
std::vector<NodeId> column_vectors(const Function& function, const ReductionPart& part) {
  std::vector<NodeId> inputs = function.inputs;
  std::erase_if(inputs, [&](NodeId id) {
    return element_count(function.nodes[id].shape) != part.split.row_length();
  });
  return inputs;
}

/// The cast that takes a 16-bit input to float32, or else the input.
NodeId widened(const Function& function, NodeId input) {
  if (!is_narrow_float(function.nodes[input].dtype)) return input;
  const auto cast = std::ranges::find_if(function.nodes, [&](const Node& node) {
    return node.prim == Prim::cast && node.dtype == DType::f32 && node.operands[0] == input;
  });
  return cast == function.nodes.end() ? input : static_cast<NodeId>(cast - function.nodes.begin());
}

/// Writes one part, for the rows of one block.
class PartWriter {
public:
  PartWriter(const Function& function, const ReductionPart& part, const Team& team,
             const Expr& block, FunctionWriter& writer)
      : function_(function),
        team_(team),
        columns_(column_vectors(function, part)),
        passes_(plan_passes(function, part, team.resident_pieces == 0)),
        writer_(writer),
        values_(function, writer_),
        row_(function, part.split, team, block, writer_, values_) {}

  /// False if it needs too many registers or too much shared memory, or if its vectors scatter the
  /// loads.
  bool run() {
    if (team_.turns > 1) {
      for (const NodeId input : columns_) row_.keep_for_all_turns(widened(function_, input));
    }
    if (team_.resident_pieces > 1 && !row_.has_no_gaps()) load_ahead();
    if (team_.shares_columns) {
      for (const NodeId input : columns_) row_.share_within_block(input);
      writer_.barrier();
    }
    for (size_t pass = 0; pass < passes_.count(); ++pass) write_pass(pass);
    if (!passes_.row_outputs.empty()) {
      writer_.open_if(both(row_.has_row(), equal(team_.member(), 0)), team_.accumulator_lanes());
      for (const size_t output : passes_.row_outputs) values_.store(output, row_.row());
      writer_.close();
    }
    return row_.kept_registers() <= team_.register_budget() &&
           writer_.shared_bytes() <= GpuTarget::max_static_shared_bytes &&
           (team_.lanes == 1 || !values_.load_counts().lanes_scatter() || transposes());
  }

private:
  /// Loads through a transpose scatter with or without lanes.
  bool transposes() const {
    return std::any_of(function_.nodes.begin(), function_.nodes.end(),
                       [](const Node& node) { return node.prim == Prim::transpose; });
  }

  /// Behind a test for each piece, a load would wait for the arithmetic on the piece before it.
  /// Loads in a pass of their own are all in flight at once.
  void load_ahead() {
    std::vector<NodeId> elements;
    for (const Accumulator& accumulator : passes_.accumulators[0])
      elements.push_back(accumulator.element());
    std::vector<NodeId> inputs = nodes_read_in_place(function_, elements);
    std::erase_if(inputs, [&](NodeId id) { return function_.nodes[id].prim != Prim::input; });
    const int registers = static_cast<int>(inputs.size()) * team_.resident_pieces * team_.lanes;
    if (inputs.empty() || registers > team_.register_budget()) return;
    row_.for_each_piece([&] {
      for (const NodeId id : inputs) values_.value(id, row_.position());
    });
  }

  void write_pass(size_t pass) {
    std::vector<Accumulator>& accumulators = passes_.accumulators[pass];
    for (Accumulator& accumulator : accumulators) accumulator.declare(team_, writer_);
    row_.for_each_piece([&] {
      for (const Accumulator& accumulator : accumulators) {
        accumulator.take_in(values_.value(accumulator.element(), row_.position()), writer_);
      }
      for (const size_t output : passes_.outputs[pass]) values_.store(output, row_.position());
    });
    for (const Accumulator& accumulator : accumulators)
      accumulator.finish(team_, row_.row(), values_, writer_);
  }

  const Function& function_;
  const Team& team_;
  std::vector<NodeId> columns_;
  Passes passes_;
  FunctionWriter& writer_;
  ValueWriter values_;
  RowPasses row_;
};

/// Writes the first team that works, from vectors in registers down to single streamed elements.
std::pair<Team, FunctionWriter> write_with_best_team(
    const ScheduleRequest& request, const ReductionPart& part,
    const std::function<std::optional<Team>(int lanes, bool resident)>& team_for) {
  const int lanes = std::min(request.lanes, natural_lanes(request.function, part.outputs));
  const bool gains_from_registers =
      request.resident && plan_passes(request.function, part, false).count() > 1;
  for (const int tried_lanes : {lanes, 1}) {
    for (const bool resident : {true, false}) {
      if (resident && !gains_from_registers) continue;
      const std::optional<Team> team = team_for(tried_lanes, resident);
      if (!team) continue;
      FunctionWriter writer(request.index_bits);
      Expr block = ir::block_index();
      if (team->turns > 1) block = block * team->turns + writer.open_loop("turn", team->turns, 1);
      if (PartWriter(request.function, part, *team, block, writer).run()) {
        return {*team, std::move(writer)};
      }
    }
  }
  throw InternalError("a row can always be streamed one element at a time");
}

/// A norm's scale and bias are as many loads as its row. A team that takes several rows keeps them
/// in registers, where there are rows to spare.
int turns_for(const ScheduleRequest& request, const ReductionPart& part, const Team& team) {
  constexpr int turns = 4;
  const Function& function = request.function;
  const Dim teams = team.teams_per_block * turns;
  // With two passes of totals, each one's barrier also frees the other's shared memory.
  const bool suits =
      team.along_x && !team.is_peeled && team.resident_pieces > 0 &&
      team.resident_pieces * team.lanes <= 16 && team.most_threads <= 256 && teams.is_constant() &&
      team.team_count.is_constant() && team.piece_count == team.size * team.resident_pieces &&
      exact_quotient(team.team_count, teams) &&
      provably_at_least(team.team_count, teams * 3 * request.target.multiprocessors) &&
      column_vectors(function, part).size() == 2 && plan_passes(function, part, false).count() > 2;
  return suits ? turns : 1;
}

/// Narrower teams have fewer totals to exchange, and 512 threads on a multiprocessor keep enough
/// loads in flight. But more rows would then be under way at once, and one that is read twice could
/// leave the cache meanwhile.
void narrow_if_streamed(const ScheduleRequest& request, const ReductionPart& part, Team& team) {
  if (team.resident_pieces > 0 || !team.along_x || team.size != GpuTarget::max_threads_per_block ||
      !team.team_count.is_constant())
    return;
  const int64_t rows = team.team_count.constant();
  const int64_t multiprocessors = request.target.multiprocessors;
  const bool is_read_once = plan_passes(request.function, part, true).count() == 1;
  if (rows < multiprocessors || (!is_read_once && rows > 2 * multiprocessors)) return;
  team.size = team.most_threads = rows > 2 * multiprocessors ? 256 : 512;
}

/// A peeled row's vectors are not aligned in the scale and bias, whose every load would touch all
/// the sectors of four.
bool gains_from_sharing_columns(const ScheduleRequest& request, const ReductionPart& part,
                                const Team& team) {
  constexpr int64_t most_bytes = GpuTarget::max_static_shared_bytes / 2;
  if (!team.is_peeled || team.resident_pieces == 0 || !team.teams_per_block.is_constant() ||
      !part.split.row_length().is_constant() ||
      !provably_at_least(team.team_count, request.target.multiprocessors))
    return false;
  int64_t bytes = 0;
  for (const NodeId id : column_vectors(request.function, part))
    bytes += part.split.row_length().constant() * dtype_size(request.function.nodes[id].dtype);
  return bytes > 0 && bytes <= most_bytes;
}

}  // namespace

Schedule schedule_reduction(const ScheduleRequest& request, const AxisSplit& split) {
  ReductionPart whole{split, std::vector<size_t>(request.function.outputs.size())};
  std::iota(whole.outputs.begin(), whole.outputs.end(), 0);
  auto [team, writer] = write_with_best_team(request, whole, [&](int lanes, bool resident) {
    std::optional<Team> chosen = choose_team(split, lanes, request, resident);
    if (!chosen) return chosen;
    narrow_if_streamed(request, whole, *chosen);
    chosen->turns = turns_for(request, whole, *chosen);
    chosen->shares_columns = gains_from_sharing_columns(request, whole, *chosen);
    return chosen;
  });

  Schedule schedule{team.along_x ? "row_reduction" : "column_reduction",
                    std::move(writer),
                    team.block_count(),
                    {team.size, team.teams_per_block},
                    team.most_threads};
  if (!team.along_x) std::swap(schedule.threads[0], schedule.threads[1]);
  schedule.wants_alignment = true;
  if (team.resident_pieces > 0 && !team.piece_count.is_constant()) {
    schedule.conditions.push_back(
        {Constraint::Kind::at_least, team.resident_pieces * team.most_threads, team.piece_count});
  }
  return schedule;
}

std::optional<Schedule> schedule_reductions_side_by_side(const ScheduleRequest& request) {
  const std::vector<ReductionPart> parts = find_reduction_parts(request.function);
  if (parts.empty()) return std::nullopt;
  Schedule schedule{"row_reduction",
                    FunctionWriter(request.index_bits),
                    0,
                    {request.block_size, 1},
                    request.block_size};
  FunctionWriter& writer = schedule.writer;
  for (const ReductionPart& part : parts) {
    const auto team_for = [&](int lanes, bool resident) {
      const std::optional<Team> streamed = choose_team(part.split, lanes, request, false);
      return streamed ? as_whole_block(*streamed, request.block_size, resident) : std::nullopt;
    };
    const Team team = write_with_best_team(request, part, team_for).first;
    const Expr first = writer.index(schedule.blocks);
    schedule.blocks = schedule.blocks + team.team_count;
    writer.open(ir::If{ir::block_index() < writer.index(schedule.blocks), &part != &parts.front()});
    PartWriter(request.function, part, team, ir::block_index() - first, writer).run();
    writer.close();
  }
  return schedule;
}

}  // namespace graphc

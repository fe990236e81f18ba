// Reductions with their producers and consumers. A team goes over its row once for each link in
// the longest chain of reductions. If the row fits in registers, only the first pass reads memory.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "codegen/schedules/accumulator.h"
#include "support/error.h"

namespace graphc {
namespace {

/// The split that all reductions share, if it also accounts for every output.
std::optional<AxisSplit> common_split(const Function& function) {
  std::optional<AxisSplit> common;
  for (const Node& node : function.nodes) {
    if (!is_shared_reduction(node, function.nodes)) continue;
    const AxisSplit split = split_of_reduction(node, function.nodes);
    if (common && split != *common) return std::nullopt;
    common = split;
  }
  if (!common) return std::nullopt;
  const Dim rows = common->row_count();
  for (const NodeId output : function.outputs) {
    const Dim elements = element_count(function.nodes[output].shape);
    if (elements != rows && elements != rows * common->row_length()) return std::nullopt;
  }
  return common;
}

/// In which pass each piece of work is done.
struct Passes {
  std::vector<std::vector<Accumulator>> accumulators;
  std::vector<std::vector<size_t>> outputs;  ///< Those with an element for each of the row's.
  std::vector<size_t> row_outputs;

  size_t count() const { return accumulators.size(); }
};

Passes plan_passes(const Function& function, const AxisSplit& split, bool streamed) {
  Passes passes;
  const auto reach = [&](size_t pass) {
    passes.accumulators.resize(std::max(passes.count(), pass + 1));
    passes.outputs.resize(passes.count());
  };
  // By node, the first pass that can compute it.
  std::vector<size_t> ready(function.nodes.size());
  for (size_t id = 0; id < ready.size(); ++id) {
    const Node& node = function.nodes[id];
    for (const NodeId operand : node.operands) ready[id] = std::max(ready[id], ready[operand]);
    if (!is_shared_reduction(node, function.nodes)) continue;
    Accumulator accumulator(function, static_cast<NodeId>(id), split, streamed);
    size_t pass = ready[accumulator.element()];
    if (accumulator.centre() != no_node && ready[accumulator.centre()] > pass) {
      pass = ready[accumulator.centre()] - 1;
    } else {
      // An early sum would save no pass here.
      accumulator = Accumulator(function, static_cast<NodeId>(id), split, false);
    }
    reach(pass);
    passes.accumulators[pass].push_back(accumulator);
    ready[id] = pass + 1;
  }
  for (size_t output = 0; output < function.outputs.size(); ++output) {
    const NodeId id = function.outputs[output];
    if (element_count(function.nodes[id].shape) == split.row_count()) {
      passes.row_outputs.push_back(output);
    } else {
      reach(ready[id]);
      passes.outputs[ready[id]].push_back(output);
    }
  }
  return passes;
}

class ReductionSchedule {
public:
  ReductionSchedule(const ScheduleRequest& request, const AxisSplit& split, const Team& team)
      : function_(request.function),
        split_(split),
        team_(team),
        passes_(plan_passes(request.function, split, team.resident_pieces == 0)),
        schedule_{team.along_x ? "row_reduction" : "column_reduction",
                  FunctionWriter(request.index_bits)},
        writer_(schedule_.writer),
        values_(request.function, writer_) {}

  /// Nothing if it would need too many registers, or if its vectors would scatter the loads.
  std::optional<Schedule> run() {
    find_row();
    if (team_.resident_pieces > 1 && !has_no_gaps()) load_ahead();
    for (size_t pass = 0; pass < passes_.count(); ++pass) write_pass(pass);
    if (!passes_.row_outputs.empty()) {
      writer_.open(fmt::format("if (has_row && {} == 0)", team_.member()),
                   team_.accumulator_lanes());
      for (const size_t output : passes_.row_outputs) values_.store(output, row_);
      writer_.close();
    }
    if (values_.kept_registers() > team_.register_budget()) return std::nullopt;
    if (team_.lanes > 1 && values_.load_counts().lanes_scatter() && !transposes())
      return std::nullopt;

    schedule_.blocks = ceil_div(team_.team_count, team_.teams_per_block);
    schedule_.threads = {team_.size, team_.teams_per_block};
    if (!team_.along_x) std::swap(schedule_.threads[0], schedule_.threads[1]);
    schedule_.most_threads = team_.most_threads;
    schedule_.wants_alignment = true;
    if (team_.resident_pieces > 0 && !team_.piece_count.is_constant()) {
      schedule_.conditions.push_back({Constraint::Kind::at_least,
                                      team_.resident_pieces * team_.most_threads,
                                      team_.piece_count});
    }
    return std::move(schedule_);
  }

private:
  /// Loads through a transpose scatter with or without lanes.
  bool transposes() const {
    return std::any_of(function_.nodes.begin(), function_.nodes.end(),
                       [](const Node& node) { return node.prim == Prim::transpose; });
  }
  bool fills_blocks() const {
    return team_.teams_per_block.is_constant() &&
           exact_quotient(team_.team_count, team_.teams_per_block);
  }
  bool fills_team() const { return team_.piece_count == team_.size * team_.resident_pieces; }
  bool has_no_gaps() const { return fills_blocks() && fills_team(); }

  /// Threads past the last row take part in every shuffle and barrier, with an empty row.
  void find_row() {
    const char* type = writer_.index_type();
    const std::string per_block =
        team_.teams_per_block.is_constant() ? to_string(team_.teams_per_block) : "blockDim.y";
    writer_.add(fmt::format("const {0} team = ({0})blockIdx.x * {1} + threadIdx.{2};", type,
                            per_block, team_.along_x ? 'y' : 'x'));
    writer_.add(
        fmt::format("const bool has_row = {};",
                    fills_blocks() ? "true" : "team < " + writer_.index(team_.team_count).text));
    const int lanes = team_.accumulator_lanes();
    row_ = writer_.define_variable("row", {"has_row ? team : 0"}, team_.team_count) * lanes +
           writer_.lane(lanes);
    writer_.add(fmt::format("const {} pieces = has_row ? {} : 0;", type,
                            writer_.index(team_.piece_count).text));

    // One variable serves every pass, so that a later pass finds what an earlier one computed.
    const Dim piece = writer_.variable({"piece"}, team_.piece_count);
    position_ = split_.position(
        row_, team_.along_x ? piece * team_.lanes + writer_.lane(team_.lanes) : piece);
  }

  void open_loop_over_pieces() {
    const char* type = writer_.index_type();
    if (team_.resident_pieces == 0) {
      // Unrolling by a step that is known only at run time would take a division.
      const bool unrolls = team_.size.is_constant() && writer_.index_bits() == 32;
      writer_.open(
          fmt::format("#pragma unroll {}\nfor ({} piece = {}; piece < pieces; piece += {})",
                      unrolls ? 4 : 1, type, team_.member(), team_.size_code()),
          team_.lanes);
      return;
    }
    writer_.open(
        fmt::format("#pragma unroll\nfor (unsigned k = 0; k < {}; ++k)", team_.resident_pieces));
    writer_.add(
        fmt::format("const {} piece = k * {} + {};", type, team_.size_code(), team_.member()));
    writer_.open(fills_team() ? "if (has_row)" : "if (piece < pieces)", team_.lanes);
  }

  void for_each_piece(const std::function<void()>& write_body) {
    // Values of the whole row are added to the kernel's scope while the loop is being written, so
    // the loop is set aside and goes in after them.
    Scope& kernel = writer_.scope();
    open_loop_over_pieces();
    Scope::Statement loop = std::move(kernel.before.back());
    kernel.before.pop_back();
    Scope& body = writer_.scope();
    values_.set_row_pass(
        {{&split_, row_, position_, &body, &kernel, team_.resident_pieces, earlier_}});
    write_body();
    values_.set_row_pass(std::nullopt);
    writer_.move_to(kernel);
    kernel.before.push_back(std::move(loop));
    if (team_.resident_pieces > 0) earlier_.push_back(&body);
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
    for_each_piece([&] {
      for (const NodeId id : inputs) values_.value(id, position_);
    });
  }

  void write_pass(size_t pass) {
    std::vector<Accumulator>& accumulators = passes_.accumulators[pass];
    for (Accumulator& accumulator : accumulators) accumulator.declare(team_, writer_);
    for_each_piece([&] {
      for (const Accumulator& accumulator : accumulators) {
        accumulator.take_in(values_.value(accumulator.element(), position_), writer_);
      }
      for (const size_t output : passes_.outputs[pass]) values_.store(output, position_);
    });
    for (const Accumulator& accumulator : accumulators)
      accumulator.finish(team_, row_, values_, writer_);
  }

  const Function& function_;
  const AxisSplit& split_;
  const Team& team_;
  Passes passes_;
  Schedule schedule_;
  FunctionWriter& writer_;
  ValueWriter values_;
  Dim row_;
  Dim position_;
  std::vector<Scope*> earlier_;
};

}  // namespace

std::optional<Schedule> schedule_reduction(const ScheduleRequest& request) {
  const std::optional<AxisSplit> split = common_split(request.function);
  if (!split) return std::nullopt;
  std::vector<size_t> outputs(request.function.outputs.size());
  std::iota(outputs.begin(), outputs.end(), 0);
  const int lanes = std::min(request.lanes, natural_lanes(request.function, outputs));

  const bool gains_from_registers =
      request.resident && plan_passes(request.function, *split, false).count() > 1;
  for (const int tried_lanes : {lanes, 1}) {
    for (const bool resident : {true, false}) {
      if (resident && !gains_from_registers) continue;
      const std::optional<Team> team =
          choose_team(*split, tried_lanes, request.block_size, resident);
      if (!team) continue;
      if (auto schedule = ReductionSchedule(request, *split, *team).run()) return schedule;
    }
  }
  throw InternalError("a row can always be streamed one element at a time");
}

}  // namespace graphc

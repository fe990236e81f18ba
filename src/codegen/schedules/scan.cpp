// Running totals. A warp takes a line whose elements are neighbours, 32 at a time; otherwise a
// thread takes a line, and neighbouring threads keep the accesses coalesced.

#include <fmt/core.h>

#include "codegen/scalar_code.h"
#include "codegen/schedules/schedule.h"
#include "codegen/value_writer.h"
#include "graph/identity.h"
#include "kernel/target.h"

namespace graphc {

std::optional<Schedule> schedule_scan(const ScheduleRequest& request) {
  const Function& function = request.function;
  const Node& scan = function.nodes[function.outputs[0]];
  if (function.outputs.size() != 1 || family_of(scan.prim) != Family::scan) return std::nullopt;

  const auto axis = scan.shape.begin() + scan.ints[0];
  const Dim& length = *axis;
  const Dim inner = element_count({axis + 1, scan.shape.end()});
  const Dim lines = element_count({scan.shape.begin(), axis}) * inner;
  const int team = inner == 1 ? target::warp_size : 1;
  const int lines_per_block = request.block_size / team;

  Schedule schedule{"scan",
                    FunctionWriter(request.index_bits),
                    ceil_div(lines, lines_per_block),
                    {team, lines_per_block},
                    request.block_size};
  FunctionWriter& writer = schedule.writer;
  const char* index_type = writer.index_type();
  const char* type = register_type(scan.dtype);
  const std::string identity =
      constant_code(scan.dtype, identity_bits(combiner_of(scan.prim), scan.dtype));
  const auto combined = [&](const char* earlier, const char* later) {
    return arithmetic_code(combiner_of(scan.prim), scan.dtype, {earlier, later});
  };

  const Dim line = writer.define_variable(
      "line", {fmt::format("({})blockIdx.x * {} + threadIdx.y", index_type, lines_per_block)},
      lines);
  writer.add(fmt::format("if (line >= {}) return;", writer.index(lines).text));
  writer.add(fmt::format("{} before = {};", type, identity));
  const std::string end = writer.index(length).text;
  writer.open(fmt::format("#pragma unroll 1\nfor ({} first = 0; first < {}; first += {})",
                          index_type, end, team));
  const Dim step = writer.define_variable("at", {"first + threadIdx.x"}, length);
  const Dim position = (floor_div(line, inner) * length + step) * inner + mod(line, inner);

  writer.add(fmt::format("{} total = {};", type, identity));
  writer.open(fmt::format("if (at < {})", end));
  writer.add(fmt::format("total = {};",
                         ValueWriter(function, writer).value(scan.operands[0], position).text));
  writer.close();
  if (team > 1) {
    writer.open("#pragma unroll\nfor (unsigned distance = 1; distance < 32; distance *= 2)");
    writer.add(fmt::format("const {} other = __shfl_up_sync(~0u, total, distance);", type));
    writer.add(fmt::format("if (threadIdx.x >= distance) total = {};", combined("other", "total")));
    writer.close();
  }
  writer.add(fmt::format("total = {};", combined("before", "total")));
  writer.add(fmt::format("if (at < {}) out0[{}] = total;", end, writer.index(position).text));
  writer.add(team > 1 ? "before = __shfl_sync(~0u, total, 31);" : "before = total;");
  writer.close();
  return schedule;
}

}  // namespace graphc

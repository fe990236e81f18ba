// Running totals. A warp takes a line whose elements are neighbours, 32 at a time; otherwise a
// thread takes a line, and neighbouring threads keep the accesses coalesced.

#include "codegen/scalar_code.h"
#include "codegen/schedules/schedule.h"
#include "codegen/value_writer.h"
#include "kernel/scan_order.h"
#include "kernel/target.h"

namespace graphc {

Schedule schedule_scan(const ScheduleRequest& request) {
  const Function& function = request.function;
  const Node& scan = function.nodes[function.outputs[0]];
  const auto axis = scan.shape.begin() + scan.ints[0];
  const Dim& length = *axis;
  const Dim inner = element_count({axis + 1, scan.shape.end()});
  const Dim lines = element_count({scan.shape.begin(), axis}) * inner;
  const int team = inner == 1 && !must_scan_in_order(scan) ? GpuTarget::warp_size : 1;
  const int lines_per_block = request.block_size / team;

  Schedule schedule{"scan",
                    FunctionWriter(request.index_bits),
                    ceil_div(lines, lines_per_block),
                    {team, lines_per_block},
                    request.block_size};
  FunctionWriter& writer = schedule.writer;
  const ir::Type type = register_type(scan.dtype);
  const Expr identity = identity_code(combiner_of(scan.prim), scan.dtype);
  const auto combined = [&](const Expr& earlier, const Expr& later) {
    return arithmetic_code(combiner_of(scan.prim), scan.dtype, {earlier, later});
  };

  const Expr line_number =
      writer.define("line", ir::cast(writer.index_type(), ir::block_index()) * lines_per_block +
                                ir::thread_index('y'));
  const Dim line = writer.variable(line_number, lines);
  writer.open_if(line_number >= writer.index(lines));
  writer.add(ir::Return{});
  writer.close();
  const Expr before = writer.declare("before", type, identity);
  const Expr end = writer.index(length);
  const Expr first = writer.new_name("first", writer.index_type());
  writer.open(ir::For{first, 0, first < end, first + team, 1});
  const Expr at = writer.define("at", first + ir::thread_index());
  const Dim step = writer.variable(at, length);
  const Dim position = (floor_div(line, inner) * length + step) * inner + mod(line, inner);

  const Expr total = writer.declare("total", type, identity);
  writer.open_if(at < end);
  writer.assign(total, ValueWriter(function, writer).value(scan.operands[0], position));
  writer.close();
  if (team > 1) {
    const Expr distance = writer.new_name("distance", ir::Type::u32);
    writer.open(ir::For{distance, 1, distance < team, distance * 2, ir::For::unroll_all});
    const Expr other = writer.define("other", shuffled(ir::Intrinsic::shuffle_up, total, distance));
    writer.open_if(ir::thread_index() >= distance);
    writer.assign(total, combined(other, total));
    writer.close();
    writer.close();
  }
  writer.assign(total, combined(before, total));
  const Expr index = writer.index(position);
  writer.open_if(at < end);
  writer.assign(output_pointer(function, 0)[index], total);
  writer.close();
  writer.assign(before, team > 1 ? shuffled(ir::Intrinsic::shuffle, total, team - 1) : total);
  writer.close();
  return schedule;
}

}  // namespace graphc

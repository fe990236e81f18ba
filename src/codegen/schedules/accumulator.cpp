#include "codegen/schedules/accumulator.h"

#include <fmt/core.h>

#include "codegen/scalar_code.h"
#include "graph/identity.h"

namespace graphc {
namespace {

const Node& without_reshapes(const Function& function, NodeId id) {
  while (function.nodes[id].prim == Prim::reshape) id = function.nodes[id].operands[0];
  return function.nodes[id];
}

/// Whether `centre` is a multiple of the sum of `elements`. An infinite element then makes the
/// squared distances NaN, as it does Welford's update; from another centre they would be infinite.
bool is_scaled_sum(const Function& function, NodeId centre, NodeId elements) {
  const Node* node = &without_reshapes(function, centre);
  while (node->prim == Prim::cast || node->prim == Prim::mul || node->prim == Prim::div) {
    const bool factor_is_first =
        node->prim == Prim::mul && function.nodes[node->operands[0]].prim == Prim::constant;
    node = &without_reshapes(function, node->operands[factor_is_first ? 1 : 0]);
  }
  return node->prim == Prim::reduce_sum &&
         &without_reshapes(function, node->operands[0]) == &without_reshapes(function, elements);
}

}  // namespace

Accumulator::Accumulator(const Function& function, NodeId reduction, const AxisSplit& split,
                         bool early)
    : reduction_(reduction),
      element_(function.nodes[reduction].operands[0]),
      combiner_(combiner_of(function.nodes[reduction].prim)),
      dtype_(function.nodes[reduction].dtype) {
  if (!early || combiner_ != Prim::add || !is_float(dtype_)) return;
  const Node& term = without_reshapes(function, element_);
  const bool is_square = term.prim == Prim::mul && term.operands[0] == term.operands[1];
  if (!is_square && term.prim != Prim::exp) return;
  const Node& difference = without_reshapes(function, term.operands[0]);
  if (difference.prim != Prim::sub) return;
  const Node& spread = without_reshapes(function, difference.operands[1]);
  if (spread.prim != Prim::broadcast || split_of_broadcast(spread, function.nodes) != split) return;
  if (is_square && !is_scaled_sum(function, spread.operands[0], difference.operands[0])) return;

  kind_ = is_square ? Kind::squares : Kind::exponentials;
  element_ = difference.operands[0];
  centre_ = spread.operands[0];
}

std::string Accumulator::variable(const char* suffix) const {
  return fmt::format("total{}{}{}", reduction_, suffix, lanes_ > 1 ? "[l]" : "");
}

std::string Accumulator::call(Prim prim, const std::vector<std::string>& operands) const {
  return arithmetic_code(prim, dtype_, operands);
}

void Accumulator::declare(const Team& team, FunctionWriter& writer) {
  lanes_ = team.accumulator_lanes();
  const auto declare_as = [&](const char* suffix, Prim combiner) {
    const std::string start = constant_code(dtype_, identity_bits(combiner, dtype_));
    const std::string name = fmt::format("{} total{}{}", register_type(dtype_), reduction_, suffix);
    writer.add(
        lanes_ == 1
            ? fmt::format("{} = {};", name, start)
            : fmt::format("{0}[{1}];\n#pragma unroll\nfor (int l = 0; l < {1}; ++l) {2} = {3};",
                          name, lanes_, variable(suffix), start));
  };
  declare_as("", combiner_);
  if (kind_ == Kind::exponentials) declare_as("_largest", Prim::max);
  if (kind_ == Kind::squares) {
    for (const char* suffix : {"_count", "_pivot", "_mean"}) declare_as(suffix, Prim::add);
  }
}

void Accumulator::take_in(const Code& element, FunctionWriter& writer) const {
  const std::string& x = element.text;
  const std::string total = variable();
  const auto set = [&](const std::string& name, const std::string& value) {
    writer.add(fmt::format("{} = {};", name, value), Code::Level::lane);
  };
  const auto define = [&](const char* stem, const std::string& value) {
    return writer.define(stem, register_type(dtype_), {value, Code::Level::lane}).text;
  };

  if (kind_ == Kind::plain) {
    set(total, call(combiner_, {total, x}));
  } else if (kind_ == Kind::exponentials) {
    const std::string largest = variable("_largest");
    const std::string gap = call(Prim::abs, {fmt::format("{} - {}", x, largest)});
    // The test for equality keeps infinity minus itself out.
    const std::string ratio =
        define("ratio", fmt::format("{} == {} ? 1 : {}", x, largest, call(Prim::exp, {"-" + gap})));
    set(total, fmt::format("{0} > {1} ? {2} * {3} + 1 : {2} + {3}", x, largest, total, ratio));
    set(largest, call(Prim::max, {largest, x}));
  } else {
    // Measuring from the first element keeps a large mean from costing precision.
    const std::string count = variable("_count");
    const std::string pivot = variable("_pivot");
    const std::string mean = variable("_mean");
    set(pivot, fmt::format("{} == 0 ? {} : {}", count, x, pivot));
    set(count, count + " + 1");
    const std::string deviation =
        define("deviation", fmt::format("({} - {}) - {}", x, pivot, mean));
    const std::string weight =
        fmt::format("__{}rcp_rn({})", dtype_ == DType::f32 ? 'f' : 'd', count);
    set(mean, call(Prim::fma, {deviation, weight, mean}));
    set(total, call(Prim::fma, {deviation, fmt::format("({} - {}) - {}", x, pivot, mean), total}));
  }
}

void Accumulator::finish(const Team& team, const Dim& row, ValueWriter& values,
                         FunctionWriter& writer) const {
  const std::string total = variable();
  if (kind_ != Kind::plain) {
    writer.open("", lanes_);
    const std::string centre = values.value(centre_, row).text;
    if (kind_ == Kind::exponentials) {
      const std::string scale = call(Prim::exp, {variable("_largest") + " - " + centre});
      writer.add(fmt::format("if ({0} != 0) {0} *= {1};", total, scale), Code::Level::lane);
    } else {
      const Code offset = writer.define(
          "offset", register_type(dtype_),
          {fmt::format("({} - {}) + {}", variable("_pivot"), centre, variable("_mean")),
           Code::Level::lane});
      writer.add(fmt::format("if ({1} != 0) {0} += {1} * {2} * {2};", total, variable("_count"),
                             offset.text),
                 Code::Level::lane);
    }
    writer.close();
  }
  write_team_total(team, fmt::format("total{}", reduction_), combiner_, dtype_, writer);
  writer.scope().known[{reduction_, row}] = {total,
                                             lanes_ > 1 ? Code::Level::array : Code::Level::shared};
}

}  // namespace graphc

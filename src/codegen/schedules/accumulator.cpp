#include "codegen/schedules/accumulator.h"

#include <fmt/core.h>

#include "codegen/scalar_code.h"

namespace graphc {

Accumulator::Accumulator(const Function& function, NodeId reduction, bool early)
    : reduction_(reduction),
      element_(function.nodes[reduction].operands[0]),
      combiner_(combiner_of(function.nodes[reduction].prim)),
      dtype_(function.nodes[reduction].dtype) {
  const std::optional<CentredSum> sum = as_centred_sum(function.nodes[reduction], function.nodes);
  if (!early || !sum) return;
  kind_ = sum->kind;
  element_ = sum->elements;
  centre_ = sum->centre;
}

Expr Accumulator::call(Prim prim, const std::vector<Expr>& operands) const {
  return arithmetic_code(prim, dtype_, operands);
}

void Accumulator::declare(const Team& team, FunctionWriter& writer) {
  lanes_ = team.accumulator_lanes();
  const auto declare_as = [&](const char* suffix, Prim combiner) {
    const std::string stem = fmt::format("total{}{}", reduction_, suffix);
    const Expr start = identity_code(combiner, dtype_);
    return lanes_ == 1
               ? writer.declare(stem, register_type(dtype_), start)
               : writer.declare(stem, register_type(dtype_), start, {lanes_})[ir::lane_index()];
  };
  total_ = declare_as("", combiner_);
  if (kind_ == Kind::exponentials) largest_ = declare_as("_largest", Prim::max);
  if (kind_ == Kind::squares || kind_ == Kind::differences) {
    count_ = declare_as("_count", Prim::add);
    pivot_ = declare_as("_pivot", Prim::add);
  }
  if (kind_ == Kind::squares) mean_ = declare_as("_mean", Prim::add);
}

void Accumulator::take_in(const Expr& x, FunctionWriter& writer) const {
  const auto set = [&](const Expr& name, const Expr& value) {
    writer.assign(name, value, Level::lane);
  };
  const auto define = [&](const char* stem, const Expr& value) {
    return writer.define(stem, value, Level::lane);
  };

  if (!kind_) {
    set(total_, call(combiner_, {total_, x}));
  } else if (kind_ == Kind::exponentials) {
    const Expr gap = call(Prim::abs, {x - largest_});
    // The test for equality keeps infinity minus itself out.
    const Expr ratio = define("ratio", select(equal(x, largest_), 1, call(Prim::exp, {-gap})));
    set(total_, select(x > largest_, total_ * ratio + 1, total_ + ratio));
    set(largest_, call(Prim::max, {largest_, x}));
  } else {
    // Measuring from the first element keeps a large mean from costing precision.
    set(pivot_, select(equal(count_, 0), x, pivot_));
    set(count_, count_ + 1);
    if (kind_ == Kind::differences) return set(total_, total_ + (x - pivot_));
    const Expr deviation = define("deviation", x - pivot_ - mean_);
    const Expr weight = ir::call(
        dtype_ == DType::f32 ? ir::Intrinsic::float_reciprocal : ir::Intrinsic::double_reciprocal,
        count_->type, {count_});
    set(mean_, call(Prim::fma, {deviation, weight, mean_}));
    set(total_, call(Prim::fma, {deviation, x - pivot_ - mean_, total_}));
  }
}

void Accumulator::finish(const Team& team, const Dim& row, ValueWriter& values,
                         FunctionWriter& writer) const {
  if (kind_) {
    writer.open_braces(lanes_);
    const Expr centre = values.value(centre_, row);
    if (kind_ == Kind::exponentials) {
      writer.open_in_lane(ir::If{not_equal(total_, 0)});
      writer.assign(total_, total_ * call(Prim::exp, {largest_ - centre}));
    } else if (kind_ == Kind::differences) {
      writer.open_in_lane(ir::If{not_equal(count_, 0)});
      writer.assign(total_, total_ + count_ * (pivot_ - centre));
    } else {
      const Expr offset = writer.define("offset", pivot_ - centre + mean_, Level::lane);
      writer.open_in_lane(ir::If{not_equal(count_, 0)});
      writer.assign(total_, total_ + count_ * offset * offset);
    }
    writer.close();
    writer.close();
  }
  write_team_total(team, total_, combiner_, dtype_, writer);
  writer.scope().known[{reduction_, row}] = total_;
}

}  // namespace graphc

// `if` and `while`. What their blocks write to outer values leaves them as extra results.

#include <algorithm>

#include "ops/lowering/declared_types.h"
#include "ops/lowering/lowerer.h"
#include "support/error.h"

namespace graphc {
namespace {

/// After this many attempts at a loop's body, all dims that are declared unknown count as varying.
constexpr int hopeful_attempts = 4;

bool same_kind(Value a, Value b) { return a.dtype() == b.dtype() && a.rank() == b.rank(); }

bool is_single_number(Value x) { return element_count(x.shape()) == 1; }

/// Paddle's versions differ on whether a lone number has rank 0 or 1.
Value with_rank_of(Value x, Value model) {
  const bool fits = x.dtype() != DType::opaque && is_single_number(x) && is_single_number(model);
  return fits ? reshape(x, model.shape()) : x;
}

/// Paddle puts a constant of any type where one path leaves a variable undefined.
Value retyped_placeholder(Value placeholder, DType dtype, Shape shape) {
  Builder& builder = placeholder.builder();
  const std::optional<double> value = builder.constant_value(placeholder);
  if (!value || dtype == DType::opaque) {
    unsupported("a value has different ranks or dtypes on different paths");
  }
  return real_constant(builder, dtype, *value, std::move(shape));
}

/// The type of a result that is `a` on one path and `b` on the other. Mends a placeholder.
ResultType join(Value& a, Value& b) {
  if (!same_kind(a, b)) {
    const Builder& builder = a.builder();
    const bool replaces_a =
        builder.constant_value(a) && (!builder.constant_value(b) || a.rank() < b.rank());
    Value& placeholder = replaces_a ? a : b;
    const ResultType wanted = visible_type(replaces_a ? b : a);
    Shape shape;
    for (const std::optional<Dim>& dim : wanted.dims) shape.push_back(dim.value_or(1));
    placeholder = retyped_placeholder(placeholder, wanted.dtype, shape);
  }
  ResultType type = visible_type(a);
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.dim(axis) != b.dim(axis)) type.dims[axis].reset();
  }
  return type;
}

void require_count(const char* what, size_t count, size_t expected) {
  if (count != expected) throw InputError("it has {} {}, and needs {}", count, what, expected);
}

}  // namespace

Value Lowerer::condition_of(ValueId value) {
  const Value condition = values_.tensor_of(value);
  if (condition.dtype() == DType::opaque) unsupported("its condition is no ordinary tensor");
  return cast(reshape(condition, {}), DType::boolean);
}

Lowerer::Arm Lowerer::lower_arm(const OpBlock& block, const Tensors& other_yields) {
  const Environment::Mark start = values_.mark();
  Arm arm;
  arm.block = builder_.open_block();
  ++depth_;
  lower_ops(block);
  --depth_;
  for (size_t i = 0; i < block.yields.size(); ++i) {
    const Value yield = values_.tensor_of(block.yields[i]);
    const bool adapts = !other_yields.empty() && !builder_.constant_value(other_yields[i]);
    arm.yields.push_back(adapts ? with_rank_of(yield, other_yields[i]) : yield);
  }
  builder_.close_block({});
  arm.written = values_.undo(start);
  return arm;
}

void Lowerer::lower_if(const Op& op) {
  require_count("operands", op.operands.size(), 1);
  require_count("blocks", op.blocks.size(), 2);
  for (const OpBlock& block : op.blocks) {
    require_count("block arguments", block.arguments.size(), 0);
    require_count("yielded values", block.yields.size(), op.results.size());
  }
  const Value condition = condition_of(op.operands[0]);

  // The arm that is never taken need not even suit the shapes that decided the condition.
  if (const std::optional<double> known = builder_.constant_value(condition)) {
    const OpBlock& taken = op.blocks[*known != 0 ? 0 : 1];
    lower_ops(taken);
    for (size_t i = 0; i < op.results.size(); ++i) {
      values_.define(op.results[i], values_.tensors_of(taken.yields[i]));
    }
    return;
  }

  Arm first = lower_arm(op.blocks[0], {});
  Arm second = lower_arm(op.blocks[1], first.yields);
  builder_.set_source(op.source);
  for (const auto& [cell, last] : first.written)
    second.written.emplace(cell, values_.contents(cell));
  for (const auto& [cell, last] : second.written) {
    first.yields.push_back(first.written.emplace(cell, values_.contents(cell)).first->second);
    second.yields.push_back(last);
  }

  std::vector<ResultType> types;
  for (size_t i = 0; i < first.yields.size(); ++i) {
    types.push_back(join(first.yields[i], second.yields[i]));
    builder_.graph().blocks[first.block].yields.push_back(first.yields[i].id());
    builder_.graph().blocks[second.block].yields.push_back(second.yields[i].id());
  }
  Call call{op.name, {}, "", "", {first.block, second.block}};
  const Tensors results = builder_.step(Prim::branch, std::move(call), {condition}, types);

  auto next = results.begin();
  for (const ValueId result : op.results) values_.define(result, {*next++});
  for (const auto& [cell, last] : second.written) values_.write(cell, *next++);
}

void Lowerer::lower_while(const Op& op) {
  require_count("blocks", op.blocks.size(), 1);
  require_count("operands", op.operands.size(), op.results.size() + 1);
  require_count("block arguments", op.blocks[0].arguments.size(), op.results.size());
  require_count("yielded values", op.blocks[0].yields.size(), op.operands.size());

  LoopFacts& facts = loops_[&op];
  for (int attempt = 1;; ++attempt) {
    const Checkpoint start = checkpoint();
    try {
      if (try_loop(op, facts)) return;
    } catch (const InputError&) {
      // The fault may lie on a path that only later iterations, with other shapes, take.
      if (!facts.trusts_first_shapes) throw;
      facts.trusts_first_shapes = false;
    }
    if (attempt == hopeful_attempts) facts.trusts_first_shapes = false;
    roll_back(start);
    builder_.set_source(op.source);
  }
}

/// The op's own loop values, then the outer cells that the body writes.
Tensors Lowerer::first_loop_values(const Op& op, LoopFacts& facts) {
  Tensors values;
  for (size_t i = 1; i < op.operands.size(); ++i)
    values.push_back(values_.tensor_of(op.operands[i]));
  for (const Environment::CellId cell : facts.written) values.push_back(values_.contents(cell));
  facts.carried.resize(values.size());

  for (size_t i = 0; i < values.size(); ++i) {
    LoopFacts::Carried& carried = facts.carried[i];
    const bool is_declared = i < op.results.size();
    const ValueType declared =
        is_declared ? program_.types[op.blocks[0].arguments[i]] : ValueType();
    const auto rank = static_cast<int>(declared.dims.size());
    if (is_declared && declared.exact && rank != values[i].rank() &&
        builder_.constant_value(values[i])) {
      Shape shape;
      for (const int64_t dim : declared.dims) shape.emplace_back(dim < 0 ? 1 : dim);
      values[i] = retyped_placeholder(values[i], declared.dtype, shape);
    }
    if (const auto& wanted = carried.dtype_and_rank;
        wanted && *wanted != std::pair(values[i].dtype(), values[i].rank())) {
      values[i] = retyped_placeholder(values[i], wanted->first, Shape(wanted->second, 1));
    }
    carried.varies.resize(values[i].rank());
    if (facts.trusts_first_shapes || rank != values[i].rank()) continue;
    for (int axis = 0; axis < rank; ++axis) {
      if (declared.dims[axis] < 0) carried.varies[axis] = true;
    }
  }
  return values;
}

/// Lowers the loop as `facts` describe it. If its body shows that they fall short, extends them
/// and returns false.
bool Lowerer::try_loop(const Op& op, LoopFacts& facts) {
  const OpBlock& body = op.blocks[0];
  const size_t own_count = op.results.size();
  const Value outer_iteration = iteration_;
  Tensors operands = first_loop_values(op, facts);
  std::vector<ResultType> types;
  for (size_t i = 0; i < operands.size(); ++i) {
    ResultType& type = types.emplace_back(ResultType::of(operands[i].dtype(), operands[i].shape()));
    for (size_t axis = 0; axis < type.dims.size(); ++axis) {
      if (facts.carried[i].varies[axis]) type.dims[axis].reset();
    }
  }
  if (facts.draws_random_numbers) {
    // An odd factor keeps the iterations of nested loops apart.
    const Value zero = integer_constant(builder_, DType::i64, 0);
    operands.push_back(outer_iteration ? outer_iteration * uint64_t{0x2545f4914f6cdd1d} : zero);
    types.push_back({DType::i64, {}});
  }
  operands.insert(operands.begin(), condition_of(op.operands[0]));

  const Environment::Mark start = values_.mark();
  const int earlier_draws = random_draws_;
  const BlockId block = builder_.open_block();
  Tensors arguments;
  for (const ResultType& type : types) arguments.push_back(builder_.block_argument(type));
  for (size_t i = 0; i < own_count; ++i) values_.define(body.arguments[i], {arguments[i]});
  for (size_t i = 0; i < facts.written.size(); ++i) {
    values_.write(facts.written[i], arguments[own_count + i]);
  }
  if (facts.draws_random_numbers) iteration_ = arguments.back();
  ++depth_;
  lower_ops(body);
  --depth_;
  iteration_ = outer_iteration;
  builder_.set_source(op.source);

  Tensors yields = {condition_of(body.yields[0])};
  const LoopFacts known = facts;
  for (size_t i = 0; i < facts.carried.size(); ++i) {
    const Value next = i < own_count ? values_.tensor_of(body.yields[i + 1])
                                     : values_.contents(facts.written[i - own_count]);
    yields.push_back(with_rank_of(next, arguments[i]));
    facts.carried[i].learn(arguments[i], yields.back());
  }
  for (const auto& [cell, last] : values_.undo(start)) {
    if (std::find(known.written.begin(), known.written.end(), cell) == known.written.end()) {
      facts.written.push_back(cell);
    }
  }
  if (random_draws_ != earlier_draws) facts.draws_random_numbers = true;
  if (facts != known) return false;

  if (facts.draws_random_numbers) yields.push_back(arguments.back() + 1);
  builder_.close_block(yields);
  const Tensors results =
      builder_.step(Prim::loop, {op.name, {}, "", "", {block}}, operands, types);
  auto next = results.begin();
  for (const ValueId result : op.results) values_.define(result, {*next++});
  for (const Environment::CellId cell : facts.written) values_.write(cell, *next++);
  return true;
}

void Lowerer::LoopFacts::Carried::learn(Value argument, Value next) {
  if (!same_kind(argument, next)) {
    if (dtype_and_rank) unsupported("a loop value changes its rank or dtype");
    dtype_and_rank = {next.dtype(), next.rank()};
    return;
  }
  for (int axis = 0; axis < next.rank(); ++axis) {
    if (argument.dim(axis) != next.dim(axis)) varies[axis] = true;
  }
}

}  // namespace graphc

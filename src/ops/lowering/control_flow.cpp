// `if`, `while` and `pylayer`. What their blocks write to outer values leaves them as extra
// results.

#include <algorithm>
#include <map>
#include <set>
#include <span>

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
  // The elements of an empty list stay empty.
  if (placeholder.shape() == Shape{0} && shape.size() == 1) shape = {0};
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

void require_same_kinds(const Environment& values, std::span<const ValueId> a,
                        std::span<const ValueId> b) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (values.cells_of(a[i]).size() == values.cells_of(b[i]).size()) continue;
    unsupported("a value is a list on one path only");
  }
}

/// A loop's operands or yields without the condition.
std::span<const ValueId> loop_values(const std::vector<ValueId>& values) {
  return std::span(values).subspan(1);
}

}  // namespace

Value Lowerer::condition_of(ValueId value) {
  const Value condition = values_.tensor_of(value);
  if (condition.dtype() == DType::opaque) unsupported("its condition is no ordinary tensor");
  return cast(reshape(condition, {}), DType::boolean);
}

Tensors Lowerer::carried_tensors(std::span<const ValueId> values) const {
  Tensors tensors;
  for (const ValueId value : values) {
    const Tensors own =
        is_list(value) ? values_.tensors_of(value) : Tensors{values_.tensor_of(value)};
    tensors.insert(tensors.end(), own.begin(), own.end());
  }
  return tensors;
}

Tensors Lowerer::define_like(std::span<const ValueId> values, std::span<const ValueId> models,
                             const Tensors& tensors) {
  auto next = tensors.begin();
  for (size_t i = 0; i < values.size(); ++i) {
    const auto end = next + std::ssize(values_.cells_of(models[i]));
    values_.define(values[i], {next, end});
    next = end;
  }
  return {next, tensors.end()};
}

void Lowerer::lower_in_line(const Op& op, const OpBlock& block) {
  lower_ops(block);
  for (size_t i = 0; i < op.results.size(); ++i) {
    values_.define(op.results[i], values_.tensors_of(block.yields[i]));
  }
}

/// The block is the layer's forward function. Its backward function is ops of its own, if saved.
void Lowerer::lower_pylayer(const Op& op) {
  if (op.blocks.size() != 1 || !op.blocks[0].arguments.empty() ||
      op.blocks[0].yields.size() != op.results.size()) {
    unsupported("its block does not give its results");
  }
  lower_in_line(op, op.blocks[0]);
}

Lowerer::Arm Lowerer::lower_arm(const OpBlock& block, const Tensors& other_yields) {
  const Environment::Mark start = values_.mark();
  Arm arm;
  arm.block = builder_.open_block();
  ++depth_;
  lower_ops(block);
  --depth_;
  arm.yields = carried_tensors(block.yields);
  for (size_t i = 0; i < std::min(arm.yields.size(), other_yields.size()); ++i) {
    if (builder_.constant_value(other_yields[i])) continue;
    arm.yields[i] = with_rank_of(arm.yields[i], other_yields[i]);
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
    return lower_in_line(op, op.blocks[*known != 0 ? 0 : 1]);
  }

  Arm first = lower_arm(op.blocks[0], {});
  Arm second = lower_arm(op.blocks[1], first.yields);
  builder_.set_source(op.source);
  require_same_kinds(values_, op.blocks[0].yields, op.blocks[1].yields);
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

  const Tensors written = define_like(op.results, op.blocks[0].yields, results);
  auto next = written.begin();
  for (const auto& [cell, last] : second.written) values_.write(cell, *next++);
}

void Lowerer::lower_while(const Op& op) {
  require_count("blocks", op.blocks.size(), 1);
  require_count("operands", op.operands.size(), op.results.size() + 1);
  require_count("block arguments", op.blocks[0].arguments.size(), op.results.size());
  require_count("yielded values", op.blocks[0].yields.size(), op.operands.size());

  LoopFacts& facts = loops_[&op];
  if (facts.written.empty() && !facts_.list_families.empty()) {
    // The first attempt must not take a list's length on entry for its length throughout.
    std::set<Environment::CellId> cells;
    for (const ValueId value : free_values(op)) {
      if (is_list(value))
        cells.insert(values_.cells_of(value).begin(), values_.cells_of(value).end());
    }
    facts.written.assign(cells.begin(), cells.end());
    facts.list_cells = cells.size();
  }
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
  Tensors values = carried_tensors(loop_values(op.operands));
  std::vector<ValueType> declarations;
  for (size_t i = 0; i < op.results.size(); ++i) {
    declarations.insert(declarations.end(), values_.cells_of(op.operands[i + 1]).size(),
                        program_.types[op.blocks[0].arguments[i]]);
  }
  declarations.insert(declarations.end(), facts.list_cells, {ValueType::Kind::list});
  for (const Environment::CellId cell : facts.written) values.push_back(values_.contents(cell));
  facts.carried.resize(values.size());

  for (size_t i = 0; i < values.size(); ++i) {
    LoopFacts::Carried& carried = facts.carried[i];
    const bool in_list = i < declarations.size() && declarations[i].kind == ValueType::Kind::list;
    const bool is_declared = i < declarations.size() && !in_list;
    const ValueType declared = is_declared ? declarations[i] : ValueType();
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
    if (in_list && values[i].rank() > 0) carried.varies[0] = true;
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
  const Value outer_iteration = iteration_;
  const std::map<ValueId, ListFacts> known_lists = lists_;
  Tensors operands = first_loop_values(op, facts);
  const size_t own_count = operands.size() - facts.written.size();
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
  define_like(body.arguments, loop_values(op.operands), arguments);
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
  const Tensors own = carried_tensors(loop_values(body.yields));
  require_same_kinds(values_, loop_values(op.operands), loop_values(body.yields));
  const LoopFacts known = facts;
  for (size_t i = 0; i < facts.carried.size(); ++i) {
    const Value next = i < own_count ? own[i] : values_.contents(facts.written[i - own_count]);
    yields.push_back(with_rank_of(next, arguments[i]));
    facts.carried[i].learn(arguments[i], yields.back());
  }
  for (const auto& [cell, last] : values_.undo(start)) {
    if (std::find(known.written.begin(), known.written.end(), cell) == known.written.end()) {
      facts.written.push_back(cell);
    }
  }
  if (random_draws_ != earlier_draws) facts.draws_random_numbers = true;
  if (facts != known || lists_ != known_lists) return false;

  if (facts.draws_random_numbers) yields.push_back(arguments.back() + 1);
  builder_.close_block(yields);
  const Tensors results =
      builder_.step(Prim::loop, {op.name, {}, "", "", {block}}, operands, types);
  const Tensors written = define_like(op.results, loop_values(op.operands), results);
  auto next = written.begin();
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

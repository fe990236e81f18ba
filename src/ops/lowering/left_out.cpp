// Ops that stay whole: those that a filter excludes, and those that graphc cannot lower.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ops/lowering/declared_types.h"
#include "ops/lowering/lowerer.h"

namespace graphc {
namespace {

/// The nodes outside `block` that its yields depend on.
Tensors captured_by(Builder& builder, BlockId id) {
  const Graph& graph = builder.graph();
  const Block& block = graph.blocks[id];
  std::set<NodeId> needed(block.yields.begin(), block.yields.end());
  for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node) {
    if (needed.erase(*node) == 0) continue;
    needed.insert(graph.nodes[*node].operands.begin(), graph.nodes[*node].operands.end());
  }
  Tensors captured;
  for (const NodeId node : needed) captured.emplace_back(builder, node);
  return captured;
}

bool has_step(const Graph& graph, BlockId block) {
  const std::vector<NodeId>& nodes = graph.blocks[block].nodes;
  return std::any_of(nodes.begin(), nodes.end(), [&](NodeId node) {
    return graph.nodes[node].prim == Prim::matmul || graph.nodes[node].prim == Prim::call;
  });
}

/// Adds those of the constraints, which were rolled back, whose symbols are still there.
void restate(Builder& builder, std::vector<Constraint> constraints) {
  std::erase_if(constraints, [&](const Constraint& constraint) {
    return !builder.is_visible(constraint.left) || !builder.is_visible(constraint.right);
  });
  for (const Constraint& constraint : constraints) {
    switch (constraint.kind) {
      case Constraint::Kind::equal: builder.require_equal(constraint.left, constraint.right); break;
      case Constraint::Kind::at_least:
        builder.require_at_least(constraint.left, constraint.right);
        break;
      case Constraint::Kind::define: builder.shorten(constraint.left); break;
      case Constraint::Kind::broadcast:
        builder.broadcast_dim(constraint.left, constraint.right);
        break;
    }
  }
}

/// The ops inside one that is left out are part of it, and the op itself counts.
void count_as_one(const Op& op, std::vector<OpRecord>& records) {
  for (const OpBlock& block : op.blocks) {
    for (const Op& inner : block.ops) {
      count_as_one(inner, records);
      records[inner.source].counted = false;
    }
  }
  records[op.source].counted = true;
}

/// For each value "absent", "tensor" or such as "list 3", with " unused" if nothing reads it.
std::vector<std::string> describe_layout(const std::vector<ValueId>& values, const Program& program,
                                         const ProgramFacts& facts) {
  std::vector<std::string> layout;
  for (const ValueId value : values) {
    if (value == no_value) {
      layout.emplace_back("absent");
      continue;
    }
    const ValueType& type = program.types[value];
    const bool is_list = type.kind == ValueType::Kind::tuple;
    layout.push_back(is_list ? fmt::format("list {}", type.elements.size()) : "tensor");
    if (!facts.is_used[value]) layout.back() += " unused";
  }
  return layout;
}

}  // namespace

std::string Lowerer::exclusion_of(const Op& op) const {
  if (options_.exclusions.empty() || facts_.wraps_library_op[op.source]) return "";
  return options_.exclusions[op.source];
}

Lowerer::Results Lowerer::lower_excluded(const Op& op, const OpRow& row,
                                         const std::string& reason) {
  const Checkpoint start = checkpoint();
  BlockId block = builder_.open_block();
  Results results = apply_row(op, row);
  const Graph& graph = builder_.graph();
  if (has_step(graph, block)) {
    roll_back(start);
    return apply_row(op, row);
  }
  if (!graph.blocks[block].constraints.empty()) {
    // Stated outside the block, they define symbols that later ops can see too.
    const std::vector<Constraint> constraints = graph.blocks[block].constraints;
    roll_back(start);
    restate(builder_, constraints);
    block = builder_.open_block();
    results = apply_row(op, row);
  }

  // Past the first, a result that is an operand, such as a running mean, stays that operand.
  const Tensors operands = operand_tensors(op);
  std::vector<Value*> computed;
  Tensors yields;
  for (size_t i = 0; i < results.size(); ++i) {
    for (Value& tensor : results[i]) {
      if (i > 0 && std::find(operands.begin(), operands.end(), tensor) != operands.end()) continue;
      computed.push_back(&tensor);
      yields.push_back(tensor);
    }
  }
  builder_.close_block(yields);

  std::vector<ResultType> types;
  for (const Value yield : yields) types.push_back(visible_type(yield));
  Call call{op.name, op.attributes, reason, "", {block}};
  const Tensors outputs =
      builder_.step(Prim::call, std::move(call), captured_by(builder_, block), types);
  for (size_t i = 0; i < outputs.size(); ++i) *computed[i] = outputs[i];
  return results;
}

void Lowerer::lower_unsupported(const Op& op, const std::string& detail) {
  Tensors operands = operand_tensors(op);
  for (const ValueId value : free_values(op)) {
    for (const Value tensor : values_.tensors_of(value)) operands.push_back(tensor);
  }
  count_as_one(op, builder_.graph().ops);

  const auto cached = shape_cache_.find_gradient(op, operand_tensors(op), gradient_types(op));
  if (cached) ++shape_cache_hits_;
  std::vector<ResultType> types;
  size_t position = 0;
  for (const ValueId result : op.results) {
    if (result == no_value) {
      ++position;
      continue;
    }
    for (const ValueType* type : tensor_types(program_.types[result])) {
      types.push_back(cached ? ResultType::of(type->dtype, (*cached)[position])
                             : as_result_type(*type));
      ++position;
    }
  }

  const OpRow* row = table_.find(op.name);
  Call call{op.name, op.attributes, "unsupported", detail};
  // Whoever runs the op in graphc's place gets one flat list, and must be able to undo that.
  if (op.refusal.empty() && op.blocks.empty()) {
    call.attributes.set("graphc.operands", describe_layout(op.operands, program_, facts_));
    call.attributes.set("graphc.results", describe_layout(op.results, program_, facts_));
  }
  call.has_effects = row == nullptr && (!facts_.uses_a_result(op) || op.name.ends_with('_') ||
                                        op.name == "array_pop");
  const Tensors outputs = builder_.step(Prim::call, std::move(call), operands, types);

  Results results(op.results.size());
  auto next = outputs.begin();
  for (size_t i = 0; i < results.size(); ++i) {
    if (op.results[i] == no_value) continue;
    const auto count = std::ssize(tensor_types(program_.types[op.results[i]]));
    results[i].assign(next, next + count);
    next += count;
  }
  record_forward_shapes(op, results);
  // Which operand an unknown op overwrites is unknown too.
  bind_results(op, row != nullptr ? row->writes : std::vector<InPlaceWrite>(), results);
}

}  // namespace graphc

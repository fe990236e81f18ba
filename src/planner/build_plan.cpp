#include "planner/build_plan.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "fusion/fuse.h"
#include "fusion/live_order.h"
#include "fusion/matmul_layout.h"
#include "graph/attention.h"
#include "kernel/faults.h"
#include "plan/statistics.h"
#include "planner/constraint_queue.h"
#include "planner/moved_bytes.h"
#include "planner/plan_functions.h"
#include "support/error.h"

namespace graphc {
namespace {

/// The steps of one block as they are laid out, with a check wherever constraints fall due.
class StepList {
public:
  StepList(std::vector<Step>& steps, const Block& block, std::set<Symbol>& bound)
      : steps_(steps), constraints_(block.constraints, bound) {
    check_due();
  }

  void append(Step step) {
    const std::vector<Symbol> binds = step.binds;
    steps_.push_back(std::move(step));
    for (const Symbol symbol : binds) constraints_.bind(symbol);
    check_due();
  }

  std::vector<Step>& steps() { return steps_; }

private:
  void check_due() {
    Step check{Step::Kind::check};
    check.constraints = constraints_.take_due();
    if (!check.constraints.empty()) steps_.push_back(std::move(check));
  }

  std::vector<Step>& steps_;
  ConstraintQueue constraints_;
};

class PlanBuilder {
public:
  explicit PlanBuilder(const FusedGraph& fused)
      : fused_(fused), graph_(fused.graph), buffers_(graph_.nodes.size(), no_buffer) {}

  BuiltPlan run() {
    for (const OpRecord& op : graph_.ops) {
      plan().ops.push_back(
          {op.name, op.layer_path, op.counted ? PlanOp::Class::folded : PlanOp::Class::control});
    }
    plan().inputs = declare_sources(graph_.inputs);
    plan().parameters = declare_sources(graph_.parameters);
    if (graph_.generator != no_node) plan().generator = new_buffer(graph_.generator);
    lay_out(root_block, plan().steps);
    for (const NamedNode& output : graph_.outputs) {
      plan().outputs.push_back({output.name, view_of(output.node)});
    }
    for (const NamedNode& update : graph_.updates) {
      plan().updates.push_back({update.name, view_of(update.node)});
    }

    plan().subgraph_count = fused_.subgraph_count;
    add_up_unfused_bytes();
    for (const Refusal& refusal : fused_.notes.refusals) {
      const int32_t producer = graph_.nodes[refusal.producer].source;
      const int32_t consumer = graph_.nodes[refusal.consumer].source;
      if (producer >= 0 && consumer >= 0) {
        built_.refused_merges.push_back({producer, consumer, refusal.reason});
      }
    }
    return std::move(built_);
  }

private:
  Plan& plan() { return built_.plan; }

  BufferId new_buffer(NodeId id) {
    plan().buffers.push_back({graph_.nodes[id].dtype, graph_.nodes[id].shape});
    return buffers_[id] = static_cast<BufferId>(plan().buffers.size() - 1);
  }

  View view_of(NodeId id) {
    const NodeId storage = storage_of(graph_, id);
    const Node& node = graph_.nodes[storage];
    if (buffers_[storage] == no_buffer && node.prim == Prim::literal) {
      plan().constants.push_back({new_buffer(storage), graph_.literals[node.bits]});
    }
    ensure(buffers_[storage] != no_buffer, "a value is computed before it is read");
    return {buffers_[storage], graph_.nodes[id].shape};
  }

  std::vector<View> views_of(const std::vector<NodeId>& ids) {
    std::vector<View> views;
    for (const NodeId id : ids) views.push_back(view_of(id));
    return views;
  }

  std::vector<NamedView> declare_sources(const std::vector<NamedNode>& sources) {
    std::vector<NamedView> views;
    for (const NamedNode& source : sources) {
      views.push_back({source.name, {new_buffer(source.node), graph_.nodes[source.node].shape}});
      std::vector<Symbol> symbols;
      collect_symbols(graph_.nodes[source.node], symbols);
      bound_.insert(symbols.begin(), symbols.end());
    }
    return views;
  }

  /// The symbols that take their values from the shapes of these results or loop values.
  std::vector<Symbol> fresh_symbols(const std::vector<NodeId>& ids) const {
    std::vector<Symbol> fresh;
    for (const NodeId id : ids) {
      for (const Dim& dim : graph_.nodes[id].shape) {
        const auto found =
            dim.as_symbol() ? graph_.binders.find(*dim.as_symbol()) : graph_.binders.end();
        if (found != graph_.binders.end() && found->second == std::vector{id}) {
          fresh.push_back(found->first);
        }
      }
    }
    return fresh;
  }

  /// A class that says more about an op replaces one that says less.
  void classify(int32_t source, PlanOp::Class op_class, const std::string& reason = {},
                const std::string& detail = {}) {
    if (source < 0 || static_cast<size_t>(source) >= plan().ops.size()) return;
    PlanOp& op = plan().ops[source];
    if (op.op_class != PlanOp::Class::folded && op.op_class >= op_class) return;
    op.op_class = op_class;
    op.reason = reason;
    op.detail = detail;
  }

  /// The ops that the nodes compute. Constants and views are part of no kernel's work.
  std::vector<int32_t> ops_of(const Unit& unit) const {
    const std::set<NodeId> stored(unit.outputs.begin(), unit.outputs.end());
    std::set<int32_t> seen;
    std::vector<int32_t> ops;
    for (const NodeId id : unit.members) {
      const Node& node = graph_.nodes[id];
      if (const auto found = fused_.notes.absorbed_ops.find(id);
          found != fused_.notes.absorbed_ops.end()) {
        for (const int32_t op : found->second) {
          if (seen.insert(op).second) ops.push_back(op);
        }
      }
      const bool is_free = node.prim == Prim::reshape || node.prim == Prim::broadcast ||
                           node.prim == Prim::constant || node.prim == Prim::size;
      if (node.source >= 0 && (!is_free || stored.contains(id)) &&
          seen.insert(node.source).second) {
        ops.push_back(node.source);
      }
    }
    return ops;
  }

  void lay_out(BlockId block, std::vector<Step>& steps) {
    StepList list(steps, graph_.blocks[block], bound_);
    for (const Unit& unit : fused_.units[block]) {
      if (unit.kind != Unit::Kind::step) {
        list.append(unit.kind == Unit::Kind::kernel ? kernel_step(unit) : evaluate_step(unit));
      } else if (const NodeId id = unit.members[0];
                 graph_.nodes[id].prim == Prim::call && !graph_.call_of(id).blocks.empty()) {
        inline_call(id, list);
      } else {
        list.append(whole_step(unit));
      }
    }
  }

  /// The unit's function, and a step with its operands in that function's order.
  std::pair<Function, Step> extract(const Unit& unit) {
    Step step{Step::Kind::evaluate};
    std::vector<NodeId> captured;
    Function function = extract_function(graph_.nodes, unit.members, unit.outputs, captured);
    step.inputs = views_of(captured);
    for (const NodeId output : unit.outputs) step.outputs.push_back(new_buffer(output));
    for (const NodeId id : add_faults(function)) {
      const Node& check = function.nodes[id];
      step.faults.push_back({static_cast<int32_t>(step.outputs.size()), check.source,
                             extent_in_graph(check, function, captured, graph_.nodes)});
      step.outputs.push_back(static_cast<BufferId>(plan().buffers.size()));
      plan().buffers.push_back({DType::i32, {1}});
    }
    for (Node& node : function.nodes) node.source = -1;
    step.ops = ops_of(unit);
    return {std::move(function), std::move(step)};
  }

  Step evaluate_step(const Unit& unit) {
    auto [function, step] = extract(unit);
    step.text = to_text(function);
    return std::move(step);
  }

  Step kernel_step(const Unit& unit) {
    auto [function, whole] = extract(unit);
    KeyUse use = make_key(function);
    Step step{Step::Kind::kernel};
    for (size_t i = 0; i < use.inputs.size(); ++i) {
      Shape shape = use.key.function.nodes[use.key.function.inputs[i]].shape;
      for (Dim& dim : shape) {
        dim = substitute(dim, [&](Symbol symbol) { return use.symbols[symbol.id]; });
      }
      step.inputs.push_back({whole.inputs[use.inputs[i]].buffer, std::move(shape)});
    }
    for (const int position : use.outputs) step.outputs.push_back(whole.outputs[position]);
    for (IndexFault fault : whole.faults) {
      fault.output =
          static_cast<int32_t>(std::ranges::find(use.outputs, fault.output) - use.outputs.begin());
      step.faults.push_back(std::move(fault));
    }
    step.bytes = moved_bytes(function);
    step.symbols = std::move(use.symbols);
    step.subgraph = unit.subgraph;
    step.is_setup = unit.is_setup;
    step.split_bytes = split_bytes(unit.members, graph_.nodes);
    step.ops = std::move(whole.ops);
    for (const int32_t op : step.ops) classify(op, PlanOp::Class::fused);

    const auto [entry, is_new] =
        group_by_text_.try_emplace(use.key.text, static_cast<int32_t>(plan().groups.size()));
    if (is_new) plan().groups.push_back({to_group_key(use.key)});
    step.group = entry->second;
    ++plan().groups[step.group].uses;

    OriginalGroup original{without_attention(function), {}, std::move(whole.outputs)};
    for (const View& input : whole.inputs) original.inputs.push_back(input.buffer);
    for (const NodeId id : unit.members) {
      const Node& node = graph_.nodes[id];
      if (node.prim == Prim::product && node.source >= 0)
        original.product_ops.push_back(node.source);
    }
    built_.originals.push_back(std::move(original));
    return step;
  }

  void classify_call(NodeId id) {
    const Call& call = graph_.call_of(id);
    classify(graph_.nodes[id].source,
             call.reason == "library" ? PlanOp::Class::library : PlanOp::Class::unfused,
             call.reason, call.detail);
  }

  /// An op that was left out runs as the steps of its block, and its results are their buffers.
  void inline_call(NodeId id, StepList& list) {
    classify_call(id);
    const BlockId block = graph_.call_of(id).blocks[0];
    const size_t first = list.steps().size();
    lay_out(block, list.steps());

    // Some ops only rename their operand. They still get a step, which shows where they were.
    Step results{Step::Kind::evaluate};
    const std::vector<NodeId> ids = results_of(graph_, id);
    results.binds = fresh_symbols(ids);
    const bool needs_step = !results.binds.empty() || fused_.units[block].empty();
    std::vector<NodeId> yields = graph_.blocks[block].yields;
    if (needs_step) {
      std::vector<NodeId> captured;
      results.text = to_text(extract_function(graph_.nodes, {}, yields, captured));
      results.inputs = views_of(captured);
      for (const NodeId result : ids) results.outputs.push_back(new_buffer(result));
      list.append(std::move(results));
    } else {
      for (size_t i = 0; i < ids.size(); ++i) buffers_[ids[i]] = view_of(yields[i]).buffer;
    }
    for (size_t i = first; i < list.steps().size(); ++i) {
      Step& step = list.steps()[i];
      if (step.kind != Step::Kind::evaluate) continue;
      step.name = graph_.call_of(id).name;
      if (graph_.nodes[id].source >= 0) step.ops = {graph_.nodes[id].source};
    }
  }

  StepBlock step_block(BlockId id) {
    const Block& block = graph_.blocks[id];
    StepBlock laid_out;
    for (const NodeId argument : block.arguments)
      laid_out.arguments.push_back(new_buffer(argument));
    laid_out.binds = fresh_symbols(block.arguments);
    bound_.insert(laid_out.binds.begin(), laid_out.binds.end());
    lay_out(id, laid_out.steps);
    laid_out.yields = views_of(block.yields);
    return laid_out;
  }

  Step whole_step(const Unit& unit) {
    const NodeId id = unit.members[0];
    const Node& node = graph_.nodes[id];
    Step step;
    step.inputs = views_of(node.operands);
    if (node.prim == Prim::read) {
      step.kind = Step::Kind::read;
      for (const Dim& element : node.dims) step.binds.push_back(*element.as_symbol());
      return step;
    }
    step.ops = ops_of(unit);
    if (node.prim == Prim::gemm) {
      step.kind = Step::Kind::gemm;
      step.gemm = gemm_of(node);
      step.outputs = {new_buffer(id)};
      classify(node.source, PlanOp::Class::library, "library");
      return step;
    }

    const Call& call = graph_.call_of(id);
    step.kind = node.prim == Prim::call     ? Step::Kind::call
                : node.prim == Prim::branch ? Step::Kind::branch
                                            : Step::Kind::loop;
    if (node.prim == Prim::call) {
      step.name = call.name;
      step.is_supported = call.reason != "unsupported";
      step.attributes = call.attributes;
      classify_call(id);
    }
    for (const BlockId block : call.blocks) step.blocks.push_back(step_block(block));
    const std::vector<NodeId> results = results_of(graph_, id);
    for (const NodeId result : results) step.outputs.push_back(new_buffer(result));
    step.binds = fresh_symbols(results);
    return step;
  }

  void add_up_unfused_bytes() {
    std::vector<Dim> bytes;
    for (size_t i = 0; i < graph_.ops.size(); ++i) {
      if (plan().ops[i].op_class == PlanOp::Class::fused) bytes.push_back(graph_.ops[i].bytes);
    }
    plan().unfused_bytes = add_up_bytes(plan(), bytes);
  }

  const FusedGraph& fused_;
  const Graph& graph_;
  BuiltPlan built_;
  std::vector<BufferId> buffers_;  ///< By node.
  std::set<Symbol> bound_;
  std::unordered_map<std::string, int32_t> group_by_text_;
};

}  // namespace

BuiltPlan build_plan(Graph graph, const FusionOptions& options) {
  const FusedGraph fused = fuse(std::move(graph), options);
  return PlanBuilder(fused).run();
}

Plan build_reference_plan(Graph graph) {
  const FusedGraph unfused = leave_unfused(std::move(graph));
  return PlanBuilder(unfused).run().plan;
}

}  // namespace graphc

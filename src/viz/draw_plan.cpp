#include "viz/draw_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "plan/statistics.h"
#include "support/text.h"
#include "viz/draw_group.h"
#include "viz/long_edges.h"
#include "viz/repeats.h"

namespace graphc {
namespace {

using NodeRole = Drawing::Node::Role;
using ClusterRole = Drawing::Cluster::Role;

/// Equal for steps that are drawn alike and give results of the same shapes.
uint64_t signature_of(const Plan& plan, const Step& step) {
  if (!step.blocks.empty()) return reinterpret_cast<uintptr_t>(&step);  // Never folded.
  uint64_t signature = hash_combine(static_cast<uint64_t>(step.kind), step.group + 1);
  if (step.kind != Step::Kind::kernel) {
    signature = hash_combine(signature, digest_of(describe_ops(op_names(plan, step))).low);
  }
  signature = hash_combine(hash_combine(signature, step.inputs.size()), step.outputs.size());
  for (const BufferId output : step.outputs) {
    if (output == no_buffer) continue;
    for (const Dim& dim : plan.buffers[output].shape) {
      signature = hash_combine(signature, dim.is_constant() ? dim.hash() : 0);
    }
  }
  return signature;
}

/// A library step, or an op that was left out, with the reason.
Drawing::Node whole_op(const Plan& plan, const Step& step, const Caption& caption, int cluster) {
  const auto cause = std::find_if(step.ops.begin(), step.ops.end(),
                                  [&](int32_t op) { return !plan.ops[op].reason.empty(); });
  const PlanOp op = cause != step.ops.end()
                        ? plan.ops[*cause]
                        : PlanOp{.name = step.name.empty() ? "matmul" : step.name,
                                 .op_class = PlanOp::Class::library,
                                 .reason = "library"};
  const bool library = op.op_class == PlanOp::Class::library;
  Drawing::Node node{library ? NodeRole::library : NodeRole::unfused, cluster};
  node.label = caption.heading;
  node.label.push_back(fmt::format("{} ({})", op.name, op.reason));
  node.tooltip = {node.label.back(), op.detail, op.layer_path};
  std::erase(node.tooltip, "");
  return node;
}

class PlanPainter {
public:
  PlanPainter(const Plan& plan, const DrawingOptions& options)
      : plan_(plan),
        options_(options),
        captions_(caption_steps(plan)),
        writers_(plan.buffers.size(), -1) {}

  Drawing draw() && {
    for (const NamedView& input : plan_.inputs) {
      writers_[input.view.buffer] = drawing_.add(Drawing::Node{.label = {input.name}});
    }
    if (options_.detail) name_stored_values();
    draw_steps(plan_.steps, Drawing::no_cluster);
    for (const NamedView& output : plan_.outputs) {
      connect(output.view, drawing_.add(Drawing::Node{.label = {output.name}}));
    }
    return std::move(drawing_);
  }

private:
  void name_stored_values() {
    for (const NamedView& named : plan_.parameters) stored_names_[named.view.buffer] = named.name;
    for (const PlanConstant& constant : plan_.constants)
      stored_names_[constant.buffer] = "constant";
    if (plan_.generator != no_buffer) stored_names_[plan_.generator] = "random state";
  }

  void draw_steps(const std::vector<Step>& all_steps, int cluster) {
    std::vector<const Step*> steps;
    std::vector<uint64_t> signatures;
    for (const Step& step : all_steps) {
      if (step.kind == Step::Kind::check) continue;
      steps.push_back(&step);
      if (options_.fold) signatures.push_back(signature_of(plan_, step));
    }
    size_t next = 0;
    for (const Repeat& repeat : find_repeats(signatures)) {
      for (; next < repeat.start; ++next) draw_step(*steps[next], cluster);
      draw_folded(steps, repeat, cluster);
      next = repeat.end();
    }
    for (; next < steps.size(); ++next) draw_step(*steps[next], cluster);
  }

  /// Draws the first layer. The others reuse its nodes, and add only the edges that are new.
  void draw_folded(const std::vector<const Step*>& steps, const Repeat& repeat, int parent) {
    const int cluster = drawing_.add(
        Drawing::Cluster{ClusterRole::repeat, parent, {fmt::format("{} times", repeat.count)}});
    std::vector<Ports> layer;
    for (size_t at = repeat.start; at < repeat.start + repeat.length; ++at) {
      layer.push_back(draw_step(*steps[at], cluster));
    }
    auto stored_names = std::exchange(stored_names_, {});
    for (size_t at = repeat.start + repeat.length; at < repeat.end(); ++at) {
      wire(*steps[at], layer[(at - repeat.start) % repeat.length]);
    }
    stored_names_ = std::move(stored_names);
  }

  Ports draw_step(const Step& step, int cluster) {
    const size_t first_node = drawing_.nodes.size();
    Ports ports = add_nodes(step, captions_.at(&step), cluster);
    for (size_t node = first_node; node < drawing_.nodes.size(); ++node) {
      drawing_.nodes[node].is_backward = captions_.at(&step).is_backward;
    }
    wire(step, ports);
    connect_host_values(step, ports);
    if (!step.blocks.empty()) draw_blocks(step, ports.readers[0][0], cluster);
    return ports;
  }

  Ports add_nodes(const Step& step, const Caption& caption, int cluster) {
    const auto single = [&](Drawing::Node node) {
      const int id = drawing_.add(std::move(node));
      return Ports{std::vector(step.inputs.size(), std::vector{id}),
                   std::vector(step.outputs.size(), id)};
    };
    switch (step.kind) {
      case Step::Kind::kernel: {
        const int subgraph = subgraph_cluster(step, cluster);
        return options_.detail ? draw_open_group(drawing_, plan_, step, caption, subgraph)
                               : single(closed_group(plan_, step, caption, subgraph));
      }
      case Step::Kind::branch: return single({NodeRole::control, cluster, {"if"}});
      case Step::Kind::loop: return single({NodeRole::control, cluster, {"while"}});
      case Step::Kind::read: return single({NodeRole::control, cluster, {"read to the host"}});
      default: return single(whole_op(plan_, step, caption, cluster));
    }
  }

  /// The blocks lie between the step's node and one that closes it and gives its results.
  void draw_blocks(const Step& step, int opening, int parent) {
    const bool loop = step.kind == Step::Kind::loop;
    std::vector<std::string> empty_blocks;
    for (const StepBlock& block : step.blocks) {
      const char* name = loop ? "body" : &block == step.blocks.data() ? "then" : "else";
      for (const BufferId argument : block.arguments) writers_[argument] = opening;
      const auto first_node = static_cast<int>(drawing_.nodes.size());
      draw_steps(block.steps, drawing_.add(Drawing::Cluster{ClusterRole::block, parent, {name}}));
      if (first_node < std::ssize(drawing_.nodes)) {
        add_edge(opening, first_node, name);
      } else {
        empty_blocks.emplace_back(name);
      }
    }
    const int closing =
        drawing_.add(Drawing::Node{NodeRole::control, parent, {loop ? "end while" : "end if"}});
    if (!empty_blocks.empty()) add_edge(opening, closing, join(empty_blocks, " or "));
    for (const StepBlock& block : step.blocks) {
      for (const View& yield : block.yields) connect(yield, closing);
    }
    if (loop) add_edge(closing, opening, "again");
    for (const BufferId output : step.outputs) writers_[output] = closing;
  }

  int subgraph_cluster(const Step& step, int parent) {
    const auto [entry, added] = subgraph_clusters_.try_emplace({parent, step.subgraph});
    if (added) {
      entry->second = drawing_.add(Drawing::Cluster{
          ClusterRole::subgraph, parent, {fmt::format("subgraph {}", step.subgraph)}});
    }
    return entry->second;
  }

  void wire(const Step& step, const Ports& ports) {
    for (size_t position = 0; position < step.inputs.size(); ++position) {
      for (const int reader : ports.readers[position]) connect(step.inputs[position], reader);
    }
    for (size_t position = 0; position < step.outputs.size(); ++position) {
      const BufferId output = step.outputs[position];
      if (output != no_buffer) writers_[output] = ports.writers[position];
    }
  }

  /// A value that is read to the host comes back as an argument of the kernels that use it.
  void connect_host_values(const Step& step, const Ports& ports) {
    if (step.kind == Step::Kind::read) {
      for (const Symbol symbol : step.binds) host_reads_[symbol] = ports.readers[0][0];
    }
    std::vector<Symbol> used;
    for (const Dim& dim : step.symbols) collect_symbols(dim, used);
    for (const Symbol symbol : used) {
      const auto read = host_reads_.find(symbol);
      if (read == host_reads_.end() || ports.writers.empty() || ports.writers[0] < 0) continue;
      add_edge(read->second, ports.writers[0], symbol.name());
    }
  }

  void connect(const View& view, int reader) {
    if (view.buffer == no_buffer) return;
    // Each use of a stored value gets a node of its own, which spares the picture long edges.
    if (const auto name = stored_names_.find(view.buffer); name != stored_names_.end()) {
      const int stored = drawing_.add(
          Drawing::Node{NodeRole::parameter, drawing_.nodes[reader].cluster, {name->second}});
      drawing_.edges.push_back({stored, reader, describe_type(plan_, view)});
    } else if (writers_[view.buffer] >= 0) {
      add_edge(writers_[view.buffer], reader, describe_type(plan_, view));
    }
  }

  /// Nodes are added in the order of the steps, so an edge to an earlier one feeds back.
  void add_edge(int from, int to, std::string label) {
    // One edge back from a node says enough, and more would bury the layer under them.
    const bool feeds_back = from >= to;
    if (!connected_.insert({from, feeds_back ? from : to}).second) return;
    using Role = Drawing::Edge::Role;
    const Role role = !drawing_.nodes[to].is_backward    ? Role::data
                      : drawing_.nodes[from].is_backward ? Role::gradient
                                                         : Role::saved;
    drawing_.edges.push_back({from, to, feeds_back ? "again" : std::move(label), feeds_back, role});
  }

  const Plan& plan_;
  DrawingOptions options_;
  Captions captions_;
  Drawing drawing_;
  std::vector<int> writers_;  ///< For each buffer, the node that gives it; -1 if it is hidden.
  std::map<BufferId, std::string> stored_names_;
  std::map<std::pair<int, int32_t>, int> subgraph_clusters_;
  std::map<Symbol, int> host_reads_;
  std::set<std::pair<int, int>> connected_;
};

}  // namespace

Drawing draw_plan(const Plan& plan, const DrawingOptions& options) {
  constexpr int levels_of_a_layer = 12;
  constexpr int levels_of_an_open_group = 5;
  Drawing drawing = PlanPainter(plan, options).draw();
  tag_long_edges(drawing, levels_of_a_layer * (options.detail ? levels_of_an_open_group : 1));
  return drawing;
}

}  // namespace graphc

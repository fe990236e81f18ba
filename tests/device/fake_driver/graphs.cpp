#include <algorithm>
#include <utility>

#include "machine.h"

using namespace fake;

namespace {

struct KernelParameters {
  void* function;
  unsigned sizes[7];
  void** arguments;
  void** extra;
};

Node kernel_node(Context& context, const KernelParameters& kernel) {
  return {
      .work = {context.kernel_work(kernel.function, kernel.sizes, kernel.arguments, kernel.extra)},
      .is_kernel = true};
}

void visit(const std::vector<Node>& nodes, size_t node, std::vector<bool>& is_seen,
           std::vector<size_t>& order) {
  if (is_seen[node]) return;
  is_seen[node] = true;
  for (const size_t before : nodes[node].dependencies) visit(nodes, before, is_seen, order);
  order.push_back(node);
}

/// Later nodes go first wherever the edges allow it, so that a missing edge shows.
std::vector<size_t> order_of(const std::vector<Node>& nodes) {
  std::vector<bool> is_seen(nodes.size());
  std::vector<size_t> order;
  for (size_t node = nodes.size(); node-- > 0;) visit(nodes, node, is_seen, order);
  return order;
}

std::vector<Work> flattened(const std::vector<Node>& nodes, const std::vector<size_t>& order) {
  std::vector<Work> all;
  for (const size_t node : order) {
    all.insert(all.end(), nodes[node].work.begin(), nodes[node].work.end());
  }
  return all;
}

Node child_node(Context& context, void* child) {
  const std::vector<Node>& nodes = context.graphs.at(child)->nodes;
  return {flattened(nodes, order_of(nodes))};
}

void* add_node(Context& context, void* handle, Node node, void* const* dependencies, size_t count) {
  Graph& graph = *context.graphs.at(handle);
  for (size_t i = 0; i < count; ++i) {
    require(graph.positions.contains(dependencies[i]), invalid_value);
    node.dependencies.push_back(graph.positions[dependencies[i]]);
  }
  void* name = reinterpret_cast<void*>(++context.nodes_made);  // NOLINT(performance-no-int-to-ptr)
  graph.positions[name] = graph.nodes.size();
  graph.nodes.push_back(std::move(node));
  return name;
}

/// The node must still be in the graph that was instantiated, and keep its kind and its shape.
void replace_node(Context& context, void* handle, void* name, Node replacement) {
  GraphExec& exec = *context.execs.at(handle);
  const std::shared_ptr<Graph> source = exec.source.lock();
  require(source && source->positions.contains(name), invalid_value);
  Node& node = exec.nodes.at(source->positions[name]);
  require(node.is_kernel == replacement.is_kernel && node.work.size() == replacement.work.size(),
          invalid_value);
  node.work = std::move(replacement.work);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Result cuGraphCreate(void** graph, unsigned flags) {
  return in_context(__func__, [&](Context& context) {
    require(flags == 0, invalid_value);
    *graph = context.graphs.add(std::make_shared<Graph>());
  });
}

Result cuGraphDestroy(void* graph) {
  return in_context(__func__, [&](Context& context) { context.graphs.remove(graph); });
}

Result cuGraphAddKernelNode_v2(void** node, void* graph, void* const* dependencies, size_t count,
                               const KernelParameters* kernel) {
  return in_context(__func__, [&](Context& context) {
    *node = add_node(context, graph, kernel_node(context, *kernel), dependencies, count);
  });
}

Result cuGraphAddChildGraphNode(void** node, void* graph, void* const* dependencies, size_t count,
                                void* child) {
  return in_context(__func__, [&](Context& context) {
    *node = add_node(context, graph, child_node(context, child), dependencies, count);
  });
}

Result cuGraphInstantiateWithFlags(void** exec, void* handle, unsigned long long flags) {
  return in_context(__func__, [&](Context& context) {
    require(flags == 0, invalid_value);
    const std::shared_ptr<Graph>& graph = context.graphs.at(handle);
    *exec = context.execs.add(
        std::make_shared<GraphExec>(GraphExec{graph, graph->nodes, order_of(graph->nodes)}));
  });
}

Result cuGraphExecKernelNodeSetParams_v2(void* exec, void* node, const KernelParameters* kernel) {
  return in_context(__func__, [&](Context& context) {
    replace_node(context, exec, node, kernel_node(context, *kernel));
  });
}

Result cuGraphExecChildGraphNodeSetParams(void* exec, void* node, void* child) {
  return in_context(__func__, [&](Context& context) {
    replace_node(context, exec, node, child_node(context, child));
  });
}

/// Later changes to the graph, and its destruction, leave this launch alone.
Result cuGraphLaunch(void* handle, void* stream) {
  return in_context(__func__, [&](Context& context) {
    std::optional<Stream::Capture>& capture = context.stream_of(stream)->capture;
    if (capture) capture->is_invalid = true;
    require(!capture, capture_unsupported);
    const GraphExec& exec = *context.execs.at(handle);
    context.enqueue(stream, [all = flattened(exec.nodes, exec.order)] {
      for (const Work& work : all) work();
    });
  });
}

Result cuGraphExecDestroy(void* exec) {
  return in_context(__func__, [&](Context& context) { context.execs.remove(exec); });
}

}  // extern "C"
#pragma GCC visibility pop

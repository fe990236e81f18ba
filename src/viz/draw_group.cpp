#include "viz/draw_group.h"

#include <algorithm>
#include <optional>

#include "graph/function.h"
#include "plan/statistics.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

Drawing::Lines group_label(const Plan& plan, const Step& launch, const Caption& caption) {
  const PlanGroup& group = plan.groups[launch.group];
  Drawing::Lines label = caption.heading;
  label.insert(label.end(), caption.ops.begin(), caption.ops.end());
  label.insert(label.end(), caption.updates.begin(), caption.updates.end());
  label.push_back(fmt::format("key {:.8}, {}", group.key.digest.hex(), counted(group.uses, "use")));
  return label;
}

Drawing::Lines group_tooltip(const Plan& plan, const Step& launch) {
  const GroupKey& key = plan.groups[launch.group].key;
  return split(join({describe_ops(op_names(plan, launch)), key.digest.hex(), key.text}, "\n"),
               "\n");
}

std::string type_of(const Node& node, const std::vector<Symbol>& symbols,
                    const std::vector<Dim>& values) {
  const auto value_of = [&](Symbol symbol) -> std::optional<Dim> {
    const auto found = std::find(symbols.begin(), symbols.end(), symbol);
    if (found == symbols.end()) return std::nullopt;
    return values[found - symbols.begin()];
  };
  Shape shape;
  for (const Dim& dim : node.shape) shape.push_back(substitute(dim, value_of));
  return std::string(dtype_name(node.dtype)) + to_string(shape);
}

std::string constant_text(const Node& node) {
  return is_float(node.dtype) ? fmt::format("{:.6g}", node.real()) : std::to_string(node.bits);
}

/// Constants are written into their users, as in "mul(_, 0.5)".
std::string primitive_label(const Function& function, const Node& node) {
  if (node.prim == Prim::constant) return constant_text(node);
  std::vector<std::string> operands;
  for (const NodeId id : node.operands) {
    const Node& operand = function.nodes[id];
    operands.push_back(operand.prim == Prim::constant ? constant_text(operand) : "_");
  }
  std::string label(prim_name(node.prim));
  if (std::any_of(operands.begin(), operands.end(), [](const auto& text) { return text != "_"; })) {
    label += "(" + join(operands, ", ") + ")";
  }
  const bool names_axes = family_of(node.prim) == Family::reduction ||
                          family_of(node.prim) == Family::scan || node.prim == Prim::transpose ||
                          node.prim == Prim::concat;
  return names_axes ? label + " " + format_dims(node.ints) : label;
}

Ports draw_primitives(Drawing& drawing, const Plan& plan, const Step& launch,
                      const Caption& caption, int parent, const std::vector<Symbol>& replaced) {
  const GroupKey& key = plan.groups[launch.group].key;
  const Function function = parse_function(key.text);
  const int cluster = drawing.add(Drawing::Cluster{Drawing::Cluster::Role::group, parent,
                                                   group_label(plan, launch, caption),
                                                   group_tooltip(plan, launch), launch.group});
  std::vector<int> drawn(function.nodes.size(), -1);
  std::vector<std::vector<int>> readers(function.nodes.size());
  for (NodeId id = 0; id < std::ssize(function.nodes); ++id) {
    const Node& node = function.nodes[id];
    const bool returned = std::count(function.outputs.begin(), function.outputs.end(), id) > 0;
    if (node.prim == Prim::input || (node.prim == Prim::constant && !returned)) continue;
    drawn[id] = drawing.add(
        Drawing::Node{Drawing::Node::Role::primitive, cluster, {primitive_label(function, node)}});
    for (const NodeId operand : node.operands) {
      if (!readers[operand].empty() && readers[operand].back() == drawn[id]) continue;
      readers[operand].push_back(drawn[id]);
      if (drawn[operand] < 0) continue;
      drawing.edges.push_back(
          {drawn[operand], drawn[id], type_of(function.nodes[operand], replaced, launch.symbols)});
    }
  }
  Ports ports;
  for (const NodeId input : function.inputs) ports.readers.push_back(readers[input]);
  for (const NodeId output : function.outputs) ports.writers.push_back(drawn[output]);
  return ports;
}

const Step& launch_with_digest(const Plan& plan, const std::string& digest) {
  std::vector<const Step*> launches = first_launches(plan);
  std::erase_if(launches, [&](const Step* launch) {
    return !plan.groups[launch->group].key.digest.hex().starts_with(digest);
  });
  if (launches.size() != 1) {
    throw InputError("{} a key that starts with '{}'; `graphc keys MODEL` lists them",
                     launches.empty() ? "no group has" : "several groups have", printable(digest));
  }
  return *launches[0];
}

}  // namespace

Drawing::Node closed_group(const Plan& plan, const Step& launch, const Caption& caption,
                           int parent) {
  return {Drawing::Node::Role::group, parent, group_label(plan, launch, caption),
          group_tooltip(plan, launch), launch.group};
}

Ports draw_open_group(Drawing& drawing, const Plan& plan, const Step& launch,
                      const Caption& caption, int parent) {
  return draw_primitives(drawing, plan, launch, caption, parent,
                         plan.groups[launch.group].key.symbols);
}

Drawing draw_key(const Plan& plan, const std::string& digest) {
  const Step& launch = launch_with_digest(plan, digest);
  const Function function = parse_function(plan.groups[launch.group].key.text);
  Drawing drawing;
  const Ports ports = draw_primitives(drawing, plan, launch, caption_steps(plan).at(&launch),
                                      Drawing::no_cluster, {});
  const auto add_boundary = [&](const char* role, size_t position) {
    return drawing.add(Drawing::Node{.label = {fmt::format("{} {}", role, position)}});
  };
  for (size_t position = 0; position < function.inputs.size(); ++position) {
    const int input = add_boundary("input", position);
    const std::string type = type_of(function.nodes[function.inputs[position]], {}, {});
    for (const int reader : ports.readers[position]) drawing.edges.push_back({input, reader, type});
  }
  for (size_t position = 0; position < function.outputs.size(); ++position) {
    const int output = add_boundary("output", position);
    const std::string type = type_of(function.nodes[function.outputs[position]], {}, {});
    const int writer = ports.writers[position];
    if (writer >= 0) drawing.edges.push_back({writer, output, type});
  }
  return drawing;
}

}  // namespace graphc

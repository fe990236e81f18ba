// The text form of functions and graphs.

#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "graph/function.h"
#include "graph/graph.h"
#include "graph/product.h"
#include "graph/verifier.h"
#include "shape/dim_parser.h"
#include "support/error.h"

namespace graphc {
namespace {

/// The shortest text that reads back as the same bits.
std::string constant_text(const Node& node) {
  if (!is_float(node.dtype)) return std::to_string(node.bits);
  if (std::isnan(node.real())) return "nan";
  if (node.dtype == DType::f64) return fmt::format("{}", node.real());
  return fmt::format("{}", static_cast<float>(node.real()));
}

std::string references(const std::vector<NodeId>& ids) {
  std::string text;
  for (const NodeId id : ids) text += fmt::format(" %{}", id);
  return text;
}

const char* ints_label(Prim prim) {
  if (prim == Prim::slice || prim == Prim::insert) return "steps";
  if (prim == Prim::product) return "roles";
  return prim == Prim::window ? "axis_stride_dilation" : "axes";
}

const char* dims_label(Prim prim) {
  if (prim == Prim::product) return "split";
  return prim == Prim::slice || prim == Prim::insert ? "starts" : "value";
}

std::string node_text(NodeId id, const Node& node) {
  std::string text = fmt::format("%{} = {}{}", id, prim_name(node.prim), references(node.operands));
  if (node.prim == Prim::constant) text += " " + constant_text(node);
  if (node.prim == Prim::result || node.prim == Prim::literal) {
    text += fmt::format(" #{}", node.bits);
  }
  if (!node.dims.empty()) {
    text += fmt::format(" {}={}", dims_label(node.prim), to_string(node.dims));
  }
  if (!node.ints.empty()) {
    text += fmt::format(" {}={}", ints_label(node.prim), format_dims(node.ints));
  }
  for (const auto& [flag, name] : product_flag_names) {
    if (node.prim == Prim::product && has_flag(node, flag)) text += fmt::format(" {}", name);
  }
  if (is_serial_sum(node)) text += " serial";
  return text + fmt::format(" : {}{}", dtype_name(node.dtype), to_string(node.shape));
}

void append_block(std::string& text, const Graph& graph, BlockId id, const std::string& indent) {
  const Block& block = graph.blocks[id];
  for (const NodeId argument : block.arguments) {
    text += indent + node_text(argument, graph.nodes[argument]) + "\n";
  }
  for (const NodeId member : block.nodes) {
    const Node& node = graph.nodes[member];
    if (node.prim != Prim::call && node.prim != Prim::branch && node.prim != Prim::loop) {
      text += indent + node_text(member, node) + "\n";
      continue;
    }
    const Call& call = graph.call_of(member);
    text += fmt::format("{}%{} = {} {}{} {}\n", indent, member, prim_name(node.prim),
                        printable(call.name), references(node.operands), call.reason);
    for (const BlockId inner : call.blocks) append_block(text, graph, inner, indent + "  ");
  }
  for (const Constraint& constraint : block.constraints) {
    text += indent + "require " + to_string(constraint) + "\n";
  }
  if (id != root_block) text += indent + "yield" + references(block.yields) + "\n";
}

template <typename Number>
Number parse_number(std::string_view text) {
  Number number{};
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) {
    throw InputError("'{}' is not a constant of its dtype", printable(text));
  }
  return number;
}

int64_t parse_constant(std::string_view text, DType dtype) {
  if (!is_float(dtype)) return wrap_to(dtype, parse_number<int64_t>(text));
  const double value = dtype == DType::f64 ? parse_number<double>(text) : parse_number<float>(text);
  return std::bit_cast<int64_t>(round_to(dtype, value));
}

std::vector<NodeId> parse_references(DimParser& parser, const Function& function) {
  std::vector<NodeId> ids;
  while (parser.accept("%")) {
    const int64_t id = parser.integer();
    if (id < 0 || static_cast<size_t>(id) >= function.nodes.size()) {
      throw InputError("%{} is not defined", id);
    }
    ids.push_back(static_cast<NodeId>(id));
  }
  return ids;
}

Node parse_node(DimParser& parser, const Function& function) {
  parser.expect(fmt::format("%{}", function.nodes.size()));
  parser.expect("=");
  const std::optional<Prim> prim = prim_from_name(parser.word());
  if (!prim || (*prim != Prim::input && !is_fusible(*prim))) parser.fail("a primitive");

  Node node{*prim};
  node.operands = parse_references(parser, function);
  const std::string_view constant = *prim == Prim::constant ? parser.word("+-.") : "";
  if (parser.accept(fmt::format("{}=", dims_label(*prim)))) node.dims = parser.list();
  if (parser.accept(fmt::format("{}=", ints_label(*prim)))) {
    for (const Dim& number : parser.list()) {
      if (!number.is_constant()) parser.fail("plain numbers");
      node.ints.push_back(number.constant());
    }
  }
  for (const auto& [flag, name] : product_flag_names) {
    if (*prim == Prim::product && parser.accept(name)) node.bits |= static_cast<int64_t>(flag);
  }
  if (*prim == Prim::reduce_sum && parser.accept("serial")) node.bits = 1;
  parser.expect(":");
  const std::optional<DType> dtype = dtype_from_name(parser.word());
  if (!dtype || *dtype == DType::opaque) parser.fail("a dtype");
  node.dtype = *dtype;
  node.shape = parser.list();
  if (*prim == Prim::constant) node.bits = parse_constant(constant, node.dtype);

  if (const std::string fault = find_fault(node, function.nodes); !fault.empty()) {
    throw InputError("{}: {}", prim_name(*prim), fault);
  }
  return node;
}

void parse_line(std::string_view line, Function& function) {
  DimParser parser(line);
  if (line.find_first_not_of(" \t\r") == std::string_view::npos || parser.accept("#")) return;
  if (!function.outputs.empty()) parser.fail("nothing after the return");
  if (parser.accept("return")) {
    function.outputs = parse_references(parser, function);
    if (function.outputs.empty()) parser.fail("a value to return");
  } else {
    Node node = parse_node(parser, function);
    const auto id = static_cast<NodeId>(function.nodes.size());
    if (node.prim == Prim::input) function.inputs.push_back(id);
    function.nodes.push_back(std::move(node));
  }
  parser.expect_end();
}

}  // namespace

std::string to_text(const Function& function) {
  std::string text;
  for (size_t id = 0; id < function.nodes.size(); ++id) {
    text += node_text(static_cast<NodeId>(id), function.nodes[id]) + "\n";
  }
  return text + "return" + references(function.outputs) + "\n";
}

Function parse_function(std::string_view text) {
  Function function;
  for (int line = 1; !text.empty(); ++line) {
    const size_t end = std::min(text.find('\n'), text.size());
    try {
      parse_line(text.substr(0, end), function);
    } catch (const InputError& error) {
      throw InputError("line {}: {}", line, error.what());
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  if (function.outputs.empty()) throw InputError("the line 'return ...' is missing");
  return function;
}

std::string to_text(const Graph& graph) {
  std::string text;
  for (const auto* sources : {&graph.inputs, &graph.parameters}) {
    for (const NamedNode& source : *sources) {
      text +=
          node_text(source.node, graph.nodes[source.node]) + " " + printable(source.name) + "\n";
    }
  }
  append_block(text, graph, root_block, "");
  for (const NamedNode& output : graph.outputs) text += fmt::format("output %{}\n", output.node);
  for (const NamedNode& update : graph.updates) {
    text += fmt::format("update {} %{}\n", printable(update.name), update.node);
  }
  return text;
}

}  // namespace graphc

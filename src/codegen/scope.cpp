#include "codegen/scope.h"

#include <fmt/core.h>

#include "support/text.h"

namespace graphc {
namespace {

void print_line(std::string& out, std::string_view line, int depth) {
  if (!line.starts_with('#')) out.append(static_cast<size_t>(2) * depth, ' ');
  (out += line) += '\n';
}

void print_statements(std::string& out, const std::vector<Scope::Statement>& statements,
                      int depth) {
  for (const Scope::Statement& statement : statements) {
    const std::string opening = !statement.body ? "" : statement.text.empty() ? "{" : " {";
    for (const std::string& line : split(statement.text + opening, "\n"))
      print_line(out, line, depth);
    if (!statement.body) continue;
    statement.body->print(out, depth + 1);
    print_line(out, "}", depth);
  }
}

}  // namespace

const Code* Scope::find(NodeId node, const Dim& position) const {
  const std::pair key(node, position);
  bool sees_lane_loop = true;
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
    const auto found = scope->known.find(key);
    if (found != scope->known.end() &&
        (sees_lane_loop || found->second.level != Code::Level::lane)) {
      return &found->second;
    }
    sees_lane_loop = scope->is_in_lane_loop;
  }
  return nullptr;
}

void Scope::print(std::string& out, int depth) const {
  print_statements(out, before, depth);
  if (!in_lanes.empty()) {
    print_line(out, "#pragma unroll", depth);
    print_line(out, fmt::format("for (int l = 0; l < {}; ++l) {{", lanes), depth);
    print_statements(out, in_lanes, depth + 1);
    print_line(out, "}", depth);
  }
  print_statements(out, after, depth);
}

}  // namespace graphc

// Choices that depend on a size which is not known yet.

#include <algorithm>

#include "ops/lowering/lowerer.h"
#include "shape/guess.h"

namespace graphc {
namespace {

std::vector<Symbol> symbols_of(const Dim& a, const Dim& b) {
  std::vector<Symbol> symbols;
  collect_symbols(a, symbols);
  collect_symbols(b, symbols);
  return symbols;
}

bool are_bound(const Dim& a, const Dim& b, const Bindings& values) {
  return std::ranges::all_of(symbols_of(a, b), [&](Symbol symbol) { return values.has(symbol); });
}

/// `inputs`, and every symbol that is defined from those alone.
Bindings with_definitions(Bindings inputs, const Graph& graph) {
  for (const Block& block : graph.blocks) {
    for (const Constraint& constraint : block.constraints) {
      if (constraint.defined && are_bound(constraint.left, constraint.right, inputs)) {
        satisfy(constraint, inputs);
      }
    }
  }
  return inputs;
}

}  // namespace

bool Lowerer::guess_at_least(const Op& op, const Dim& a, const Dim& b, bool likely,
                             std::string_view subject) {
  if (provably_at_least(a, b)) return true;
  if (provably_at_least(b - 1, a)) return false;

  const Graph& graph = builder_.graph();
  const bool follows_data = std::ranges::any_of(
      symbols_of(a, b), [&](Symbol symbol) { return graph.binders.contains(symbol); });
  if (!follows_data && !options_.example_sizes.empty()) {
    const Bindings values = with_definitions(example_, graph);
    if (are_bound(a, b, values)) likely = values.evaluate(a) >= values.evaluate(b);
  }
  const OpRecord& record = graph.ops[op.source];
  const std::string place =
      record.name + (record.layer_path.empty() ? "" : " in ") + record.layer_path;
  builder_.add_constraint({Constraint::Kind::at_least, likely ? a : b - 1, likely ? b : a,
                           std::nullopt, origin_of_guess(place, subject, follows_data)});
  return likely;
}

}  // namespace graphc

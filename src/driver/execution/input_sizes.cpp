#include "driver/execution/input_sizes.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "runtime/binding.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

std::optional<int64_t> parse_extent(const std::string& text) {
  int64_t extent = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, extent);
  return error == std::errc() && stop == end && extent >= 0 ? std::optional(extent) : std::nullopt;
}

/// Carries sizes between the `--shape` flags' numbers, their names and the plan's symbols.
class ShapeSolver {
public:
  ShapeSolver(const Plan& plan, Bindings& symbols) : plan_(plan), symbols_(symbols) {}

  /// Returns whether it learnt anything.
  bool apply(const ShapeOverride& flag) {
    const NamedView& input = input_named(plan_, flag.input);
    if (flag.dims.size() != input.view.shape.size()) throw misfit(flag, input, "");
    bool learnt = false;
    for (size_t axis = 0; axis < flag.dims.size(); ++axis) {
      const std::string& text = flag.dims[axis];
      if (text == "-1" || text == "?") continue;
      const Dim& dim = input.view.shape[axis];
      const std::optional<int64_t> stated = value_of(text);
      const std::optional<int64_t> known = value_of(dim);
      if (stated && known && *stated != *known) {
        throw misfit(flag, input, fmt::format(": axis {} is {}, not {}", axis, *known, *stated));
      }
      if (stated && !known) symbols_.bind(*dim.as_symbol(), *stated);
      if (known && !stated) names_[text] = *known;
      learnt = learnt || stated.has_value() != known.has_value();
    }
    return learnt;
  }

  std::optional<int64_t> value_of(const Dim& dim) const {
    const std::optional<Symbol> symbol = dim.as_symbol();
    if (symbol && !symbols_.has(*symbol)) return std::nullopt;
    return symbols_.evaluate(dim);
  }

private:
  std::optional<int64_t> value_of(const std::string& text) const {
    const auto named = names_.find(text);
    return named != names_.end() ? named->second : parse_extent(text);
  }

  static InputError misfit(const ShapeOverride& flag, const NamedView& input,
                           const std::string& detail) {
    return InputError("--shape gives input '{}' the shape [{}], but the program takes {}{}",
                      printable(input.name), printable(join(flag.dims, ", ")),
                      to_string(input.view.shape), detail);
  }

  const Plan& plan_;
  Bindings& symbols_;
  std::map<std::string, int64_t> names_;
};

InputError unknown_dim(const NamedView& input, const ShapeSolver& solver) {
  std::vector<std::string> example;
  for (const Dim& dim : input.view.shape) {
    const std::optional<int64_t> value = solver.value_of(dim);
    example.push_back(value ? std::to_string(*value) : "<size>");
  }
  return InputError("input '{0}' has the shape {1}, with a dim unknown; add --shape {0}={2}",
                    printable(input.name), to_string(input.view.shape), join(example, ","));
}

}  // namespace

const NamedView& input_named(const Plan& plan, const std::string& name) {
  std::vector<std::string> names;
  for (const NamedView& input : plan.inputs) {
    if (input.name == name) return input;
    names.push_back(input.name);
  }
  if (names.empty()) throw InputError("the program has no inputs, so no '{}'", printable(name));
  const std::string nearest = nearest_name(name, names);
  if (names.size() > 8) names = {nearest, fmt::format("and {} more", names.size() - 1)};
  throw InputError("the program has no input '{}'; its inputs are {}", printable(name),
                   printable(join(names, ", ")));
}

Bindings size_inputs(const Plan& plan, const std::map<std::string, Tensor>& given,
                     const std::vector<ShapeOverride>& shapes) {
  InputBinder binder(plan);
  for (const NamedView& input : plan.inputs) {
    if (const auto found = given.find(input.name); found != given.end()) {
      binder.bind("input", input, {found->second.dtype, found->second.dims});
    }
  }
  Bindings symbols = binder.symbols();
  ShapeSolver solver(plan, symbols);
  std::vector<std::string> names;
  names.reserve(plan.inputs.size());
  for (const NamedView& input : plan.inputs) names.push_back(input.name);
  const std::vector<ShapeOverride> flags = expand_patterns(shapes, names);
  for (bool learnt = true; learnt;) {
    learnt = false;
    for (const ShapeOverride& flag : flags) learnt = solver.apply(flag) || learnt;
  }
  for (const NamedView& input : plan.inputs) {
    const auto is_known = [&](const Dim& dim) { return solver.value_of(dim).has_value(); };
    if (!std::all_of(input.view.shape.begin(), input.view.shape.end(), is_known)) {
      throw unknown_dim(input, solver);
    }
  }
  return symbols;
}

}  // namespace graphc

#include "ops/lowering/input_shapes.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <set>
#include <string_view>

#include "support/error.h"
#include "support/text.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

Dim numbered_symbol(size_t number) {
  return Dim::of({Symbol::Kind::size, static_cast<int32_t>(number)});
}

/// Classes of dims that are equal. A number stands for its class.
class EqualDims {
public:
  Dim find(const Dim& dim) {
    Dim root = dim;
    for (auto link = parent_.find(root); link != parent_.end(); link = parent_.find(root)) {
      root = link->second;
    }
    if (root != dim) parent_[dim] = root;
    return root;
  }

  /// False if they are different numbers.
  bool unite(const Dim& a, const Dim& b) {
    Dim kept = find(a);
    Dim replaced = find(b);
    if (kept == replaced) return true;
    if (replaced.is_constant()) std::swap(kept, replaced);
    if (replaced.is_constant()) return false;
    parent_[replaced] = kept;
    return true;
  }

  std::vector<Shape> apply(std::vector<Shape> shapes) {
    std::map<Dim, Dim> renumbered;
    for (Shape& shape : shapes) {
      for (Dim& dim : shape) {
        dim = find(dim);
        if (dim.is_constant()) continue;
        dim = renumbered.try_emplace(dim, numbered_symbol(renumbered.size())).first->second;
      }
    }
    return shapes;
  }

private:
  std::map<Dim, Dim> parent_;
};

bool is_name(const std::string& text) {
  const auto is_word_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::all_of(text.begin(), text.end(), is_word_character);
}

int64_t parse_extent(const std::string& text) {
  int64_t extent = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extent);
  if (error != std::errc() || end != text.data() + text.size() || extent < 0) {
    throw InputError("'{}' is neither a size nor a name", printable(text));
  }
  return extent;
}

size_t index_of_input(const Program& program, const std::string& name) {
  std::vector<std::string> names;
  for (const NamedValue& input : program.inputs) {
    if (input.name == name) return names.size();
    names.push_back(input.name);
  }
  if (names.empty()) throw InputError("the program has no inputs");
  throw InputError("the program has no such input; its inputs are {}",
                   printable(join(names, ", ")));
}

void apply_override(const ShapeOverride& given, const ValueType& declared, const Shape& shape,
                    std::map<std::string, Dim>& named, EqualDims& equal) {
  if (given.dims.size() != shape.size()) {
    throw InputError("it gives {}, but the input has shape {}",
                     counted(std::ssize(given.dims), "dim"), format_dims(declared.dims));
  }
  std::vector<int64_t> extents;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string& text = given.dims[axis];
    if (text == "-1" || text == "?") continue;
    const Dim wanted =
        is_name(text) ? named.try_emplace(text, shape[axis]).first->second : parse_extent(text);
    if (!equal.unite(shape[axis], wanted)) {
      throw InputError("dim {} cannot be {}: it is {}, and the input has shape {}", axis,
                       to_string(equal.find(wanted)), to_string(equal.find(shape[axis])),
                       format_dims(declared.dims));
    }
    const Dim settled = equal.find(shape[axis]);
    if (settled.is_constant()) extents.push_back(settled.constant());
  }
  check_shape_limits(extents);
}

bool matches(std::string_view pattern, std::string_view name) {
  size_t star = pattern.find('*');
  if (star == pattern.npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  // Taking each inner piece at its first place leaves the most room for the rest.
  for (; (star = pattern.find('*')) != pattern.npos; pattern.remove_prefix(star + 1)) {
    const size_t place = name.find(pattern.substr(0, star));
    if (place == name.npos) return false;
    name.remove_prefix(place + star);
  }
  return name.ends_with(pattern);
}

}  // namespace

std::vector<ShapeOverride> expand_patterns(const std::vector<ShapeOverride>& overrides,
                                           const std::vector<std::string>& inputs) {
  const std::set<std::string_view> names(inputs.begin(), inputs.end());
  const auto is_pattern = [&](const ShapeOverride& given) {
    return given.input.find('*') != std::string::npos && !names.contains(given.input);
  };
  std::set<std::string_view> named_outright;
  for (const ShapeOverride& given : overrides) named_outright.insert(given.input);

  std::vector<ShapeOverride> expanded;
  for (const ShapeOverride& given : overrides) {
    if (!is_pattern(given)) {
      expanded.push_back(given);
      continue;
    }
    bool matched = false;
    for (const std::string& input : inputs) {
      if (!matches(given.input, input)) continue;
      matched = true;
      if (!named_outright.contains(input)) expanded.push_back({input, given.dims});
    }
    if (matched) continue;
    throw InputError("--shape {}: it matches no input; {}", printable(given.input),
                     inputs.empty() ? "the program has none"
                                    : "the inputs are " + printable(join(inputs, ", ")));
  }
  return expanded;
}

std::vector<Shape> initial_shapes(const Program& program,
                                  const std::vector<ShapeOverride>& overrides) {
  std::vector<Shape> shapes;
  size_t symbol_count = 0;
  for (const auto* list : {&program.inputs, &program.parameters}) {
    for (const NamedValue& entry : *list) {
      Shape& shape = shapes.emplace_back();
      for (const int64_t dim : program.types[entry.value].dims) {
        shape.push_back(dim < 0 ? numbered_symbol(symbol_count++) : dim);
      }
    }
  }

  EqualDims equal;
  std::map<std::string, Dim> named;
  std::vector<std::string> inputs;
  inputs.reserve(program.inputs.size());
  for (const NamedValue& input : program.inputs) inputs.push_back(input.name);
  for (const ShapeOverride& given : expand_patterns(overrides, inputs)) {
    try {
      const size_t index = index_of_input(program, given.input);
      const ValueType& declared = program.types[program.inputs[index].value];
      apply_override(given, declared, shapes[index], named, equal);
    } catch (const InputError& error) {
      throw InputError("--shape {}={}: {}", printable(given.input),
                       printable(join(given.dims, ",")), error.what());
    }
  }
  return equal.apply(std::move(shapes));
}

std::vector<Shape> unify_shapes(std::vector<Shape> shapes,
                                const std::vector<Constraint>& constraints) {
  int32_t symbol_count = 0;
  for (const Shape& shape : shapes) {
    for (const Dim& dim : shape) {
      if (const auto symbol = dim.as_symbol())
        symbol_count = std::max(symbol_count, symbol->id + 1);
    }
  }
  const auto is_plain = [&](const Dim& dim) {
    const auto symbol = dim.as_symbol();
    return symbol ? symbol->kind == Symbol::Kind::size && symbol->id < symbol_count
                  : dim.is_constant() && dim.constant() >= 0;
  };

  // Two that contradict each other are found when the ops are lowered with the first applied.
  EqualDims equal;
  for (const Constraint& constraint : constraints) {
    if (constraint.kind == Constraint::Kind::equal && is_plain(constraint.left) &&
        is_plain(constraint.right)) {
      equal.unite(constraint.left, constraint.right);
    }
  }
  return equal.apply(std::move(shapes));
}

}  // namespace graphc

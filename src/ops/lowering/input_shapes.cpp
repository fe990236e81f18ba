#include "ops/lowering/input_shapes.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include "program/limits.h"
#include "support/error.h"
#include "support/text.h"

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
    throw InputError("{} dims are given, but the input has shape {}", given.dims.size(),
                     format_dims(declared.dims));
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

}  // namespace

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
  for (const ShapeOverride& given : overrides) {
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

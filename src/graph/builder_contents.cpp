// Follows small integer tensors element by element, so that shape arithmetic needs no kernel.

#include <algorithm>

#include "graph/builder_state.h"
#include "support/error.h"

namespace graphc {
namespace {

using Contents = std::vector<Dim>;

constexpr int64_t most_elements_followed = 64;
constexpr int64_t most_elements_read = 1 << 16;
constexpr int64_t longest_element = 200;
/// How far contents() looks back for a value to read, so that `i` and `i + 1` share one read.
constexpr int deepest_search = 16;

/// Symbolic elements are assumed to fit their dtype, which is safe only for the wide ones.
std::optional<Dim> fit_to(DType dtype, const Dim& element) {
  if (element.is_constant()) return Dim(wrap_to(dtype, element.constant()));
  const bool wide = dtype == DType::i32 || dtype == DType::i64;
  return wide && element.complexity() <= longest_element ? std::optional(element) : std::nullopt;
}

std::optional<Dim> decided(bool provably_true, bool provably_false) {
  return provably_true || provably_false ? std::optional(Dim(provably_true ? 1 : 0)) : std::nullopt;
}

std::optional<Dim> fold_constants(Prim prim, DType dtype, int64_t a, int64_t b) {
  switch (prim) {
    case Prim::bit_not: return Dim(dtype == DType::boolean ? 1 - a : ~a);
    case Prim::bit_and: return Dim(a & b);
    case Prim::bit_or: return Dim(a | b);
    case Prim::bit_xor: return Dim(a ^ b);
    case Prim::div: return b > 0 ? std::optional(Dim(a / b)) : std::nullopt;
    case Prim::rem: return b > 0 ? std::optional(Dim(a % b)) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<Dim> fold_element(Prim prim, DType dtype, const Contents& operands) {
  const Dim& a = operands.front();
  const Dim& b = operands.back();
  const auto differ = [&] { return provably_at_least(a, b + 1) || provably_at_least(b, a + 1); };
  switch (prim) {
    case Prim::cast: return a;
    case Prim::neg: return -a;
    case Prim::abs: return max(a, -a);
    case Prim::add: return a + b;
    case Prim::sub: return a - b;
    case Prim::mul: return a * b;
    case Prim::max: return max(a, b);
    case Prim::min: return min(a, b);
    case Prim::eq: return decided(a == b, differ());
    case Prim::ne: return decided(differ(), a == b);
    case Prim::lt: return decided(provably_at_least(b, a + 1), provably_at_least(a, b));
    case Prim::le: return decided(provably_at_least(b, a), provably_at_least(a, b + 1));
    case Prim::check_index:
      return provably_at_least(a, 0) && provably_at_least(b, a + 1) ? std::optional(a)
                                                                    : std::nullopt;
    case Prim::select:
      return a.is_constant() ? std::optional(operands[a == 0 ? 2 : 1]) : std::nullopt;
    default: break;
  }
  if (a.is_constant() && b.is_constant()) {
    return fold_constants(prim, dtype, a.constant(), b.constant());
  }
  if ((prim == Prim::div || prim == Prim::rem) && provably_at_least(a, 0) &&
      provably_at_least(b, 0)) {
    return prim == Prim::div ? floor_div(a, b) : mod(a, b);
  }
  return std::nullopt;
}

/// Computes the elements of one node of static shape from those of its operands.
class ElementFolder {
public:
  ElementFolder(const Node& node, const std::vector<Node>& nodes,
                const std::vector<const Contents*>& operands)
      : node_(node), nodes_(nodes), operands_(operands) {}

  std::optional<Dim> element(int64_t position) const {
    if (family_of(node_.prim) == Family::elementwise) {
      Contents arguments;
      for (const Contents* operand : operands_) arguments.push_back((*operand)[position]);
      return fold_element(node_.prim, node_.dtype, arguments);
    }
    std::vector<int64_t> index = index_of(position);
    switch (node_.prim) {
      case Prim::constant: return Dim(node_.bits);
      case Prim::size: return node_.dims[0];
      case Prim::iota: return Dim(index[node_.ints[0]]);
      case Prim::reshape: return (*operands_[0])[position];
      case Prim::broadcast: return broadcast(index);
      case Prim::slice: return slice(index);
      case Prim::concat: return concat(index);
      case Prim::insert: return insert(index, position);
      case Prim::gather: return gather(index, position);
      default: return family_of(node_.prim) == Family::reduction ? reduce_all() : std::nullopt;
    }
  }

private:
  const Shape& operand_shape(size_t i) const { return nodes_[node_.operands[i]].shape; }

  std::vector<int64_t> index_of(int64_t position) const {
    std::vector<int64_t> index(node_.shape.size());
    for (size_t axis = index.size(); axis-- > 0; position /= node_.shape[axis].constant()) {
      index[axis] = position % node_.shape[axis].constant();
    }
    return index;
  }

  std::optional<Dim> at(size_t operand, const std::vector<int64_t>& index) const {
    int64_t position = 0;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const int64_t extent = operand_shape(operand)[axis].constant();
      if (index[axis] < 0 || index[axis] >= extent) return std::nullopt;
      position = position * extent + index[axis];
    }
    return (*operands_[operand])[position];
  }

  std::optional<Dim> broadcast(std::vector<int64_t>& index) const {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      if (operand_shape(0)[axis] == 1) index[axis] = 0;
    }
    return at(0, index);
  }

  std::optional<Dim> slice(std::vector<int64_t>& index) const {
    if (!is_static(node_.dims)) return std::nullopt;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      index[axis] = node_.dims[axis].constant() + index[axis] * node_.ints[axis];
    }
    return at(0, index);
  }

  std::optional<Dim> concat(std::vector<int64_t>& index) const {
    for (size_t part = 0; part < operands_.size(); ++part) {
      if (auto found = at(part, index)) return found;
      index[node_.ints[0]] -= operand_shape(part)[node_.ints[0]].constant();
    }
    return std::nullopt;
  }

  std::optional<Dim> insert(std::vector<int64_t>& index, int64_t position) const {
    if (!is_static(node_.dims)) return std::nullopt;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const int64_t distance = (index[axis] - node_.dims[axis]).constant();
      index[axis] = distance % node_.ints[axis] == 0 ? distance / node_.ints[axis] : -1;
    }
    return at(1, index).value_or((*operands_[0])[position]);
  }

  std::optional<Dim> gather(const std::vector<int64_t>& index, int64_t position) const {
    std::vector<int64_t> table_index;
    size_t next_operand = 1;
    for (const int64_t axis : node_.ints) {
      const Dim chosen = axis >= 0 ? Dim(index[axis]) : (*operands_[next_operand++])[position];
      if (!chosen.is_constant()) return std::nullopt;
      table_index.push_back(chosen.constant());
    }
    return at(0, table_index);
  }

  std::optional<Dim> reduce_all() const {
    const Contents& all = *operands_[0];
    if (all.empty() || element_count(node_.shape) != 1) return std::nullopt;
    Dim total = all[0];
    for (size_t i = 1; i < all.size(); ++i) {
      total = *fold_element(combiner_of(node_.prim), node_.dtype, {total, all[i]});
      if (total.complexity() > longest_element) return std::nullopt;
    }
    return total;
  }

  const Node& node_;
  const std::vector<Node>& nodes_;
  const std::vector<const Contents*>& operands_;
};

bool has_integer_elements(const Node& node, int64_t limit) {
  return (is_integer(node.dtype) || node.dtype == DType::boolean) && is_static(node.shape) &&
         element_count(node.shape).constant() <= limit;
}

/// Whether knowing the operands as symbols is enough to know the result.
bool keeps_symbols(Prim prim) {
  return prim == Prim::cast || prim == Prim::neg || prim == Prim::add || prim == Prim::sub ||
         prim == Prim::mul || prim == Prim::reshape || prim == Prim::broadcast ||
         prim == Prim::concat || prim == Prim::slice;
}

}  // namespace

bool has_small_contents(const Node& node) {
  return has_integer_elements(node, most_elements_followed);
}

std::optional<Contents> derive_contents(const Node& node, const std::vector<Node>& nodes,
                                        const std::function<const Contents*(NodeId)>& contents_of) {
  if (!has_small_contents(node)) return std::nullopt;
  std::vector<const Contents*> operands;
  for (const NodeId operand : node.operands) {
    operands.push_back(contents_of(operand));
    if (operands.back() == nullptr) return std::nullopt;
  }
  const ElementFolder folder(node, nodes, operands);
  Contents contents(element_count(node.shape).constant());
  try {
    for (size_t i = 0; i < contents.size(); ++i) {
      std::optional<Dim> element = folder.element(static_cast<int64_t>(i));
      if (element) element = fit_to(node.dtype, *element);
      if (!element) return std::nullopt;
      contents[i] = std::move(*element);
    }
  } catch (const InputError&) {
    return std::nullopt;  // Arithmetic that wraps around is left to a kernel.
  }
  return contents;
}

void Builder::remember_contents(NodeId node, Contents contents) {
  state_->contents[node] = std::move(contents);
  state_->journal.emplace_back([this, node] { state_->contents.erase(node); });
}

std::optional<Contents> Builder::known_contents(Value value) const {
  const auto found = state_->contents.find(value.id());
  return found != state_->contents.end() ? std::optional(found->second) : std::nullopt;
}

Contents Builder::contents(Value value) {
  if (!has_integer_elements(value.node(), most_elements_read)) {
    throw InputError("expected a small integer tensor of fixed size, not {}{}",
                     dtype_name(value.dtype()), to_string(value.shape()));
  }
  return read_contents(value.id(), 0);
}

Contents Builder::read_contents(NodeId id, int depth) {
  if (auto known = known_contents({*this, id})) return *known;

  const Node node = graph_.nodes[id];
  const auto is_small = [&](NodeId operand) { return has_small_contents(graph_.nodes[operand]); };
  if (depth < deepest_search && keeps_symbols(node.prim) &&
      std::all_of(node.operands.begin(), node.operands.end(), is_small)) {
    for (const NodeId operand : node.operands) read_contents(operand, depth + 1);
    auto derived = derive_contents(node, graph_.nodes,
                                   [&](NodeId operand) { return &state_->contents.at(operand); });
    if (derived) {
      remember_contents(id, *derived);
      return *derived;
    }
  }

  // The read goes beside the value, so that every block that sees one sees the other.
  const BlockId block = state_->block_of_node[id];
  const NodeId read = append({Prim::read, DType::opaque, {}, {id}}, block);
  Contents symbols(element_count(node.shape).constant());
  for (Dim& element : symbols) {
    const Symbol symbol = new_symbol_in(Symbol::Kind::value, block);
    graph_.binders[symbol] = {read};
    element = Dim::of(symbol);
  }
  graph_.nodes[read].dims = symbols;
  remember_contents(id, symbols);
  return symbols;
}

std::optional<double> Builder::constant_value(Value value) const {
  if (value.node().prim == Prim::constant) return value.node().real();
  const auto result = state_->constant_results.find(value.id());
  if (result != state_->constant_results.end()) return result->second;

  const auto known = known_contents(value);
  if (!known || known->empty() || !known->front().is_constant() ||
      !std::equal(known->begin() + 1, known->end(), known->begin())) {
    return std::nullopt;
  }
  return static_cast<double>(known->front().constant());
}

}  // namespace graphc

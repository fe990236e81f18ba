#include "check/reference/element_evaluator.h"

#include <algorithm>
#include <utility>

#include "check/reference/indexing.h"
#include "check/reference/primitives.h"
#include "support/error.h"

namespace graphc::reference {
namespace {

using Dims = std::vector<int64_t>;

constexpr int64_t longest_line = int64_t{1} << 23;
constexpr int64_t piece_of_a_line = int64_t{1} << 21;
constexpr int64_t most_kept_elements = int64_t{1} << 23;
constexpr int64_t most_work_for_one_element = int64_t{1} << 28;
/// What looking up or allocating something costs, in elements.
constexpr int64_t bookkeeping = 24;
constexpr int64_t terms_per_element = 16;
constexpr int remembered_bits = 6;

bool is_view(Prim prim) {
  return prim == Prim::reshape || prim == Prim::broadcast || prim == Prim::transpose ||
         prim == Prim::slice || prim == Prim::window || prim == Prim::copy;
}

}  // namespace

ElementEvaluator::ElementEvaluator(const Function& function, const Bindings& symbols, Inputs inputs,
                                   const Accuracy& accuracy)
    : function_(function),
      nodes_(size_all_nodes(function, symbols)),
      inputs_(std::move(inputs)),
      accuracy_(accuracy),
      input_numbers_(nodes_.size()),
      views_(nodes_.size()),
      recent_(nodes_.size()),
      lines_(nodes_.size()),
      factors_(nodes_.size()) {
  for (size_t i = 0; i < function.inputs.size(); ++i) input_numbers_[function.inputs[i]] = i;
  // Whether an element may be wanted again, by another user or through a broadcast or a window.
  std::vector<int> uses(nodes_.size(), 0);
  for (size_t id = nodes_.size(); id-- > 0;) {
    const Node& node = function.nodes[id];
    const bool repeats = node.prim == Prim::broadcast || node.prim == Prim::window ||
                         (is_view(node.prim) && uses[id] > 1);
    for (const NodeId operand : node.operands) uses[operand] += repeats ? 2 : 1;
    if (uses[id] > 1 && !is_view(node.prim) && !node.operands.empty()) {
      recent_[id].resize(size_t{1} << remembered_bits);
    }
  }
  for (NodeId id = 0; id < static_cast<NodeId>(nodes_.size()); ++id) {
    const SizedNode& sized = nodes_[id];
    const Node& node = *sized.node;
    views_[id] = {id, Array::layout_of(sized.shape)};
    if (is_product(node.prim)) products_.emplace(id, describe_product(sized));
    if (!is_view(node.prim)) continue;
    View view = views_[node.operands[0]];
    if (node.prim == Prim::reshape && !view.layout.is_dense()) {
      view = {node.operands[0], Array::layout_of(view.layout.dims)};
    }
    views_[id] = {view.base, evaluate_node(sized, {view.layout})};
  }
}

Element ElementEvaluator::output(size_t output, int64_t position) {
  work_limit_ = work_ + most_work_for_one_element;
  return at(function_.outputs.at(output), position);
}

Element ElementEvaluator::at(NodeId id, int64_t position) {
  for (; views_[id].base != id; id = views_[id].base) {
    position = views_[id].layout.offset_at(position);
  }
  if (++work_ > work_limit_) throw OutOfReach("one of its results depends on too many elements");
  if (recent_[id].empty()) return compute(id, position);
  const uint64_t slot =
      (static_cast<uint64_t>(position) * 0x9e3779b97f4a7c15) >> (64 - remembered_bits);
  Remembered& remembered = recent_[id][slot];
  if (remembered.position != position) remembered = {position, compute(id, position)};
  return remembered.element;
}

Element ElementEvaluator::compute(NodeId id, int64_t position) {
  const SizedNode& sized = nodes_[id];
  const Node& node = *sized.node;
  switch (node.prim) {
    case Prim::input: return {inputs_(input_numbers_[id], position)};
    case Prim::constant:
    case Prim::size: return {uniform_value(sized)};
    case Prim::iota: {
      const int64_t axis = node.ints[0];
      return {integer_cell(position / views_[id].layout.strides[axis] % sized.shape[axis])};
    }
    case Prim::insert: return of_insert(sized, position);
    case Prim::concat: return of_concat(sized, position);
    case Prim::gather: return of_gather(sized, position);
    case Prim::sort: return of_line(id, position);
    default: break;
  }
  if (is_indexing(node.prim)) return of_indexing(sized, position);
  if (is_product(node.prim)) return of_product(id, position);
  switch (family_of(node.prim)) {
    case Family::elementwise: return of_elementwise(node, position);
    case Family::reduction:
    case Family::scan: return of_line(id, position);
    default: throw InputError("a function cannot hold a {}", prim_name(node.prim));
  }
}

Element ElementEvaluator::of_elementwise(const Node& node, int64_t position) {
  Operands values{};
  Radii radii{};
  for (size_t k = 0; k < node.operands.size(); ++k) {
    const Element operand = at(node.operands[k], position);
    values[k] = operand.value;
    radii[k] = operand.radius;
  }
  const ScalarOp op{node.prim, function_.nodes[node.operands.back()].dtype, node.dtype};
  const Cell value = reference::compute(op, values);
  return {value, bound_element(op, values, radii, value, accuracy_)};
}

Element ElementEvaluator::of_insert(const SizedNode& sized, int64_t position) {
  const Node& node = *sized.node;
  const Dims& patch = nodes_[node.operands[1]].shape;
  int64_t in_patch = 0;
  int64_t stride = 1;
  int64_t rest = position;
  for (size_t axis = patch.size(); axis-- > 0; rest /= sized.shape[axis]) {
    const int64_t past_start = rest % sized.shape[axis] - sized.dims[axis];
    const int64_t step = node.ints[axis];
    const int64_t index = step == 1 ? past_start : past_start / step;
    if (past_start < 0 || index * step != past_start || index >= patch[axis]) {
      return at(node.operands[0], position);
    }
    in_patch += index * stride;
    stride *= patch[axis];
  }
  return at(node.operands[1], in_patch);
}

Element ElementEvaluator::of_concat(const SizedNode& sized, int64_t position) {
  const int64_t axis = sized.node->ints[0];
  const int64_t inner = product_of({sized.shape.begin() + axis + 1, sized.shape.end()});
  const int64_t outer = position / (inner * sized.shape[axis]);
  int64_t within = position % (inner * sized.shape[axis]);
  for (const NodeId part : sized.node->operands) {
    const int64_t length = nodes_[part].shape[axis] * inner;
    if (within < length) return at(part, outer * length + within);
    within -= length;
  }
  throw InternalError("a concat's parts do not fill it");
}

Element ElementEvaluator::of_gather(const SizedNode& sized, int64_t position) {
  const Node& node = *sized.node;
  const Dims& table = nodes_[node.operands[0]].shape;
  const Dims coordinates = coordinates_of(position, sized.shape);
  int64_t in_table = 0;
  bool is_in_doubt = false;
  for (size_t axis = 0, next = 1; axis < table.size(); ++axis) {
    int64_t index = 0;
    if (node.ints[axis] >= 0) {
      index = coordinates[node.ints[axis]];
    } else {
      const Element given = at(node.operands[next++], position);
      index = std::clamp<int64_t>(given.value.integer, 0, table[axis] - 1);
      is_in_doubt = is_in_doubt || given.radius != 0;
    }
    in_table = in_table * table[axis] + index;
  }
  const Element element = at(node.operands[0], in_table);
  return {element.value, is_in_doubt ? unbounded : element.radius};
}

Element ElementEvaluator::of_indexing(const SizedNode& sized, int64_t position) {
  const std::vector<NodeId>& operands = sized.node->operands;
  const int64_t length =
      indexed_length(sized.node->prim, nodes_[operands[0]].shape, nodes_[operands[1]].shape);
  const auto [value, radius] =
      indexed_element(sized, length, position, [&](size_t k, int64_t where) {
        const Element element = at(operands[k], where);
        return Doubted{element.value, element.radius};
      });
  return {value, radius};
}

/// Evaluates the node on the one line of its operand that the element belongs to.
Element ElementEvaluator::of_line(NodeId id, int64_t position) {
  const Node& node = *nodes_[id].node;
  const Dims coordinates = coordinates_of(position, nodes_[id].shape);
  Array line = Array::layout_of(nodes_[node.operands[0]].shape);
  SizedNode of_one_line = nodes_[id];
  int64_t along = 0;
  for (size_t axis = 0; axis < coordinates.size(); ++axis) {
    if (node.prim == Prim::sort ? axis == 1
                                : std::ranges::count(node.ints, static_cast<int64_t>(axis)) > 0) {
      along += coordinates[axis];
    } else {
      line.offset += coordinates[axis] * line.strides[axis];
      line.dims[axis] = of_one_line.shape[axis] = 1;
    }
  }
  auto known = lines_[id].find(line.offset);
  if (known == lines_[id].end()) {
    Bounded result =
        family_of(node.prim) == Family::reduction && line.count() > piece_of_a_line
            ? reduce_in_pieces(of_one_line, line)
            : evaluate_bounded(of_one_line, {collect(node.operands[0], line, 0, line.dims)},
                               accuracy_);
    make_room(2 * result.value.count());
    known = lines_[id].emplace(line.offset, std::move(result)).first;
  }
  const auto& [value, radius, is_exact] = known->second;
  return {value.cells[value.offset_at(along)], radius.cells[radius.offset_at(along)].real};
}

Bounded ElementEvaluator::reduce_in_pieces(const SizedNode& of_one_line, const Array& line) {
  if (work_ + line.count() > work_limit_)
    throw OutOfReach("one of its results depends on too many elements");
  Node flat = *of_one_line.node;
  flat.ints = {0};
  const SizedNode of_piece{&flat, {1}};
  const int64_t pieces = (line.count() + piece_of_a_line - 1) / piece_of_a_line;
  const Bounded totals{Array::allocate(flat.dtype, {pieces}),
                       Array::allocate(DType::f64, {pieces})};
  for (int64_t i = 0; i < pieces; ++i) {
    const int64_t first = i * piece_of_a_line;
    const Dims dims = {std::min(piece_of_a_line, line.count() - first)};
    const Bounded total =
        evaluate_bounded(of_piece, {collect(flat.operands[0], line, first, dims)}, accuracy_);
    totals.value.cells[i] = total.value.cells[0];
    totals.radius.cells[i] = total.radius.cells[0];
  }
  return evaluate_bounded(of_piece, {totals}, accuracy_);
}

Element ElementEvaluator::of_product(NodeId id, int64_t position) {
  const Product& product = products_.at(id);
  const auto [batch, row, column] = product.place_of(position);
  const auto left = factors(id, 0, (batch * product.rows + row) * product.terms, 1);
  const auto right =
      factors(id, 1, batch * product.terms * product.columns + column, product.columns);
  work_ += product.terms / terms_per_element;
  const double value = dot(*left, *right, product.rule);
  return {real_cell(value), bound_dot(*left, *right, product.rule, value)};
}

std::shared_ptr<const Factors> ElementEvaluator::factors(NodeId id, size_t side, int64_t first,
                                                         int64_t step) {
  const int64_t name = 2 * first + static_cast<int64_t>(side);
  if (const auto known = factors_[id].find(name); known != factors_[id].end()) return known->second;
  const Product& product = products_.at(id);
  if (product.terms > longest_line) throw OutOfReach("one of its sums is too long");
  const auto line = std::make_shared<Factors>(product.rule);
  for (int64_t k = 0; k < product.terms; ++k) {
    const Element element = at(function_.nodes[id].operands[side], first + k * step);
    line->add(element.value.real, element.radius);
  }
  make_room(2 * product.terms);
  return factors_[id][name] = line;
}

Bounded ElementEvaluator::collect(NodeId id, const Array& layout, int64_t first, const Dims& dims) {
  const int64_t count = product_of(dims);
  if (count > longest_line) throw OutOfReach("one of its results depends on too many elements");
  Bounded line{Array::allocate(function_.nodes[id].dtype, dims), Array::allocate(DType::f64, dims),
               true};
  for (int64_t i = 0; i < count; ++i) {
    const Element element = at(id, layout.offset_at(first + i));
    line.value.cells[i] = element.value;
    line.radius.cells[i].real = element.radius;
    line.is_exact = line.is_exact && element.radius == 0;
  }
  return line;
}

void ElementEvaluator::make_room(int64_t elements) {
  work_ += bookkeeping;
  kept_elements_ += elements + 2 * bookkeeping;
  if (kept_elements_ <= most_kept_elements) return;
  for (auto& lines : lines_) lines.clear();
  for (auto& lines : factors_) lines.clear();
  kept_elements_ = elements;
}

}  // namespace graphc::reference

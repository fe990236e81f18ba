#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "check/reference/dot.h"
#include "check/reference/error_bound.h"
#include "check/reference/product.h"

namespace graphc::reference {

/// A check would take too much time or memory. The message says why.
struct OutOfReach : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Element {
  Cell value{};
  double radius = 0;
};

/// Gives single elements of what evaluate_with_bounds gives whole. It computes only what each
/// depends on, so the size of the tensors does not matter.
class ElementEvaluator {
public:
  /// An element of one of the function's inputs, by its row-major position.
  using Inputs = std::function<Cell(size_t input, int64_t position)>;

  /// The function must outlive it. Throws InputError for sizes that do not fit the function.
  ElementEvaluator(const Function& function, const Bindings& symbols, Inputs inputs,
                   const Accuracy& accuracy);

  /// Throws OutOfReach if this one element depends on too many others.
  Element output(size_t output, int64_t position);

  /// About how many elements of any node have been computed so far.
  int64_t work() const { return work_; }

private:
  /// Where a chain of views reads the node at its start.
  struct View {
    NodeId base = no_node;
    Array layout;  ///< Has no cells.
  };
  struct Remembered {
    int64_t position = -1;
    Element element;
  };

  Element at(NodeId id, int64_t position);
  Element compute(NodeId id, int64_t position);
  Element of_elementwise(const Node& node, int64_t position);
  Element of_insert(const SizedNode& sized, int64_t position);
  Element of_concat(const SizedNode& sized, int64_t position);
  Element of_gather(const SizedNode& sized, int64_t position);
  Element of_indexing(const SizedNode& sized, int64_t position);
  Element of_line(NodeId id, int64_t position);
  Bounded reduce_in_pieces(const SizedNode& of_one_line, const Array& line);
  Element of_product(NodeId id, int64_t position);
  std::shared_ptr<const Factors> factors(NodeId product, size_t side, int64_t first, int64_t step);
  /// The elements of a node at the positions that `layout` names, from number `first` on.
  Bounded collect(NodeId id, const Array& layout, int64_t first, const std::vector<int64_t>& dims);
  void make_room(int64_t elements);

  const Function& function_;
  std::vector<SizedNode> nodes_;
  Inputs inputs_;
  Accuracy accuracy_;
  std::vector<size_t> input_numbers_;
  std::vector<View> views_;
  std::unordered_map<NodeId, Product> products_;

  // What was computed lately: a few elements of each node that has several users, whole lines of
  // reductions, scans and sorts, and the rows and columns of products.
  std::vector<std::vector<Remembered>> recent_;
  std::vector<std::unordered_map<int64_t, Bounded>> lines_;
  std::vector<std::unordered_map<int64_t, std::shared_ptr<const Factors>>> factors_;
  int64_t kept_elements_ = 0;

  int64_t work_ = 0;
  int64_t work_limit_ = 0;
};

}  // namespace graphc::reference

#include "graph/verifier.h"

#include <algorithm>
#include <functional>

#include "graph/product.h"

namespace graphc {
namespace {

bool may_be_equal(const Dim& a, const Dim& b) {
  return !a.is_constant() || !b.is_constant() || a == b;
}

bool may_be_within(const Dim& index, const Dim& extent) {
  return !index.is_constant() ||
         (index.constant() >= 0 && (!extent.is_constant() || index.constant() < extent.constant()));
}

/// Each check gives its fault, or nullptr.
class NodeCheck {
public:
  NodeCheck(const Node& node, const std::vector<Node>& nodes) : node_(node), nodes_(nodes) {}

  const char* run() const {
    const int arity = arity_of(node_.prim);
    if (arity >= 0 && count() != static_cast<size_t>(arity)) return "wrong number of operands";
    for (const NodeId id : node_.operands) {
      if (id < 0 || static_cast<size_t>(id) >= nodes_.size()) return "an operand is not defined";
    }
    for (const Dim& dim : node_.shape) {
      if (dim.is_constant() && dim.constant() < 0) return "a dim is negative";
    }
    if (node_.prim == Prim::matmul) return matmul();
    if (node_.prim == Prim::gemm) return gemm();
    if (!is_fusible(node_.prim)) return nullptr;

    if (node_.dtype == DType::opaque) return "the dtype is opaque";
    if (count() == 0 && family_of(node_.prim) != Family::generator)
      return "wrong number of operands";
    const char* other_dtype = "the dtype differs from the operand's";
    switch (family_of(node_.prim)) {
      case Family::generator: return generator();
      case Family::elementwise: return elementwise();
      case Family::movement: return first().dtype == node_.dtype ? movement() : other_dtype;
      case Family::reduction:
      case Family::scan: return first().dtype == node_.dtype ? reduction() : other_dtype;
      case Family::ordering: return ordering();
      case Family::scatter: return scatter();
      case Family::fault: return fault();
      case Family::product: return product();
      case Family::external:
      case Family::step: break;
    }
    return nullptr;
  }

private:
  size_t count() const { return node_.operands.size(); }
  size_t rank() const { return node_.shape.size(); }
  const Node& operand(size_t i) const { return nodes_[node_.operands[i]]; }
  const Node& first() const { return operand(0); }
  bool is_axis(int64_t axis) const { return axis >= 0 && static_cast<size_t>(axis) < rank(); }
  bool has_one_axis() const { return node_.ints.size() == 1 && is_axis(node_.ints[0]); }

  const char* generator() const {
    if (node_.prim == Prim::constant) return nullptr;
    if (node_.dtype != DType::i64) return "the dtype must be int64";
    if (node_.prim == Prim::size) return node_.dims.size() == 1 ? nullptr : "it needs one dim";
    return has_one_axis() ? nullptr : "no such axis";
  }

  const char* elementwise() const {
    const Prim prim = node_.prim;
    const DType dtype = operand(count() - 1).dtype;
    for (size_t i = 0; i < count(); ++i) {
      if (operand(i).shape != node_.shape) return "an operand's shape differs";
      const DType wanted = prim == Prim::select && i == 0 ? DType::boolean : dtype;
      if (operand(i).dtype != wanted || wanted == DType::opaque) return "the dtypes do not fit";
    }
    if (prim == Prim::cast) return nullptr;
    if (prim == Prim::check_index && dtype != DType::i64) return "it needs int64";
    if (prim == Prim::ordinal) {
      const DType wanted = dtype == DType::f64 ? DType::i64 : DType::i32;
      return node_.dtype == wanted ? misfit_of(dtype) : "wrong result dtype";
    }
    if (node_.dtype != (is_comparison(prim) ? DType::boolean : dtype)) return "wrong result dtype";
    return misfit_of(dtype);
  }

  const char* misfit_of(DType dtype) const {
    const Takes takes = dtypes_taken_by(node_.prim);
    if (takes == Takes::any) return nullptr;
    if (is_narrow_float(dtype)) return "16-bit floats must be widened first";
    if (takes == Takes::floats && !is_float(dtype)) return "it needs floats";
    if ((takes == Takes::integers || takes == Takes::bits) && is_float(dtype))
      return "it needs integers";
    const bool takes_bools = takes == Takes::ordered || takes == Takes::bits;
    return dtype == DType::boolean && !takes_bools ? "it does not take bools" : nullptr;
  }

  const char* movement() const {
    if (node_.prim == Prim::reshape) {
      return may_be_equal(element_count(first().shape), element_count(node_.shape))
                 ? nullptr
                 : "the numbers of elements differ";
    }
    if (node_.prim == Prim::gather) return gather();
    if (node_.prim == Prim::window) return window();
    for (size_t i = 0; i < count(); ++i) {
      if (operand(i).shape.size() != rank()) return "an operand's rank differs";
      if (operand(i).dtype != node_.dtype) return "an operand's dtype differs";
    }
    switch (node_.prim) {
      case Prim::broadcast: return broadcast();
      case Prim::transpose: return transpose();
      case Prim::slice: return region(node_.shape, first().shape);
      case Prim::insert: return insert();
      case Prim::concat: return concat();
      default: return "the verifier does not know this movement";
    }
  }

  const char* broadcast() const {
    for (size_t axis = 0; axis < rank(); ++axis) {
      const Dim& from = first().shape[axis];
      if (from != 1 && !may_be_equal(from, node_.shape[axis])) return "the shapes do not broadcast";
    }
    return nullptr;
  }

  const char* transpose() const {
    if (node_.ints.size() != rank()) return "the axes are no permutation";
    std::vector<bool> seen(rank());
    for (size_t axis = 0; axis < rank(); ++axis) {
      const int64_t from = node_.ints[axis];
      if (!is_axis(from) || seen[from]) return "the axes are no permutation";
      seen[from] = true;
      if (first().shape[from] != node_.shape[axis]) return "wrong result shape";
    }
    return nullptr;
  }

  const char* region(const Shape& part, const Shape& whole) const {
    if (node_.ints.size() != rank() || node_.dims.size() != rank()) {
      return "it needs a start and a step for each axis";
    }
    for (size_t axis = 0; axis < rank(); ++axis) {
      if (node_.ints[axis] == 0) return "a step is 0";
      if (!part[axis].is_constant() || part[axis] == 0) continue;
      const Dim last = node_.dims[axis] + (part[axis] - 1) * node_.ints[axis];
      if (!may_be_within(node_.dims[axis], whole[axis]) || !may_be_within(last, whole[axis])) {
        return "it reaches outside the tensor";
      }
    }
    return nullptr;
  }

  const char* insert() const {
    if (first().shape != node_.shape) return "wrong result shape";
    if (std::any_of(node_.ints.begin(), node_.ints.end(), [](int64_t step) { return step < 1; })) {
      return "a step is not positive";
    }
    return region(operand(1).shape, node_.shape);
  }

  const char* concat() const {
    if (!has_one_axis()) return "no such axis";
    const int64_t axis = node_.ints[0];
    Dim total;
    for (size_t i = 0; i < count(); ++i) {
      Shape shape = operand(i).shape;
      total = total + shape[axis];
      shape[axis] = node_.shape[axis];
      if (shape != node_.shape) return "the shapes differ on another axis";
    }
    return may_be_equal(total, node_.shape[axis]) ? nullptr : "wrong result shape";
  }

  const char* window() const {
    const std::vector<int64_t>& ints = node_.ints;
    if (rank() != first().shape.size() + 1) return "wrong result rank";
    if (ints.size() != 3 || !is_axis(ints[0]) || !is_axis(ints[0] + 1)) return "no such axis";
    if (ints[1] < 1 || ints[2] < 1) return "a stride or dilation is not positive";
    Shape shape = first().shape;
    const Dim extent = shape[ints[0]];
    const Dim& windows = node_.shape[ints[0]];
    shape[ints[0]] = windows;
    shape.push_back(node_.shape.back());
    if (shape != node_.shape) return "wrong result shape";
    const Dim last = (windows - 1) * ints[1] + (shape.back() - 1) * ints[2];
    return windows == 0 || shape.back() == 0 || may_be_within(last, extent)
               ? nullptr
               : "it reaches outside the tensor";
  }

  const char* gather() const {
    if (node_.ints.size() != first().shape.size()) return "it needs an index for each axis";
    size_t used = 1;
    for (size_t axis = 0; axis < node_.ints.size(); ++axis) {
      const int64_t from = node_.ints[axis];
      const Dim& extent = first().shape[axis];
      if (from == -1) {
        ++used;
        if (extent == 0 && element_count(node_.shape) != 0) return "the table is empty";
      } else if (!is_axis(from)) {
        return "no such axis";
      } else if (node_.shape[from] != 0 && !may_be_within(node_.shape[from] - 1, extent)) {
        return "it reaches outside the tensor";
      }
    }
    if (used != count()) return "wrong number of operands";
    for (size_t i = 1; i < count(); ++i) {
      const bool is_index = operand(i).dtype == DType::i32 || operand(i).dtype == DType::i64;
      if (!is_index || operand(i).shape != node_.shape) return "an index has the wrong type";
    }
    return nullptr;
  }

  const char* reduction() const {
    if (const char* misfit = misfit_of(node_.dtype)) return misfit;
    Shape shape = first().shape;
    if (shape.size() != rank()) return "wrong result rank";
    if (family_of(node_.prim) == Family::scan) {
      if (!has_one_axis()) return "no such axis";
    } else {
      const std::vector<int64_t>& axes = node_.ints;
      if (std::adjacent_find(axes.begin(), axes.end(), std::greater_equal<>()) != axes.end()) {
        return "the axes do not ascend";
      }
      for (const int64_t axis : axes) {
        if (!is_axis(axis)) return "no such axis";
        shape[axis] = 1;
      }
    }
    return shape == node_.shape ? nullptr : "wrong result shape";
  }

  const char* ordering() const {
    const Node& last = operand(count() - 1);
    if (first().dtype != DType::i64 || last.dtype != DType::i64) return "it needs int64";
    if (node_.dtype != (node_.prim == Prim::sort ? DType::i64 : DType::i32))
      return "wrong result dtype";
    if (rank() != 2 || first().shape.size() != 2) return "wrong rank";
    const bool fits = node_.prim == Prim::search
                          ? last.shape == node_.shape
                          : node_.shape[1] == 0 || may_be_within(node_.shape[1] - 1, last.shape[1]);
    return fits && first().shape[0] == node_.shape[0] ? nullptr : "wrong result shape";
  }

  const char* scatter() const {
    const Node& items = operand(1);
    const Node& ends = operand(2);
    if (first().dtype != node_.dtype || items.dtype != node_.dtype || ends.dtype != DType::i32)
      return "the dtypes do not fit";
    if (rank() != 3 || items.shape.size() != 3) return "wrong rank";
    const Shape& shape = node_.shape;
    const bool fits = first().shape == shape && ends.shape == Shape{shape[0], shape[1]} &&
                      items.shape[0] == shape[0] && items.shape[2] == shape[2];
    return fits ? misfit_of(node_.dtype) : "the shapes do not fit";
  }

  const char* fault() const {
    if (first().dtype != DType::i64 || operand(1).dtype != DType::i64) return "it needs int64";
    if (first().shape != operand(1).shape) return "an operand's shape differs";
    return node_.dtype == DType::i32 && node_.shape == Shape{1} ? nullptr : "it gives one int32";
  }

  const char* product() const {
    const Node& a = first();
    const Node& b = operand(1);
    if (!is_float(b.dtype) || a.dtype != (is_attention(node_) ? DType::f32 : b.dtype))
      return "it needs floats of one dtype";
    if (node_.dtype != (is_narrow_float(b.dtype) ? DType::f32 : b.dtype))
      return "wrong result dtype";
    if (has_flag(node_, ProductFlag::tf32) && b.dtype != DType::f32) return "tf32 needs float32";
    if (a.shape.size() != 3 || b.shape.size() != 3) return "wrong rank";
    const auto is_count = [](const Dim& dim) {
      return dim.is_constant() && dim.constant() > 0 && dim.constant() <= INT32_MAX;
    };
    const std::vector<Dim>& split = node_.dims;
    if (!split.empty() &&
        (split.size() != 4 || !std::all_of(split.begin() + 1, split.end(), is_count)))
      return "a split needs a condition and three counts";
    const auto is_role = [](int64_t role) { return role >= 0 && role <= 2; };
    if (node_.ints.size() != rank() ||
        !std::all_of(node_.ints.begin(), node_.ints.end(), is_role)) {
      return "it needs a role for each axis";
    }
    const auto spans = [&](ProductRole role, const Dim& extent) {
      return may_be_equal(element_count(extents_of(node_, role)), extent);
    };
    return a.shape[0] == b.shape[0] && a.shape[2] == b.shape[1] &&
                   spans(ProductRole::batch, a.shape[0]) && spans(ProductRole::row, a.shape[1]) &&
                   spans(ProductRole::column, b.shape[2])
               ? nullptr
               : "the shapes do not fit";
  }

  const char* gemm() const {
    if (!is_float(node_.dtype) || first().dtype != node_.dtype || operand(1).dtype != node_.dtype) {
      return "it needs floats of one dtype";
    }
    return node_.dims.size() == 13 && node_.ints.size() == 2 ? nullptr
                                                             : "it lacks cuBLAS's arguments";
  }

  const char* matmul() const {
    const Node& a = first();
    const Node& b = operand(1);
    if (!is_float(node_.dtype) || a.dtype != node_.dtype || b.dtype != node_.dtype) {
      return "it needs floats of one dtype";
    }
    if (rank() < 2 || a.shape.size() != rank() || b.shape.size() != rank()) return "wrong rank";
    Shape left = node_.shape;
    Shape right = node_.shape;
    left[rank() - 1] = right[rank() - 2] = a.shape.back();
    return left == a.shape && right == b.shape ? nullptr : "the shapes do not fit";
  }

  const Node& node_;
  const std::vector<Node>& nodes_;
};

}  // namespace

std::string find_fault(const Node& node, const std::vector<Node>& nodes) {
  const char* fault = NodeCheck(node, nodes).run();
  return fault != nullptr ? fault : "";
}

}  // namespace graphc

#include "fusion/strided_view.h"

namespace graphc {
namespace {

struct Run {
  Dim extent;
  Dim stride;
};

/// The axes from the innermost out, with those that continue each other joined.
std::vector<Run> runs_of(const StridedView& view) {
  std::vector<Run> runs;
  for (size_t axis = view.shape.size(); axis-- > 0;) {
    if (view.shape[axis] == 1) continue;
    if (!runs.empty() && view.strides[axis] == runs.back().stride * runs.back().extent) {
      runs.back().extent = runs.back().extent * view.shape[axis];
    } else {
      runs.push_back({view.shape[axis], view.strides[axis]});
    }
  }
  return runs;
}

}  // namespace

std::optional<StridedView> StridedView::reshaped(const Shape& target) const {
  std::vector<Run> runs = runs_of(*this);
  if (runs.empty()) runs.push_back({1, 1});
  StridedView view{target, std::vector<Dim>(target.size()), offset};
  size_t current = 0;
  for (size_t axis = target.size(); axis-- > 0;) {
    const bool is_last_run = current + 1 == runs.size();
    Run& run = runs[current];
    view.strides[axis] = run.stride;
    run.stride = run.stride * target[axis];
    // The outermost run takes whatever is left, since a reshape keeps the number of elements.
    if (is_last_run) continue;
    const std::optional<Dim> rest = exact_quotient(run.extent, target[axis]);
    if (!rest) return std::nullopt;
    run.extent = *rest;
    if (run.extent == 1) ++current;
  }
  return current + 1 == runs.size() ? std::optional(view) : std::nullopt;
}

StridedView StridedView::transposed(const std::vector<int64_t>& permutation) const {
  StridedView view{{}, {}, offset};
  for (const int64_t axis : permutation) {
    view.shape.push_back(shape[axis]);
    view.strides.push_back(strides[axis]);
  }
  return view;
}

std::optional<StridedView> StridedView::through(const Node& node) const {
  if (node.prim == Prim::reshape) return reshaped(node.shape);
  if (node.prim == Prim::transpose) return transposed(node.ints);
  if (node.prim != Prim::slice && node.prim != Prim::broadcast) return std::nullopt;

  StridedView view{node.shape, strides, offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (node.prim == Prim::slice) {
      if (node.ints[axis] < 0) return std::nullopt;
      view.offset = view.offset + node.dims[axis] * strides[axis];
      view.strides[axis] = strides[axis] * node.ints[axis];
    } else if (shape[axis] != node.shape[axis]) {
      // 0 where the axis has extent 1, which may be known only at run time.
      view.strides[axis] = strides[axis] * min(max(shape[axis] - 1, 0), 1);
    }
  }
  return view;
}

}  // namespace graphc

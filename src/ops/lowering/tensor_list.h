#pragma once

#include <optional>
#include <vector>

#include "ops/op_context.h"

namespace graphc {

/// What all the tensors that were ever written to a family of lists have in common.
struct ListFacts {
  std::optional<DType> dtype;
  bool ranks_differ = false;
  std::vector<std::optional<Dim>> dims;

  /// `x` is the type of one more element. Throws Unsupported if it has another dtype.
  void learn(const ResultType& x);
  bool operator==(const ListFacts&) const = default;
};

/// A list of tensors as two tensors, which loops and branches carry as they do any others: the
/// elements end to end, and a row for each with its size, its rank and its dims. The rows are read
/// to the host only for what `facts` leave open.
class TensorList {
public:
  static Tensors empty(Builder& builder, DType dtype);
  TensorList(const Tensors& parts, ListFacts facts);

  Tensors parts() const { return {elements_, rows_}; }
  Dim length() const { return rows_.dim(0); }

  /// `declared_rank` serves where the elements differ in rank, or none was written yet.
  Value read(const Dim& index, int declared_rank) const;
  /// The list with `inserted` in place of the elements in [first, end).
  TensorList spliced(const Dim& first, const Dim& end, const Tensors& inserted) const;
  TensorList between(const Dim& first, const Dim& end) const;

  Value stacked(int64_t axis, int declared_rank) const;
  Value concatenated(int64_t axis, int declared_rank) const;
  /// Each element's extent on `axis`.
  Value extents(int axis) const;

private:
  int rank_or(int declared_rank) const;
  std::optional<Dim> common_dim(int axis) const;
  Value column(int index) const;
  /// A column in which every row must hold the same number.
  Dim same_in_all(int index) const;
  /// The shape that all elements must have, apart from `free_axis`, which is left 0.
  Shape common_shape(int rank, int free_axis) const;
  /// Where the element at `index` starts.
  Dim offset_of(const Dim& index) const;

  Value elements_;
  Value rows_;
  ListFacts facts_;
};

}  // namespace graphc

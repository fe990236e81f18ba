#pragma once

#include <optional>

#include "codegen/specialization.h"
#include "graph/product.h"
#include "kernel/product_cost.h"

// The sizes that a product's variants are written for, where its key leaves them unknown.
namespace graphc {

/// The part that a kernel plays in an OptionalSplit.
struct SplitRole : OptionalSplit {
  Symbol symbol;  ///< That of `is_split`.
  bool gives_pieces = false;
};

std::optional<SplitRole> split_role_of(const Function& function);

/// The usual case, at the sizes at which this kernel does the multiplying.
Specialization usual_product_case(const Function& function);

// These take that case's function.

ProductForm form_for(const Function& usual, const GpuTarget& target);
/// What the kernel's largest tile should suit.
ProductSize large_size_of(const Function& usual, const std::optional<SplitRole>& role);
/// And its smallest, if no tile is at work below `extent` rows or columns.
ProductSize small_size_of(const Function& usual, const std::optional<SplitRole>& role,
                          int64_t extent);

/// The one extent of a product's result that is unknown.
struct UnknownExtent {
  int64_t ProductSize::*member;
  Dim value;
};

/// Nothing unless there is just one.
std::optional<UnknownExtent> unknown_extent_of(const Function& usual);

}  // namespace graphc

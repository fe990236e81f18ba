#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "check/reference/error_bound.h"

// Sorts, searches, scatters and faults.
namespace graphc::reference {

inline bool is_indexing(Prim prim) {
  const Family family = family_of(prim);
  return family == Family::ordering || family == Family::scatter || family == Family::fault;
}

Array evaluate_indexing(const SizedNode& sized, const std::vector<Array>& operands);
Bounded bound_indexing(const SizedNode& sized, const std::vector<Bounded>& operands);

/// A value and its radius.
using Doubted = std::pair<Cell, double>;
using OperandReader = std::function<Doubted(size_t operand, int64_t position)>;

/// One element of a search, a scatter or a fault. `length` is indexed_length of the operands.
Doubted indexed_element(const SizedNode& sized, int64_t length, int64_t position,
                        const OperandReader& read);
/// The length of a search's rows, a scatter's number of items, or a fault's number of indices.
int64_t indexed_length(Prim prim, const std::vector<int64_t>& first,
                       const std::vector<int64_t>& second);

}  // namespace graphc::reference

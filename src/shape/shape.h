#pragma once

#include <map>
#include <string>
#include <vector>

#include "shape/dim.h"

namespace graphc {

using Shape = std::vector<Dim>;

Dim element_count(const Shape& shape);
/// In elements, for row-major order.
std::vector<Dim> contiguous_strides(const Shape& shape);
bool is_static(const Shape& shape);
Shape to_shape(const std::vector<int64_t>& dims);
/// Such as "[S0, 3, 224, 224]".
std::string to_string(const Shape& shape);

/// The values of symbols in one run.
class Bindings {
public:
  void bind(Symbol symbol, int64_t value) { values_[symbol] = value; }
  bool has(Symbol symbol) const { return values_.contains(symbol); }

  // These throw InputError if a symbol has no value.
  int64_t evaluate(const Dim& dim) const;
  std::vector<int64_t> evaluate(const Shape& shape) const;

private:
  std::map<Symbol, int64_t> values_;
};

}  // namespace graphc

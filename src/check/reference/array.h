#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tensor/tensor.h"

namespace graphc::reference {

/// One element. The dtype says which member it is: `real` for floats, otherwise `integer`.
union Cell {
  double real;
  int64_t integer;
};

inline Cell real_cell(double value) { return {.real = value}; }
inline Cell integer_cell(int64_t value) { return {.integer = value}; }
inline double as_real(Cell cell, DType dtype) {
  return is_float(dtype) ? cell.real : static_cast<double>(cell.integer);
}

int64_t product_of(const std::vector<int64_t>& dims);
/// The index on each axis of the element at a row-major position.
std::vector<int64_t> coordinates_of(int64_t position, std::vector<int64_t> dims);

/// A strided view of shared cells, so that most movement costs nothing.
struct Array {
  DType dtype = DType::opaque;
  std::vector<int64_t> dims;
  std::vector<int64_t> strides;
  int64_t offset = 0;
  std::shared_ptr<Cell[]> cells;

  /// Dense, with elements that are yet to be written.
  static Array allocate(DType dtype, std::vector<int64_t> dims);
  /// Dense, with no cells: it only maps positions.
  static Array layout_of(std::vector<int64_t> dims);
  static Array filled(DType dtype, std::vector<int64_t> dims, Cell value);
  static Array from_tensor(const Tensor& tensor, std::vector<int64_t> dims);

  int64_t count() const { return product_of(dims); }
  /// Where in `cells` the element at a row-major position is.
  int64_t offset_at(int64_t position) const;
  bool is_dense() const;
  Array dense_copy() const;
  /// Axis k of the result is axis `order[k]` of this.
  Array transposed(const std::vector<int64_t>& order) const;
  /// With `axes` moved to the end, in their order.
  Array with_axes_last(const std::vector<int64_t>& axes) const;
  Tensor to_tensor() const;
};

/// Visits an array's elements in row-major order.
class Cursor {
public:
  explicit Cursor(const Array& array);

  Cell& next() {
    Cell& cell = cells_[position_];
    position_ += inner_.stride;
    if (++inner_.index == inner_.extent) carry();
    return cell;
  }

private:
  struct Axis {
    int64_t extent = 1;
    int64_t stride = 0;
    int64_t index = 0;
  };

  void carry();

  Cell* cells_;
  int64_t position_;
  Axis inner_;
  std::vector<Axis> outer_;  ///< Innermost first.
};

/// The two have equally many elements.
void copy_elements(const Array& from, const Array& to);

}  // namespace graphc::reference

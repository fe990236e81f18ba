#include "check/reference/product.h"

#include <algorithm>
#include <optional>

namespace graphc::reference {
namespace {

using Dims = std::vector<int64_t>;

/// So many factors of the second operand stay in the processor's cache.
constexpr int64_t panel_factors = 1 << 17;

/// Whether an element's offset is the sum of what its index above `boundary` and its index below
/// give alone.
bool splits_at(const Array& array, int64_t boundary) {
  for (size_t axis = array.dims.size(); axis-- > 0 && boundary > 1;) {
    if (array.dims[axis] % boundary == 0) return true;
    if (boundary % array.dims[axis] != 0) return false;
    boundary /= array.dims[axis];
  }
  return true;
}

/// An array's elements as [batch, outer, inner].
class Matrices {
public:
  Matrices(const Array& array, int64_t outer, int64_t inner)
      : array_(splits_at(array, inner) && splits_at(array, outer * inner) ? array
                                                                          : array.dense_copy()),
        size_(outer * inner) {
    for (int64_t i = 0; i < outer; ++i)
      outer_.push_back(array_.offset_at(i * inner) - array_.offset);
    for (int64_t i = 0; i < inner; ++i) inner_.push_back(array_.offset_at(i) - array_.offset);
  }

  const Cell* matrix(int64_t batch) const { return &array_.cells[array_.offset_at(batch * size_)]; }
  /// Offsets within a matrix.
  const Dims& along(bool is_inner) const { return is_inner ? inner_ : outer_; }

private:
  Array array_;
  int64_t size_;
  Dims outer_;
  Dims inner_;
};

/// Reads the rows of the first operand, or the columns of the second.
class LineReader {
public:
  LineReader(const Bounded& operand, int64_t outer, int64_t inner, bool reads_rows)
      : values_(operand.value, outer, inner), reads_rows_(reads_rows) {
    if (!operand.is_exact) radii_.emplace(operand.radius, outer, inner);
  }

  void read(int64_t batch, int64_t line, Factors& factors) const {
    const Cell* values = values_.matrix(batch) + values_.along(!reads_rows_)[line];
    const Cell* radii =
        radii_ ? radii_->matrix(batch) + radii_->along(!reads_rows_)[line] : nullptr;
    const Dims& offsets = values_.along(reads_rows_);
    factors.clear();
    for (size_t k = 0; k < offsets.size(); ++k) {
      factors.add(values[offsets[k]].real, radii_ ? radii[radii_->along(reads_rows_)[k]].real : 0);
    }
  }

private:
  Matrices values_;
  std::optional<Matrices> radii_;
  bool reads_rows_;
};

/// Gives an array that is dense as [batch, row, column] the axes of the product's result.
Array with_result_axes(Array array, const Product& product) {
  std::array<int64_t, 3> strides = {product.rows * product.columns, product.columns, 1};
  array.dims = product.shape;
  array.strides.resize(array.dims.size());
  for (size_t axis = array.dims.size(); axis-- > 0;) {
    int64_t& stride = strides[static_cast<size_t>(product.roles[axis])];
    array.strides[axis] = stride;
    stride *= array.dims[axis];
  }
  return array;
}

}  // namespace

std::array<int64_t, 3> Product::place_of(int64_t position) const {
  std::array<int64_t, 3> place = {0, 0, 0};
  std::array<int64_t, 3> strides = {1, 1, 1};
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    const auto role = static_cast<size_t>(roles[axis]);
    place[role] += position % shape[axis] * strides[role];
    strides[role] *= shape[axis];
  }
  return place;
}

Product describe_product(const SizedNode& sized) {
  const Node& node = *sized.node;
  Product product{.terms = sized.terms, .shape = sized.shape};
  product.rule = {sized.factor_dtype, node.dtype,
                  node.prim == Prim::product && has_flag(node, ProductFlag::tf32),
                  sized.weighs_by_softmax};
  const size_t rank = sized.shape.size();
  for (size_t axis = 0; axis < rank; ++axis) {
    const ProductRole in_matmul = axis + 1 == rank   ? ProductRole::column
                                  : axis + 2 == rank ? ProductRole::row
                                                     : ProductRole::batch;
    const ProductRole role = node.prim == Prim::product ? role_of(node, axis) : in_matmul;
    product.roles.push_back(role);
    (role == ProductRole::batch ? product.batches
     : role == ProductRole::row ? product.rows
                                : product.columns) *= sized.shape[axis];
  }
  return product;
}

Bounded multiply(const SizedNode& sized, const Bounded& a, const Bounded& b, bool with_bounds) {
  const Product product = describe_product(sized);
  const int64_t count = product_of(sized.shape);
  if (count == 0 || product.terms == 0) {
    return Bounded::exactly(Array::filled(sized.node->dtype, sized.shape, real_cell(0)));
  }
  const Array values = Array::allocate(sized.node->dtype, {count});
  const Array radii = Array::allocate(DType::f64, {with_bounds ? count : 0});
  const LineReader rows(a, product.rows, product.terms, true);
  const LineReader columns(b, product.terms, product.columns, false);

  const int64_t width =
      std::min(product.columns, std::max<int64_t>(panel_factors / product.terms, 8));
  std::vector<Factors> panel(width, Factors(product.rule));
  Factors row(product.rule);
  for (int64_t batch = 0; batch < product.batches; ++batch) {
    for (int64_t first = 0; first < product.columns; first += width) {
      const int64_t filled = std::min(width, product.columns - first);
      for (int64_t n = 0; n < filled; ++n) columns.read(batch, first + n, panel[n]);
      for (int64_t m = 0; m < product.rows; ++m) {
        rows.read(batch, m, row);
        const int64_t start = (batch * product.rows + m) * product.columns + first;
        for (int64_t n = 0; n < filled; ++n) {
          const double value = values.cells[start + n].real = dot(row, panel[n], product.rule);
          if (with_bounds)
            radii.cells[start + n].real = bound_dot(row, panel[n], product.rule, value);
        }
      }
    }
  }
  return {with_result_axes(values, product), with_result_axes(radii, product)};
}

}  // namespace graphc::reference

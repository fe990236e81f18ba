#include "codegen/products/product_sizes.h"

#include <algorithm>

#include "codegen/products/operand.h"
#include "codegen/products/product_parts.h"
#include "kernel/operand_views.h"

namespace graphc {
namespace {

/// Stands for every unknown extent of a large product.
constexpr int64_t large_extent = 8192;

ProductSize size_of(const Function& function, int64_t unknown) {
  const std::vector<ProductPart> parts = find_product_parts(function);
  const ProductAxes& axes = parts[0].axes;
  const Node& product = function.nodes[parts[0].products[0]];
  // At least what it is with every symbol at 1.
  const auto extent = [](const Dim& dim, int64_t typical) {
    return dim.is_constant() ? dim.constant()
                             : std::max(evaluate(dim, [](Symbol) { return 1; }), typical);
  };
  ProductSize size{extent(axes.batches, unknown == large_extent ? 64 : 1),
                   extent(axes.rows, unknown),
                   0,
                   extent(axes.depth, 1024),
                   axes.operand_dtype,
                   has_flag(product, ProductFlag::tf32),
                   static_cast<int>(parts[0].products.size()),
                   is_seen_through_window(product.operands[0], function.nodes)};
  if (unknown == large_extent && !axes.rows.is_constant())
    size.rows = std::max(size.rows, 32 * extent(axes.rows, 1));
  for (const ProductPart& part : parts) size.columns += extent(part.axes.columns, unknown);
  if (size.rows > 0 && size.depth > 0 && size.batches > 0) {
    const MatrixOperand left = MatrixOperand::left_of(function, parts[0].products[0]);
    const OperandAccess access =
        choose_access(function, left, GpuTarget::widest_access_bytes / dtype_size(size.dtype));
    size.gathers = access.lanes == 1 && (size.has_window || is_narrow_float(size.dtype));
  }
  return size;
}

/// With the role's tile extent for whichever of the result's extents is unknown.
ProductSize size_in(const Function& function, const SplitRole& role) {
  const int64_t extent = role.tile_extent;
  const ProductAxes axes = find_product_parts(function)[0].axes;
  ProductSize size = size_of(function, 1);
  if (!axes.rows.is_constant()) size.rows = extent;
  if (!axes.columns.is_constant()) size.columns = extent;
  if (!axes.batches.is_constant()) size.batches = (role.gives_pieces ? role.pieces : 1) * extent;
  return size;
}

}  // namespace

std::optional<SplitRole> split_role_of(const Function& function) {
  for (const Node& node : function.nodes) {
    const std::optional<OptionalSplit> split = optional_split_of(node);
    if (const auto symbol = split ? split->is_split.as_symbol() : std::nullopt)
      return SplitRole{*split, *symbol, gives_pieces(node)};
  }
  return std::nullopt;
}

Specialization usual_product_case(const Function& function) {
  Specialization usual(function);
  if (const auto role = split_role_of(function))
    usual.assume_size(role->symbol, role->gives_pieces ? 1 : 0);
  usual.assume_equal_broadcasts();
  return usual;
}

ProductForm form_for(const Function& usual, const GpuTarget& target) {
  return form_of(size_of(usual, large_extent), target);
}

ProductSize large_size_of(const Function& usual, const std::optional<SplitRole>& role) {
  return role && role->gives_pieces ? size_in(usual, *role) : size_of(usual, large_extent);
}

ProductSize small_size_of(const Function& usual, const std::optional<SplitRole>& role,
                          int64_t extent) {
  return role && role->tile_extent > extent ? size_in(usual, *role) : size_of(usual, extent);
}

std::optional<UnknownExtent> unknown_extent_of(const Function& usual) {
  const std::vector<ProductPart> parts = find_product_parts(usual);
  const ProductAxes& axes = parts[0].axes;
  const auto has_known_columns = [](const ProductPart& part) {
    return part.axes.columns.is_constant();
  };
  const bool are_columns_known = std::ranges::all_of(parts, has_known_columns);
  if (is_static({axes.batches, axes.rows}) && !are_columns_known && parts.size() == 1)
    return UnknownExtent{&ProductSize::columns, axes.columns};
  if (!are_columns_known || axes.batches.is_constant() == axes.rows.is_constant())
    return std::nullopt;
  return axes.rows.is_constant() ? UnknownExtent{&ProductSize::batches, axes.batches}
                                 : UnknownExtent{&ProductSize::rows, axes.rows};
}

}  // namespace graphc

#include "codegen/products/product_parts.h"

#include <algorithm>

#include "support/error.h"

namespace graphc {

std::vector<ProductPart> find_product_parts(const Function& function) {
  const std::optional<Anchor> anchor = anchor_of(function);
  ensure(anchor && anchor->kind == Anchor::Kind::product, "a product's schedule gets a product");
  std::vector<ProductPart> parts;
  for (const NodeId id : anchor->nodes) {
    if (parts.empty() || !anchor->links_products) {
      parts.push_back({.axes = ProductAxes(function.nodes[id], function.nodes)});
    }
    parts.back().products.push_back(id);
  }
  for (size_t output = 0; output < function.outputs.size(); ++output) {
    const std::vector<NodeId> behind = nodes_behind(function, {output});
    auto part = std::find_if(parts.begin(), parts.end(), [&](const ProductPart& each) {
      return std::binary_search(behind.begin(), behind.end(), each.products.front());
    });
    if (part == parts.end()) {
      const Dim elements = element_count(function.nodes[function.outputs[output]].shape);
      part = std::find_if(parts.begin(), parts.end(), [&](const ProductPart& each) {
        return element_count(each.axes.shape) == elements;
      });
    }
    ensure(part != parts.end(), "each output has the elements of some product");
    part->outputs.push_back(output);
  }
  return parts;
}

}  // namespace graphc

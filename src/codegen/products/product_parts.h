#pragma once

#include <vector>

#include "codegen/schedules/schedule.h"
#include "kernel/product_axes.h"
#include "kernel/product_cost.h"

// The schedules for products. Each takes a function whose anchor is a product.
namespace graphc {

/// Products that a thread needs at the same position, with the outputs that follow from them. Each
/// part has blocks of its own. All products of a kernel share their left operand.
struct ProductPart {
  std::vector<NodeId> products;
  std::vector<size_t> outputs;
  ProductAxes axes;
};

std::vector<ProductPart> find_product_parts(const Function& function);

/// A block computes a tile of the results from tiles of the operands in shared memory.
Schedule schedule_tiled_product(const ScheduleRequest& request, const TileConfig& tile);

/// A team of threads streams each line of one operand past the other's few rows. If their number is
/// unknown, the schedule holds for up to `most_rows`, and a block takes `most_few_rows` of them.
Schedule schedule_few_rows(const ScheduleRequest& request, bool left_is_few, int64_t most_rows);

/// A thread sums a few neighbouring results alone, and fetches what their windows share just once.
Schedule schedule_direct_product(const ScheduleRequest& request);

}  // namespace graphc

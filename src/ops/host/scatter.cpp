#include "ops/families.h"
#include "ops/host/host_step.h"
#include "ops/movement/axes.h"

// Ops that write where their indices say. A kernel computes each result element by itself, so it
// cannot do that.
namespace graphc {
namespace {

using namespace movement;

void lower_scatter(OpContext& op) { keep_for_host(op, all_inputs(op), {type_of(op.tensor(0))}); }

void lower_unpool(OpContext& op) {
  const Value x = op.tensor(0);
  require_rank(x, 4, "the input");
  if (is_channel_last(op)) unsupported("channels that come last");
  const Shape size = op.dims(2, "output_size");
  require_count(size.size(), 2, "output sizes");
  const Shape shape = {x.dim(0), x.dim(1), size[0], size[1]};
  keep_for_host(op, {x, op.tensor(1)}, {ResultType::of(x.dtype(), shape)});
}

}  // namespace

void add_scatter_ops(OpTable& table) {
  for (const char* name :
       {"scatter", "scatter_nd_add", "put_along_axis", "index_put", "index_add"}) {
    table.add(name, OpClass::host, lower_scatter);
  }
  table.add("unpool", OpClass::host, lower_unpool);
}

}  // namespace graphc

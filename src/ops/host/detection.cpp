#include "ops/families.h"
#include "ops/host/host_step.h"
#include "ops/movement/axes.h"

// The last stages of detectors and of sequence models.
namespace graphc {
namespace {

using namespace movement;

ResultType rows_of(DType dtype, const Dim& width) { return {dtype, {found_by_host, width}}; }

/// Gives rows of label, score and box; the index of each; and the number of rows of each image.
void lower_multiclass_nms(OpContext& op) {
  const Value boxes = op.tensor(0);
  const Value scores = op.tensor(1);
  require_rank(boxes, 3, "the boxes");
  if (boxes.dim(2).is_constant() && boxes.dim(2) != 4) unsupported("boxes that are polygons");
  const bool has_batch_axis = scores.rank() == 3;
  if (!has_batch_axis && !op.has(2)) unsupported("images that only a LoD tells apart");
  const Dim images = has_batch_axis ? scores.dim(0) : op.tensor(2).dim(0);
  keep_for_host(op, all_inputs(op),
                {rows_of(boxes.dtype(), 6), rows_of(DType::i32, 1), {DType::i32, {images}}});
}

void lower_nms(OpContext& op) {
  keep_for_host(op, {op.tensor(0)}, {{DType::i64, {found_by_host}}});
}

void lower_generate_proposals(OpContext& op) {
  const Value scores = op.tensor(0);
  keep_for_host(
      op, all_inputs(op),
      {rows_of(scores.dtype(), 4), rows_of(scores.dtype(), 1), {DType::i32, {scores.dim(0)}}});
}

/// The step gives each level's boxes, each level's counts, and then the order to restore.
void lower_distribute_proposals(OpContext& op) {
  if (!op.has(1)) unsupported("images that only a LoD tells apart");
  const Value boxes = op.tensor(0);
  const auto levels = std::ssize(op.declared(0).elements);
  std::vector<ResultType> types(levels, rows_of(boxes.dtype(), 4));
  types.insert(types.end(), levels, ResultType::of(DType::i32, {op.tensor(1).dim(0)}));
  types.push_back(ResultType::of(DType::i32, {boxes.dim(0), 1}));
  op.doubt_declared_shapes();
  const Tensors results = op.step(op.name(), op.attributes(), all_inputs(op), types);
  op.set(0, Tensors(results.begin(), results.begin() + levels));
  op.set(1, Tensors(results.begin() + levels, results.end() - 1));
  op.set(2, results.back());
}

void lower_region_pooling(OpContext& op) {
  const Value x = op.tensor(0);
  require_rank(x, 4, "the input");
  if (!op.has(2)) op.builder().require_equal(x.dim(0), 1);
  const Shape shape = {op.tensor(1).dim(0), x.dim(1), positive_attribute(op, "pooled_height"),
                       positive_attribute(op, "pooled_width")};
  keep_for_host(op, all_inputs(op), {ResultType::of(x.dtype(), shape)});
}

void lower_viterbi_decode(OpContext& op) {
  const Value potentials = op.tensor(0);
  require_rank(potentials, 3, "the potentials");
  const Dim batch = potentials.dim(0);
  keep_for_host(op, all_inputs(op),
                {{potentials.dtype(), {batch}}, {DType::i64, {batch, found_by_host}}});
}

}  // namespace

void add_detection_ops(OpTable& table) {
  table.add("multiclass_nms3", OpClass::host, lower_multiclass_nms);
  table.add("matrix_nms", OpClass::host, lower_multiclass_nms);
  table.add("nms", OpClass::host, lower_nms);
  table.add("generate_proposals", OpClass::host, lower_generate_proposals);
  table.add("distribute_fpn_proposals", OpClass::host, lower_distribute_proposals);
  table.add("roi_align", OpClass::host, lower_region_pooling);
  table.add("roi_pool", OpClass::host, lower_region_pooling);
  table.add("viterbi_decode", OpClass::host, lower_viterbi_decode);
  table.add("gather_tree", OpClass::host,
            [](OpContext& op) { keep_for_host(op, all_inputs(op), {type_of(op.tensor(0))}); });
}

}  // namespace graphc

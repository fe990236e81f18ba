#include <algorithm>
#include <cmath>

#include "host/boxes.h"
#include "host/host_table.h"
#include "host/tensors.h"

// Non-maximum suppression.
namespace graphc::host {
namespace {

using Candidates = std::vector<Candidate>;

/// For each image and each class, the boxes that score above the threshold, best first.
using Contest = std::vector<std::vector<Candidates>>;

bool has_batch_axis(const HostCall& call) { return input_of(call, 1).dims.size() == 3; }

/// Boxes of [images, boxes, 4] are shared by the classes, with scores of [images, classes, boxes].
/// Boxes of [boxes, classes, 4] have scores of [boxes, classes], and a count for each image.
Contest contest_of(const HostCall& call) {
  const Tensor& boxes = input_of(call, 0, {any, any, 4});
  const bool is_batched = has_batch_axis(call);
  const int64_t rows = boxes.dims[0], columns = boxes.dims[1];
  const Tensor& scores =
      input_of(call, 1, is_batched ? Dims{rows, any, columns} : Dims{rows, columns});
  const int64_t classes = scores.dims[1];
  const std::vector<int64_t> owners =
      is_batched ? Dims{} : images_of_boxes(input_of(call, 2), rows);
  const int64_t background = call.attributes.integer("background_label", 0);
  const auto threshold = static_cast<float>(call.attributes.real("score_threshold"));

  Contest contest(is_batched ? rows : call.inputs[2].element_count(),
                  std::vector<Candidates>(classes));
  for (int64_t i = 0; i < scores.element_count(); ++i) {
    const auto score = static_cast<float>(scores.real_at(i));
    const int64_t label = is_batched ? i / columns % classes : i % classes;
    if (!(score > threshold) || label == background) continue;
    const int64_t image = is_batched ? i / columns / classes : owners[i / classes];
    const int64_t index = is_batched ? image * columns + i % columns : i;
    contest[image][label].push_back({box_at(boxes, index), score, index, label});
  }
  for (std::vector<Candidates>& image : contest) {
    for (Candidates& of_class : image) keep_best(of_class, call.attributes.integer("nms_top_k"));
  }
  return contest;
}

std::vector<Tensor> detection_tensors(DType dtype, const std::vector<Candidates>& images) {
  std::vector<float> rows;
  std::vector<int64_t> indices, counts;
  for (const Candidates& detections : images) {
    counts.push_back(std::ssize(detections));
    for (const auto& [box, score, index, label] : detections) {
      rows.insert(rows.end(),
                  {static_cast<float>(label), score, box.left, box.top, box.right, box.bottom});
      indices.push_back(index);
    }
  }
  return {tensor_of(dtype, {std::ssize(indices), 6}, rows),
          tensor_of(DType::i32, {std::ssize(indices), 1}, indices),
          tensor_of(DType::i32, {std::ssize(counts)}, counts)};
}

float inclusive_of(const Attributes& attributes) {
  return attributes.flag("normalized", true) ? 0 : 1;
}

/// Lists each image's detections by class. Within a class they go by score or, if each class has
/// its own boxes, by index.
std::vector<Tensor> multiclass_nms(const HostCall& call) {
  const Attributes& attributes = call.attributes;
  const Suppression rule{static_cast<float>(attributes.real("nms_threshold", 0.3)),
                         static_cast<float>(attributes.real("nms_eta", 1)),
                         inclusive_of(attributes)};
  const bool by_index = !has_batch_axis(call);
  const auto listing_order = [by_index](const Candidate& a, const Candidate& b) {
    return a.label != b.label ? a.label < b.label : by_index && a.index < b.index;
  };
  std::vector<Candidates> images;
  for (const std::vector<Candidates>& classes : contest_of(call)) {
    Candidates& detections = images.emplace_back();
    for (const Candidates& of_class : classes) {
      const Candidates kept = suppress(of_class, rule);
      detections.insert(detections.end(), kept.begin(), kept.end());
    }
    std::stable_sort(detections.begin(), detections.end(), listing_order);
    keep_best(detections, attributes.integer("keep_top_k"));
    std::stable_sort(detections.begin(), detections.end(), listing_order);
  }
  return detection_tensors(call.inputs[0].dtype, images);
}

/// Lowers each score by the box's overlaps with better boxes, sparing it as far as those are
/// overlapped themselves.
Candidates decay_scores(Candidates candidates, const Attributes& attributes) {
  const bool is_gaussian = attributes.flag("use_gaussian");
  const auto sigma = static_cast<float>(attributes.real("gaussian_sigma", 2));
  const float inclusive = inclusive_of(attributes);
  std::vector<float> worst_overlaps(candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    float decay = 1;
    for (size_t better = 0; better < i; ++better) {
      const float overlap =
          intersection_over_union(candidates[i].box, candidates[better].box, inclusive);
      const float spared = worst_overlaps[better];
      worst_overlaps[i] = std::max(worst_overlaps[i], overlap);
      decay = std::min(decay, is_gaussian ? std::exp((spared * spared - overlap * overlap) * sigma)
                                          : (1 - overlap) / (1 - spared));
    }
    candidates[i].score *= decay;
  }
  return candidates;
}

std::vector<Tensor> matrix_nms(const HostCall& call) {
  const auto threshold = static_cast<float>(call.attributes.real("post_threshold", 0));
  std::vector<Candidates> images;
  for (const std::vector<Candidates>& classes : contest_of(call)) {
    Candidates& detections = images.emplace_back();
    for (const Candidates& of_class : classes) {
      for (const Candidate& candidate : decay_scores(of_class, call.attributes)) {
        if (candidate.score > threshold) detections.push_back(candidate);
      }
    }
    keep_best(detections, call.attributes.integer("keep_top_k"));
  }
  return detection_tensors(call.inputs[0].dtype, images);
}

/// The boxes come best first. Unlike the other ops, this one keeps boxes without area.
std::vector<Tensor> nms(const HostCall& call) {
  const Tensor& boxes = input_of(call, 0, {any, 4});
  const auto threshold = static_cast<float>(call.attributes.real("threshold", 1));
  std::vector<int64_t> kept;
  for (int64_t index = 0; index < boxes.dims[0]; ++index) {
    const Box box = box_at(boxes, index);
    const auto overlaps = [&](int64_t other) {
      return intersection_over_union(box, box_at(boxes, other), 0) > threshold;
    };
    if (std::none_of(kept.begin(), kept.end(), overlaps)) kept.push_back(index);
  }
  return {tensor_of(DType::i64, {std::ssize(kept)}, kept)};
}

}  // namespace

std::vector<HostOp> suppression_ops() {
  return {{"multiclass_nms3", multiclass_nms}, {"matrix_nms", matrix_nms}, {"nms", nms}};
}

}  // namespace graphc::host

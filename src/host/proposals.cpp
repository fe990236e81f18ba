#include <algorithm>
#include <cmath>

#include "host/boxes.h"
#include "host/host_table.h"
#include "host/tensors.h"

// The region proposals of two-stage detectors.
namespace graphc::host {
namespace {

float inclusive_of(const Attributes& attributes) {
  return attributes.flag("pixel_offset", true) ? 1 : 0;
}

/// Moves and stretches one axis of an anchor, [near, far], and clips it to the image.
void decode_axis(float& near, float& far, float shift, float growth, float limit, float inclusive) {
  const float largest_growth = std::log(1000.0F / 16);
  const float size = far - near + inclusive;
  const float centre = shift * size + (near + size / 2);
  const float half = std::exp(std::min(growth, largest_growth)) * size / 2;
  near = std::max(std::min(centre - half, limit - inclusive), 0.0F);
  far = std::max(std::min(centre + half - inclusive, limit - inclusive), 0.0F);
}

/// The best anchors of one image, decoded, without those that come out too small. Scores and
/// deltas are [images, anchors (* 4), H, W], while anchors and variances are [H, W, anchors, 4].
std::vector<Candidate> decoded_anchors(const HostCall& call, int64_t image) {
  const Tensor& scores = call.inputs[0];
  const int64_t kinds = scores.dims[1], cells = product(scores.dims, 2);
  const Tensor& deltas =
      input_of(call, 1, {scores.dims[0], 4 * kinds, scores.dims[2], scores.dims[3]});
  const Tensor& sizes = input_of(call, 2, {scores.dims[0], 2});
  const Tensor& anchors = input_of(call, 3);
  const Tensor& variances = input_of(call, 4);
  if (std::min(anchors.element_count(), variances.element_count()) != 4 * kinds * cells) {
    throw InputError("the anchors do not match the scores");
  }
  const auto element = [&](int64_t index, int64_t planes, int64_t plane) {
    return ((image * kinds + index % kinds) * planes + plane) * cells + index / kinds;
  };
  std::vector<Candidate> candidates;
  for (int64_t index = 0; index < kinds * cells; ++index) {
    const auto score = static_cast<float>(scores.real_at(element(index, 1, 0)));
    candidates.push_back({box_at(anchors, index), score, index});
  }
  const int64_t limit = call.attributes.integer("pre_nms_top_n");
  keep_best(candidates, limit > 0 ? limit : -1);

  const float inclusive = inclusive_of(call.attributes);
  const auto height = static_cast<float>(sizes.real_at(2 * image));
  const auto width = static_cast<float>(sizes.real_at(2 * image + 1));
  for (Candidate& candidate : candidates) {
    const auto delta = [&](int i) {
      return static_cast<float>(variances.real_at(4 * candidate.index + i) *
                                deltas.real_at(element(candidate.index, 4, i)));
    };
    decode_axis(candidate.box.left, candidate.box.right, delta(0), delta(2), width, inclusive);
    decode_axis(candidate.box.top, candidate.box.bottom, delta(1), delta(3), height, inclusive);
  }
  const float least = std::max(static_cast<float>(call.attributes.real("min_size")), 1.0F);
  std::erase_if(candidates, [&](const Candidate& candidate) {
    const Box& box = candidate.box;
    return !(box.right - box.left + inclusive >= least &&
             box.bottom - box.top + inclusive >= least);
  });
  return candidates;
}

std::vector<Tensor> generate_proposals(const HostCall& call) {
  const Attributes& attributes = call.attributes;
  const Tensor& scores = input_of(call, 0, {any, any, any, any});
  const Suppression rule{static_cast<float>(attributes.real("nms_thresh")),
                         static_cast<float>(attributes.real("eta", 1)), inclusive_of(attributes)};
  const int64_t limit = attributes.integer("post_nms_top_n");
  std::vector<float> corners, best_scores;
  std::vector<int64_t> counts;
  for (int64_t image = 0; image < scores.dims[0]; ++image) {
    std::vector<Candidate> proposals = decoded_anchors(call, image);
    if (rule.threshold > 0) {
      proposals = suppress(proposals, rule);
      keep_best(proposals, limit > 0 ? limit : -1);
    }
    // Later stages expect a box for every image, so an empty one stands in.
    if (proposals.empty()) proposals.emplace_back();
    counts.push_back(std::ssize(proposals));
    for (const Candidate& proposal : proposals) {
      const Box& box = proposal.box;
      corners.insert(corners.end(), {box.left, box.top, box.right, box.bottom});
      best_scores.push_back(proposal.score);
    }
  }
  const int64_t total = std::ssize(best_scores);
  return {tensor_of(scores.dtype, {total, 4}, corners),
          tensor_of(scores.dtype, {total, 1}, best_scores),
          tensor_of(DType::i32, {scores.dims[0]}, counts)};
}

/// The level of the feature pyramid that suits a box's size, counted from the lowest.
int64_t level_of(const Box& box, const Attributes& attributes, int64_t levels) {
  const float scale = std::sqrt(area(box, inclusive_of(attributes)));
  const float level =
      std::floor(std::log2(scale / static_cast<float>(attributes.real("refer_scale")) + 1e-6F) +
                 static_cast<float>(attributes.real("refer_level")));
  return std::clamp<int64_t>(truncate_to(DType::i32, level - attributes.real("min_level")), 0,
                             levels - 1);
}

std::vector<Tensor> distribute_proposals(const HostCall& call) {
  const Tensor& boxes = input_of(call, 0, {any, 4});
  const Tensor& counts = input_of(call, 1, {any});
  const int64_t levels = std::ssize(call.results) / 2;
  if (levels == 0) throw InputError("there are no levels");
  const std::vector<int64_t> images = images_of_boxes(counts, boxes.dims[0]);
  std::vector<std::vector<int64_t>> members(levels), level_counts(levels, Dims(counts.dims[0]));
  for (int64_t index = 0; index < boxes.dims[0]; ++index) {
    const int64_t level = level_of(box_at(boxes, index), call.attributes, levels);
    members[level].push_back(index);
    ++level_counts[level][images[index]];
  }
  std::vector<Tensor> results;
  std::vector<int64_t> places(boxes.dims[0]);
  int64_t place = 0;
  for (const std::vector<int64_t>& indices : members) {
    results.push_back(take_positions(boxes, 0, indices));
    for (const int64_t index : indices) places[index] = place++;
  }
  for (const auto& per_image : level_counts)
    results.push_back(tensor_of(DType::i32, counts.dims, per_image));
  results.push_back(tensor_of(DType::i32, {boxes.dims[0], 1}, places));
  return results;
}

}  // namespace

std::vector<HostOp> proposal_ops() {
  return {{"generate_proposals", generate_proposals},
          {"distribute_fpn_proposals", distribute_proposals}};
}

}  // namespace graphc::host

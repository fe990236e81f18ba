#include "host/boxes.h"

#include <algorithm>
#include <cmath>

#include "host/tensors.h"

namespace graphc::host {

Box box_at(const Tensor& boxes, int64_t index) {
  const auto side = [&](int i) { return static_cast<float>(boxes.real_at(4 * index + i)); };
  return {side(0), side(1), side(2), side(3)};
}

float area(const Box& box, float inclusive) {
  if (box.right < box.left || box.bottom < box.top) return 0;
  return (box.right - box.left + inclusive) * (box.bottom - box.top + inclusive);
}

float intersection_over_union(const Box& a, const Box& b, float inclusive) {
  if (b.left > a.right || b.right < a.left || b.top > a.bottom || b.bottom < a.top) return 0;
  const float shared = (std::min(a.right, b.right) - std::max(a.left, b.left) + inclusive) *
                       (std::min(a.bottom, b.bottom) - std::max(a.top, b.top) + inclusive);
  return shared / (area(a, inclusive) + area(b, inclusive) - shared);
}

void keep_best(std::vector<Candidate>& candidates, int64_t limit) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) {
                     return a.score > b.score || (std::isnan(b.score) && !std::isnan(a.score));
                   });
  if (limit >= 0 && limit < std::ssize(candidates)) candidates.resize(limit);
}

std::vector<Candidate> suppress(const std::vector<Candidate>& candidates, Suppression rule) {
  std::vector<Candidate> kept;
  for (const Candidate& candidate : candidates) {
    const auto is_apart = [&](const Candidate& other) {
      return intersection_over_union(candidate.box, other.box, rule.inclusive) <= rule.threshold;
    };
    if (!std::all_of(kept.begin(), kept.end(), is_apart)) continue;
    kept.push_back(candidate);
    if (rule.decay < 1 && rule.threshold > 0.5F) rule.threshold *= rule.decay;
  }
  return kept;
}

std::vector<int64_t> images_of_boxes(const Tensor& counts, int64_t total) {
  std::vector<int64_t> images;
  for (int64_t image = 0; image < counts.element_count(); ++image) {
    const int64_t count = counts.integer_at(image);
    if (count < 0 || count > total - std::ssize(images)) {
      throw InputError("image {} cannot have {} of the {} boxes", image, count, total);
    }
    images.insert(images.end(), count, image);
  }
  if (std::ssize(images) != total) {
    throw InputError("the images have {} of the {} boxes", images.size(), total);
  }
  return images;
}

}  // namespace graphc::host

#pragma once

#include <cstdint>
#include <vector>

#include "tensor/tensor.h"

// What the detection ops share. They work in float32, so that ties fall as Paddle's do.
namespace graphc::host {

struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;
};

/// The box whose four numbers start at element 4 * `index`.
Box box_at(const Tensor& boxes, int64_t index);

/// `inclusive` is 1 where a box includes its far corner, as boxes in whole pixels do; otherwise 0.
float area(const Box& box, float inclusive);
float intersection_over_union(const Box& a, const Box& b, float inclusive);

struct Candidate {
  Box box;
  float score = 0;
  int64_t index = 0;  ///< Of the box, in its tensor.
  int64_t label = 0;
};

/// Sorts by falling score, equal scores in their order, and keeps `limit` unless that is negative.
void keep_best(std::vector<Candidate>& candidates, int64_t limit);

struct Suppression {
  float threshold = 0;
  float decay = 1;  ///< Lowers a threshold above 0.5 after each box that is kept.
  float inclusive = 0;
};

/// Drops each candidate that overlaps an earlier kept one by more than the threshold.
std::vector<Candidate> suppress(const std::vector<Candidate>& candidates, Suppression rule);

/// The image of each of `total` boxes, given the number of boxes of each image.
std::vector<int64_t> images_of_boxes(const Tensor& counts, int64_t total);

}  // namespace graphc::host

#include <algorithm>

#include "host/host_table.h"
#include "host/tensors.h"

// Ops that trace the best path through a sequence.
namespace graphc::host {
namespace {

/// Writes the best tags of one sequence to `path`, and returns their score. With `has_ends`, the
/// last row of the transitions scores the first tag, and the row before it the last tag.
template <typename T>
T best_path(const T* potentials, const std::vector<T>& transitions, int64_t tags, int64_t length,
            bool has_ends, int64_t* path) {
  std::vector<T> scores(potentials, potentials + tags), next(tags);
  const auto add_row = [&](int64_t row) {
    for (int64_t tag = 0; tag < tags; ++tag) scores[tag] += transitions[row * tags + tag];
  };
  if (has_ends) add_row(tags - 1);
  std::vector<int64_t> predecessors(length * tags);
  for (int64_t step = 1; step < length; ++step) {
    for (int64_t tag = 0; tag < tags; ++tag) {
      const auto through = [&](int64_t from) {
        return scores[from] + transitions[from * tags + tag];
      };
      int64_t& best = predecessors[step * tags + tag];
      for (int64_t from = 1; from < tags; ++from) {
        if (through(from) > through(best)) best = from;
      }
      next[tag] = through(best) + potentials[step * tags + tag];
    }
    scores.swap(next);
  }
  if (has_ends && length > 0) add_row(tags - 2);

  const auto winner = std::max_element(scores.begin(), scores.end());
  for (int64_t step = length - 1, tag = winner - scores.begin(); step >= 0; --step) {
    path[step] = tag;
    tag = predecessors[step * tags + tag];
  }
  return *winner;
}

template <typename T>
std::vector<Tensor> viterbi_decode_in(const HostCall& call) {
  const Tensor& input = input_of(call, 0, {any, any, any});
  const int64_t batch = input.dims[0], steps = input.dims[1], tags = input.dims[2];
  const bool has_ends = call.attributes.flag("include_bos_eos_tag", true);
  if (steps == 0 || tags < (has_ends ? 2 : 1)) throw InputError("there are too few steps or tags");
  const std::vector<T> potentials = values_of<T>(input);
  const std::vector<T> transitions = values_of<T>(input_of(call, 1, {tags, tags}));
  const std::vector<int64_t> lengths = values_of<int64_t>(input_of(call, 2, {batch}));
  int64_t longest = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > steps)
      throw InputError("{} steps cannot have length {}", steps, length);
    longest = std::max(longest, length);
  }
  std::vector<T> scores(batch);
  std::vector<int64_t> paths(batch * longest);
  for (int64_t item = 0; item < batch; ++item) {
    scores[item] = best_path(potentials.data() + item * steps * tags, transitions, tags,
                             lengths[item], has_ends, paths.data() + item * longest);
  }
  return {tensor_of(input.dtype, {batch}, scores), tensor_of(DType::i64, {batch, longest}, paths)};
}

std::vector<Tensor> viterbi_decode(const HostCall& call) {
  const bool is_double = input_of(call, 0).dtype == DType::f64;
  return is_double ? viterbi_decode_in<double>(call) : viterbi_decode_in<float>(call);
}

/// Follows each beam of [steps, batch, beams] back through its parents.
std::vector<Tensor> gather_tree(const HostCall& call) {
  const Tensor& ids = input_of(call, 0, {any, any, any});
  const Tensor& parents = input_of(call, 1, ids.dims);
  const int64_t beams = ids.dims[2], per_step = ids.dims[1] * beams;
  Tensor result = ids;
  for (int64_t slot = 0; slot < per_step; ++slot) {
    int64_t beam = slot % beams;
    for (int64_t step = ids.dims[0] - 1; step >= 0; --step) {
      const int64_t source = step * per_step + slot / beams * beams + checked_index(beam, beams);
      copy_elements(result, step * per_step + slot, ids, source);
      beam = parents.integer_at(source);
    }
  }
  return {std::move(result)};
}

}  // namespace

std::vector<HostOp> decoding_ops() {
  return {{"viterbi_decode", viterbi_decode}, {"gather_tree", gather_tree}};
}

}  // namespace graphc::host

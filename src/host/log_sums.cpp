// Ops that add up probabilities by their logarithms, one step after another.

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/host_table.h"
#include "host/tensors.h"

namespace graphc::host {
namespace {

double log_add_exp(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return std::max(a, b) + std::log1p(std::exp(std::min(a, b) - std::max(a, b)));
}

std::vector<Tensor> logcumsumexp(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const Attributes& attributes = call.attributes;
  // Paddle copies a lone element, even for an exclusive total.
  if (x.element_count() == 1) return {x};
  const AroundAxis lines(x.dims, attributes.flag("flatten") ? 0 : attributes.integer("axis", -1));
  const bool reverses = attributes.flag("reverse");
  const bool is_exclusive = attributes.flag("exclusive");
  // Paddle starts from the lowest finite number, and not from -inf.
  const double nothing = x.dtype == DType::f64 ? std::numeric_limits<double>::lowest()
                                               : std::numeric_limits<float>::lowest();
  std::vector<double> values = values_of<double>(x);
  for (int64_t line = 0; line < lines.outer * lines.inner; ++line) {
    double total = nothing;
    for (int64_t step = 0; step < lines.extent; ++step) {
      const int64_t position = reverses ? lines.extent - 1 - step : step;
      double& value = values[lines.offset(line / lines.inner, position, line % lines.inner)];
      const double next = log_add_exp(total, value);
      value = is_exclusive ? total : next;
      total = next;
    }
  }
  return {tensor_of(x.dtype, x.dims, values)};
}

constexpr double impossible = -std::numeric_limits<double>::infinity();

double either(double a, double b) { return a == impossible ? b : log_add_exp(a, b); }

int64_t checked(int64_t number, int64_t least, int64_t most, const char* what) {
  if (number >= least && number <= most) return number;
  throw InputError("{} is {}, but must be from {} to {}", what, number, least, most);
}

/// The number of frames of one sample, and its labels.
struct Transcript {
  int64_t frames = 0;
  std::vector<int64_t> labels;
};

Transcript transcript_of(const HostCall& call, int64_t sample, int64_t batch, int64_t most_frames,
                         int64_t classes) {
  const Tensor& labels = input_of(call, 1, {batch, any});
  const int64_t frames = input_of(call, 2, {batch}).integer_at(sample);
  const int64_t length = input_of(call, 3, {batch}).integer_at(sample);
  Transcript transcript{checked(frames, 1, most_frames, "a length"), {}};
  for (int64_t i = 0; i < checked(length, 0, labels.dims[1], "a number of labels"); ++i) {
    const int64_t label = labels.integer_at(sample * labels.dims[1] + i);
    transcript.labels.push_back(checked(label, 0, classes - 1, "a label"));
  }
  return transcript;
}

/// Graves's connectionist temporal classification, from logits of [frames, batch, classes].
std::vector<Tensor> ctc_loss(const HostCall& call) {
  const Tensor& logits = input_of(call, 0, {any, any, any});
  const int64_t batch = logits.dims[1], classes = logits.dims[2];
  const int64_t blank = checked(call.attributes.integer("blank", 0), 0, classes - 1, "the blank");
  std::vector<double> losses;
  for (int64_t sample = 0; sample < batch; ++sample) {
    const Transcript transcript = transcript_of(call, sample, batch, logits.dims[0], classes);
    std::vector<int64_t> states = {blank};
    for (const int64_t label : transcript.labels) states.insert(states.end(), {label, blank});
    std::vector<double> reached(states.size(), impossible);
    reached[0] = 0;
    for (int64_t frame = 0; frame < transcript.frames; ++frame) {
      const int64_t row = (frame * batch + sample) * classes;
      double total = impossible;
      for (int64_t i = 0; i < classes; ++i) total = either(total, logits.real_at(row + i));
      for (size_t state = states.size(); state-- > 0;) {
        double arriving = reached[state];
        if (state >= 1) arriving = either(arriving, reached[state - 1]);
        if (state >= 2 && states[state] != states[state - 2]) {
          arriving = either(arriving, reached[state - 2]);
        }
        reached[state] = arriving + logits.real_at(row + states[state]) - total;
      }
    }
    const double likelihood =
        states.size() == 1 ? reached[0] : either(reached.back(), reached[states.size() - 2]);
    // Labels that cannot fit into the frames cost nothing in Paddle.
    losses.push_back(likelihood == impossible ? 0 : -likelihood);
  }
  return {tensor_of(logits.dtype, {batch, 1}, losses)};
}

/// Graves's transducer, from log-probabilities of [batch, frames, labels + 1, classes].
std::vector<Tensor> transducer_loss(const HostCall& call) {
  const Tensor& scores = input_of(call, 0, {any, any, any, any});
  const int64_t batch = scores.dims[0], frames = scores.dims[1];
  const int64_t places = scores.dims[2], classes = scores.dims[3];
  const int64_t blank = checked(call.attributes.integer("blank", 0), 0, classes - 1, "the blank");
  std::vector<double> losses;
  for (int64_t sample = 0; sample < batch; ++sample) {
    const Transcript transcript = transcript_of(call, sample, batch, frames, classes);
    const int64_t length =
        checked(std::ssize(transcript.labels), 0, places - 1, "a number of labels");
    std::vector<double> reached(length + 1, impossible);
    reached[0] = 0;
    for (int64_t frame = 0; frame < transcript.frames; ++frame) {
      const auto score = [&](int64_t place, int64_t label) {
        return scores.real_at(((sample * frames + frame) * places + place) * classes + label);
      };
      for (int64_t place = 0; place < length; ++place) {
        const double emitted = reached[place] + score(place, transcript.labels[place]);
        reached[place + 1] = either(reached[place + 1], emitted);
      }
      for (int64_t place = 0; place <= length; ++place) reached[place] += score(place, blank);
    }
    losses.push_back(-reached.back());
  }
  return {tensor_of(scores.dtype, {batch}, losses)};
}

}  // namespace

std::vector<HostOp> log_sum_ops() {
  return {{"logcumsumexp", logcumsumexp}, {"warpctc", ctc_loss}, {"warprnnt", transducer_loss}};
}

}  // namespace graphc::host

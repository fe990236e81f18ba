#include "viz/captions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "plan/statistics.h"
#include "support/text.h"

namespace graphc {
namespace {

constexpr size_t most_ops = 8;
constexpr size_t most_layers = 2;

/// Breaks a list such as "add, relu" into lines, between its items.
Drawing::Lines wrapped(const std::string& list) {
  constexpr size_t width = 34;
  Drawing::Lines lines;
  for (const std::string& item : split(list, ",")) {
    if (!lines.empty()) lines.back() += ',';
    if (!lines.empty() && lines.back().size() + item.size() <= width) {
      lines.back() += item;
    } else {
      lines.push_back(item.substr(item.starts_with(' ') ? 1 : 0));
    }
  }
  return lines;
}

/// The last two parts of a path such as "/Llama/DecoderLayer/RMSNorm/".
std::string innermost_layer(const std::string& path) {
  std::vector<std::string> parts = split(path, "/");
  if (parts.size() > 2) parts.erase(parts.begin(), parts.end() - 2);
  return join(parts, "/");
}

/// Whether the op is what a kernel is mostly about, however many small ones surround it.
bool is_main_op(const std::string& name) {
  constexpr std::array parts = {"matmul", "bmm",       "einsum",  "linear", "conv",
                                "attn",   "attention", "softmax", "topk",   "sort"};
  return name == "fc" ||
         std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != name.npos; });
}

class Captioner {
public:
  explicit Captioner(const Plan& plan)
      : plan_(plan), is_gradient_(plan.buffers.size()), is_computed_(plan.ops.size()) {
    for (const NamedView& update : plan.updates) updated_[update.view.buffer] = update.name;
    for_each_step(plan.steps, [&](const Step& step) {
      for (const int32_t op : step.ops) {
        if (plan.ops[op].name.find("_grad") != std::string::npos) {
          first_backward_op_ = std::min(first_backward_op_, op);
        }
      }
    });
  }

  /// Steps must come in their order.
  Caption caption(const Step& step) {
    Caption caption{.is_backward = is_backward(step)};
    caption.heading = heading(step, caption.is_backward);
    caption.ops = wrapped(describe_ops(own_ops(step, caption.is_backward), most_ops));
    if (caption.is_backward) caption.updates = updates(step);

    for (const int32_t op : step.ops) is_computed_[op] = true;
    for (const BufferId output : step.outputs) {
      if (output != no_buffer) is_gradient_[output] = caption.is_backward;
    }
    return caption;
  }

private:
  bool is_training() const { return first_backward_op_ != INT32_MAX; }
  /// Paddle appends the gradient ops and then the optimizer's to the forward program.
  bool is_backward_op(int32_t op) const { return op >= first_backward_op_; }

  bool is_backward(const Step& step) const {
    if (std::ranges::none_of(step.ops, [&](int32_t op) { return is_backward_op(op); }))
      return false;
    const auto is_gradient = [&](const View& input) {
      return input.buffer != no_buffer && is_gradient_[input.buffer];
    };
    const auto is_new_forward_op = [&](int32_t op) {
      return !is_backward_op(op) && !is_computed_[op];
    };
    return std::ranges::count(step.ops, first_backward_op_) > 0 ||
           std::ranges::any_of(step.inputs, is_gradient) ||
           std::ranges::none_of(step.ops, is_new_forward_op);
  }

  std::vector<std::string> own_ops(const Step& step, bool backward) const {
    std::vector<std::string> names;
    for (const int32_t op : step.ops) {
      const bool is_own = backward ? is_backward_op(op) || !is_computed_[op] : !is_backward_op(op);
      if (is_own) names.push_back(plan_.ops[op].name);
    }
    std::stable_partition(names.begin(), names.end(), is_main_op);
    return names;
  }

  /// The layers that its main ops come from, and else most of its others.
  std::vector<std::string> layers(const Step& step) const {
    std::map<std::string, size_t> weights;
    std::vector<std::string> names;
    for (const int32_t op : step.ops) {
      const std::string name = innermost_layer(plan_.ops[op].layer_path);
      if (name.empty()) continue;
      if (!weights.contains(name)) names.push_back(name);
      weights[name] += is_main_op(plan_.ops[op].name) ? step.ops.size() : 1;
    }
    std::ranges::stable_sort(names, std::greater(),
                             [&](const std::string& name) { return weights.at(name); });
    names.resize(std::min(names.size(), most_layers));
    return names;
  }

  Drawing::Lines heading(const Step& step, bool backward) const {
    Drawing::Lines lines = layers(step);
    const char* pass = step.is_setup   ? "setup"
                       : backward      ? "backward"
                       : is_training() ? "forward"
                                       : nullptr;
    if (pass == nullptr) return lines;
    if (lines.empty()) return {pass};
    lines[0] = fmt::format("{}: {}", pass, lines[0]);
    return lines;
  }

  Drawing::Lines updates(const Step& step) const {
    std::vector<std::string> names;
    for (const BufferId output : step.outputs) {
      if (updated_.contains(output)) names.push_back(updated_.at(output));
    }
    if (names.empty()) return {};
    // An optimizer names its state after the parameter, so the shortest name is a parameter's.
    const std::string& first =
        *std::ranges::min_element(names, {}, [](const std::string& name) { return name.size(); });
    return {names.size() == 1 ? "updates " + first
                              : fmt::format("updates {} and {} more", first, names.size() - 1)};
  }

  const Plan& plan_;
  int32_t first_backward_op_ = INT32_MAX;
  std::map<BufferId, std::string> updated_;
  std::vector<bool> is_gradient_;  ///< For each buffer.
  std::vector<bool> is_computed_;  ///< For each op, by an earlier step.
};

}  // namespace

Captions caption_steps(const Plan& plan) {
  Captioner captioner(plan);
  Captions captions;
  for_each_step(plan.steps, [&](const Step& step) { captions[&step] = captioner.caption(step); });
  return captions;
}

}  // namespace graphc

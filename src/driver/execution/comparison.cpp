#include "driver/execution/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "driver/compile.h"
#include "support/error.h"

namespace graphc {
namespace {

using Verdict = Comparison::Verdict;

/// Each costs a search, which is about ten runs.
constexpr size_t most_culprits = 4;

double tolerance_of(Precision precision, DType dtype) {
  if (precision == Precision::bfloat16 || dtype == DType::bf16) return 1e-1;
  return precision != Precision::declared || dtype == DType::f16 ? 2e-2 : 1e-3;
}

/// A layer's path if it names little more than the op, and otherwise the op's number.
std::string selector_for(const std::vector<PlanOp>& ops, size_t number) {
  const std::string& layer = ops[number].layer_path;
  const bool has_sublayers = std::ranges::any_of(ops, [&](const PlanOp& op) {
    return op.layer_path.size() > layer.size() && op.layer_path.starts_with(layer);
  });
  return layer.size() <= 1 || has_sublayers ? fmt::format("#{}", number) : layer;
}

class Comparer {
public:
  Comparer(const std::string& model, const Target& target, Options options, const Rerun& rerun)
      : file_(open_model(model)), target_(target), options_(std::move(options)), rerun_(rerun) {
    Plan plan = plan_reference_program(file_, options_, log_);
    ops_ = plan.ops;
    for (const NamedView& output : plan.outputs) names_.push_back(output.name);
    expected_ = rerun(std::move(plan), nullptr);
  }

  Comparison compare(const std::vector<Tensor>& outputs) const {
    Comparison comparison;
    for (size_t i = 0; i < expected_.size(); ++i) {
      comparison.outputs.push_back(
          compare_output(outputs.at(i), expected_[i], options_.strategy.fusion.precision));
      comparison.outputs.back().name = names_[i];
    }
    return comparison;
  }

  void find_culprits(Comparison& comparison) {
    comparison.blames_precision = verdict_rounding_first(0) == Verdict::agrees;
    if (!comparison.blames_precision) return;
    Verdict verdict = comparison.verdict();
    size_t harmless = 0;
    while (verdict != Verdict::agrees && comparison.culprits.size() < most_culprits &&
           harmless < ops_.size()) {
      for (size_t harmful = ops_.size(); harmful - harmless > 1;) {
        const size_t middle = (harmless + harmful) / 2;
        const Verdict found = verdict_rounding_first(middle);
        (found == Verdict::agrees ? harmless : harmful) = middle;
        if (found != Verdict::agrees) verdict = found;
      }
      const PlanOp& op = ops_[harmless];
      const std::string selector = selector_for(ops_, harmless);
      comparison.culprits.push_back({harmless++, op.name, op.layer_path, selector, verdict});
      options_.strategy.keep_float32.push_back(selector);
      verdict = verdict_rounding_first(ops_.size());
    }
    comparison.is_cured = verdict == Verdict::agrees;
  }

private:
  Verdict verdict_rounding_first(size_t count) {
    Options options = options_;
    std::vector<bool>& is_kept = options.strategy.fusion.keeps_float32;
    is_kept.resize(ops_.size());
    std::fill(is_kept.begin() + static_cast<ptrdiff_t>(count), is_kept.end(), true);
    Plan plan = plan_program(file_, options, log_).built.plan;
    compile_kernels(plan, options, log_);
    try {
      return compare(rerun_(std::move(plan), target_.device.get())).verdict();
    } catch (const InputError&) {
      return Verdict::strays;  // So far that an index or a size went wrong.
    }
  }

  const ModelFile file_;
  const Target& target_;
  Options options_;
  const Rerun& rerun_;
  BuildLog log_;  ///< The user's run has given the same warnings.
  std::vector<PlanOp> ops_;
  std::vector<std::string> names_;
  std::vector<Tensor> expected_;
};

}  // namespace

Comparison::Output compare_output(const Tensor& actual, const Tensor& expected,
                                  Precision precision) {
  const double tolerance = tolerance_of(precision, expected.dtype);
  Comparison::Output output{.tolerance = tolerance};
  if (actual.dims != expected.dims) return {.error = 1, .tolerance = tolerance, .cosine = 0};
  double largest = 0;
  double farthest = 0;
  double differing = 0;
  double product = 0;
  double actual_squares = 0;
  double expected_squares = 0;
  const int64_t count = expected.element_count();
  for (int64_t i = 0; i < count; ++i) {
    const double a = actual.real_at(i);
    const double b = expected.real_at(i);
    if (!std::isfinite(b)) {
      if (a != b && !(std::isnan(a) && std::isnan(b))) output.error = 1;
    } else if (!std::isfinite(a)) {
      ++output.overflows;
    } else {
      largest = std::max(largest, std::fabs(b));
      farthest = std::max(farthest, std::fabs(a - b));
      if (!is_float(expected.dtype) && actual.integer_at(i) != expected.integer_at(i)) ++differing;
      product += a * b;
      actual_squares += a * a;
      expected_squares += b * b;
    }
  }
  if (farthest == 0 && differing == 0) return output;
  const double error = !is_float(expected.dtype) ? differing / static_cast<double>(count)
                       : largest > 0             ? farthest / largest
                                                 : farthest;
  output.error = std::max(output.error, error);
  const double lengths = std::sqrt(actual_squares) * std::sqrt(expected_squares);
  output.cosine = lengths > 0 && std::isfinite(lengths) ? product / lengths : 0;
  return output;
}

Verdict Comparison::Output::verdict() const {
  if (overflows > 0) return Verdict::overflows;
  return error <= tolerance ? Verdict::agrees : Verdict::strays;
}

Verdict Comparison::verdict() const {
  Verdict worst = Verdict::agrees;
  for (const Output& output : outputs) worst = std::max(worst, output.verdict());
  return worst;
}

Comparison compare_with_reference(const std::string& model, const Target& target, Options options,
                                  const std::vector<Tensor>& outputs, const Rerun& rerun) {
  const bool rounds = options.strategy.fusion.precision != Precision::declared;
  options.shapes.clear();
  Comparer comparer(model, target, options_for(target, std::move(options)), rerun);
  Comparison comparison = comparer.compare(outputs);
  if (rounds && comparison.verdict() != Verdict::agrees) comparer.find_culprits(comparison);
  return comparison;
}

}  // namespace graphc

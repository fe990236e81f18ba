#include "driver/explain.h"

#include <array>
#include <map>
#include <set>

#include "driver/caching/compile_cache.h"
#include "plan/statistics.h"

namespace graphc {
namespace {

/// Collects rows that consist of three texts and their occurrences.
template <typename Row>
class Tally {
public:
  void add(const std::array<std::string, 3>& texts, const std::string& layer) {
    const size_t index = indices_.try_emplace(texts, rows_.size()).first->second;
    if (index == rows_.size()) rows_.push_back({texts[0], texts[1], texts[2]});
    ++rows_[index].where.count;
    if (!layer.empty() && layers_.insert({index, layer}).second) {
      rows_[index].where.layers.push_back(layer);
    }
  }

  const std::vector<Row>& rows() const { return rows_; }

private:
  std::vector<Row> rows_;
  std::map<std::array<std::string, 3>, size_t> indices_;
  std::set<std::pair<size_t, std::string>> layers_;
};

std::string detail_of(const PlanOp& op, const OpFilter& filter) {
  if (!op.detail.empty()) return op.detail;
  if (op.reason == "library") return "it stays a library step, as --products or a filter asks";
  if (op.reason == "unsupported") return "graphc does not know this op";
  if (op.reason == "not_allowed") {
    return filter.disabled ? "build_cinn_pass is off" : "it is not on the allow list";
  }
  if (op.reason != "denied") return "";
  return filter.cinn_deny_list ? "it is on your deny list or on CINN's" : "it is on the deny list";
}

std::vector<Explanation::LeftOut> left_out_ops(const Plan& plan, const OpFilter& filter) {
  Tally<Explanation::LeftOut> tally;
  for (const PlanOp& op : plan.ops) {
    if (op.op_class == PlanOp::Class::library || op.op_class == PlanOp::Class::unfused) {
      tally.add({op.name, op.reason, detail_of(op, filter)}, op.layer_path);
    }
  }
  return tally.rows();
}

std::vector<Explanation::Unmerged> refused_merges(const BuiltPlan& built) {
  const PlanOp unnamed{.name = "a generated value"};
  const auto op_at = [&](int32_t index) -> const PlanOp& {
    return index < 0 ? unnamed : built.plan.ops[index];
  };
  Tally<Explanation::Unmerged> tally;
  for (const RefusedMerge& merge : built.refused_merges) {
    const PlanOp& producer = op_at(merge.producer_op);
    const PlanOp& consumer = op_at(merge.consumer_op);
    tally.add({producer.name, consumer.name, merge.reason},
              producer.layer_path.empty() ? consumer.layer_path : producer.layer_path);
  }
  return tally.rows();
}

}  // namespace

Explanation explain_program(const ModelFile& file, const Options& options, BuildLog& log) {
  BuiltPlan built = plan_program(file, options, log).built;
  Plan& plan = built.plan;
  plan.architectures = options.architectures;
  Explanation explanation{.left_out = left_out_ops(plan, options.strategy.filter),
                          .refused_merges = refused_merges(built),
                          .cache_enabled = options.cache.enabled,
                          .kernel_count = std::ssize(plan.groups) * std::ssize(plan.architectures)};
  if (!options.cache.enabled) return explanation;

  const PassTimer timer(log, "search the cache");
  const std::vector<const Step*> launches = first_launches(plan);
  CompileCache cache(options.cache, log.warning_sink());
  std::vector<std::string> notices;
  const Tuning tuning = usable_part(options.tuning, plan, options.codegen(), notices);
  for (const ExplainedMiss& miss : cache.explain_misses(plan, options.codegen(), tuning)) {
    explanation.misses.push_back(
        {plan.groups[miss.group].key.digest, op_names(plan, *launches[miss.group]), miss});
  }
  return explanation;
}

}  // namespace graphc

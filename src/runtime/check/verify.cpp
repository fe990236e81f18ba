#include "runtime/check/verify.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "runtime/check/trial.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Enough for several blocks of any schedule, and few enough to check hundreds of kernels.
constexpr int64_t usual_elements = 12'000;
constexpr int64_t quick_elements = 600;
constexpr int64_t tiny_elements = 4;

/// Sites with equal text compute the same thing from the same arguments, as repeated layers do.
std::string describe_site(const Step& step, const OriginalGroup& original) {
  std::string text = to_text(original.function) + to_string(step.symbols);
  for (const int position : argument_positions(step, original)) {
    text += fmt::format(" {}", position);
  }
  for (const BufferId input : original.inputs) {
    const auto first_use = std::find(original.inputs.begin(), original.inputs.end(), input);
    text += fmt::format(",{}", first_use - original.inputs.begin());
  }
  return text;
}

}  // namespace

class Verifier::GroupCheck {
public:
  GroupCheck(const Verifier& verifier, int32_t group, Launcher& launcher)
      : verifier_(verifier),
        launcher_(launcher),
        key_(verifier.built_.plan.groups.at(group).key),
        variants_(launcher.kernel_of(group).variants),
        verdict_{group, launcher.architecture()} {}

  KernelVerdict run() {
    std::map<std::string, bool> was_reached;
    for (size_t site = 0; site < verifier_.sites_.size() && !verdict_.failure; ++site) {
      const Step& step = *verifier_.sites_[site].step;
      if (step.group != verdict_.group) continue;
      const auto [entry, is_new] =
          was_reached.emplace(describe_site(step, verifier_.built_.originals[site]), false);
      if (is_new) entry->second = check_site(site);
      ++(entry->second ? verdict_.sites_checked : verdict_.sites_not_reached);
    }
    for (const Variant& variant : variants_) {
      (checked_.contains(&variant) ? verdict_.variants_checked : verdict_.variants_not_reached)
          .push_back(variant.function);
    }
    return verdict_;
  }

private:
  /// The variants to run at each set of sizes, so that one evaluation serves them all.
  struct Appointment {
    SiteSizes sizes;
    std::set<const Variant*> variants;
  };
  using Schedule = std::map<std::vector<int64_t>, Appointment>;

  /// A variant that one site cannot reach, because of the sizes that it binds, another may.
  Schedule choose_sizes(size_t site) const {
    using Style = SizeGoal::Style;
    const VerifyOptions& options = verifier_.options_;
    SizeSearch search({verifier_.sites_[site], key_, variants_,
                       verifier_.built_.originals[site].function, false, options.sizes},
                      options.seed);
    Schedule schedule;
    const auto book = [&](const SizeGoal& goal) {
      std::optional<SiteSizes> sizes = search.find(goal);
      if (!sizes) return false;
      Appointment& appointment = schedule[sizes->key_values];
      appointment.variants.insert(
          goal.variant != nullptr ? goal.variant : &choose_variant(variants_, sizes->key_symbols));
      appointment.sizes = std::move(*sizes);
      return true;
    };
    if (!book({Style::awkward, quick_elements})) return schedule;
    for (const Variant& variant : variants_) {
      if (checked_.contains(&variant) || !book({Style::awkward, usual_elements, &variant}))
        continue;
      if (has_small_limit(variant)) book({Style::at_limit, usual_elements, &variant});
      book({Style::tiny, tiny_elements, &variant});
    }
    return schedule;
  }

  static bool has_small_limit(const Variant& variant) {
    return std::any_of(
        variant.conditions.begin(), variant.conditions.end(), [](const Constraint& condition) {
          return condition.kind == Constraint::Kind::at_least &&
                 std::max(condition.left.constant(), condition.right.constant()) < 1 << 20;
        });
  }

  bool check_site(size_t site) {
    const Step& step = *verifier_.sites_[site].step;
    const VerifyOptions& options = verifier_.options_;
    const Schedule schedule = choose_sizes(site);
    for (const auto& [values, appointment] : schedule) {
      const Trial trial(step, verifier_.built_.originals[site], appointment.sizes, options.seed,
                        {.fast_math = options.fast_math});
      verdict_.evidence += trial.evidence();
      for (const Variant* variant : appointment.variants) {
        const std::string fault = trial.check_variant(launcher_, *variant);
        ++verdict_.launches;
        checked_.insert(variant);
        if (fault.empty()) continue;
        verdict_.failure = {variant->function, values, fault, !trial.check_key(key_).empty()};
        return true;
      }
    }
    return !schedule.empty();
  }

  const Verifier& verifier_;
  Launcher& launcher_;
  const Key& key_;
  const std::vector<Variant>& variants_;
  KernelVerdict verdict_;
  std::set<const Variant*> checked_;
};

Verifier::Verifier(const BuiltPlan& built, VerifyOptions options)
    : built_(built), options_(std::move(options)), sites_(call_sites(built.plan)) {
  ensure(sites_.size() == built.originals.size(), "each kernel step has its original group");
}

KernelVerdict Verifier::verify(int32_t group, Launcher& launcher) const {
  return GroupCheck(*this, group, launcher).run();
}

BuiltPlan plan_of_key(const Key& key) {
  BuiltPlan built;
  Plan& plan = built.plan;
  const auto add_buffer = [&](NodeId node) {
    plan.buffers.push_back({key.function.nodes[node].dtype, key.function.nodes[node].shape});
    return static_cast<BufferId>(plan.buffers.size() - 1);
  };
  Step step{.group = 0};
  OriginalGroup original{key.function};
  for (const NodeId input : key.function.inputs) {
    original.inputs.push_back(add_buffer(input));
    step.inputs.push_back({original.inputs.back(), plan.buffers.back().shape});
  }
  for (const NodeId output : key.function.outputs) step.outputs.push_back(add_buffer(output));
  original.outputs = step.outputs;
  for (const Symbol symbol : symbols_of(key)) step.symbols.push_back(Dim::of(symbol));

  plan.groups.push_back({key, 1});
  plan.steps.push_back(std::move(step));
  built.originals.push_back(std::move(original));
  return built;
}

}  // namespace graphc

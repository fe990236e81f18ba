#include "check/verify/verify.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "check/reference/element_evaluator.h"
#include "graph/attention.h"
#include "planner/plan_functions.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

/// Enough for several blocks of any schedule, and few enough to check hundreds of kernels.
constexpr int64_t usual_elements = 12'000;
constexpr int64_t quick_elements = 600;
constexpr int64_t tiny_elements = 4;
// A fault at sizes that the program forbids can be tried again on the emulator, but not on a GPU.
constexpr size_t constraints_on_emulator = 48;
constexpr size_t constraints_on_gpu = 512;
constexpr size_t most_spellings = 4;
constexpr double small_trial_elements = 500'000;
constexpr double terms_per_element = 16;

/// Holds one of a semaphore's places, if it is given one.
class Turn {
public:
  explicit Turn(std::counting_semaphore<>* places) : places_(places) {
    if (places_ != nullptr) places_->acquire();
  }
  ~Turn() {
    if (places_ != nullptr) places_->release();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

private:
  std::counting_semaphore<>* places_;
};

/// With its symbols numbered in the order in which they appear.
std::string with_symbols_renumbered(const std::string& text) {
  std::map<std::string, size_t> numbers;
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const char letter = text[at++];
    result += letter;
    if (letter != 'S' && letter != 'V') continue;
    const size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
    const std::string name = letter + text.substr(at, end - at);
    result += std::to_string(numbers.emplace(name, numbers.size()).first->second);
    at = end;
  }
  return result;
}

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
        key_(key_of(verifier.built_.plan.groups.at(group))),
        variants_(launcher.kernel_of(group).variants),
        verdict_{group, launcher.architecture()} {
    const CompiledKernel& kernel = launcher.kernel_of(group);
    for (const Variant& variant : kernel.variants) all_variants_.push_back(&variant);
    for (const Variant& variant : kernel.in_place_variants) all_variants_.push_back(&variant);
  }

  KernelVerdict run() {
    struct Kind {
      std::set<std::string> spellings;
      bool was_reached = false;
    };
    std::map<std::string, Kind> kinds;
    for (const size_t site : verifier_.sites_of_group_.at(verdict_.group)) {
      if (verdict_.failure) break;
      const Step& step = *verifier_.sites_[site].step;
      const std::string text = describe_site(step, verifier_.built_.originals[site]);
      Kind& kind = kinds[with_symbols_renumbered(text)];
      // Other symbols have other constraints, which may allow what the first site's did not.
      const bool lacks_something = !kind.was_reached || checked_.size() < all_variants_.size();
      if (lacks_something && kind.spellings.size() < most_spellings &&
          kind.spellings.insert(text).second) {
        kind.was_reached = check_site(site) || kind.was_reached;
      }
      ++(kind.was_reached ? verdict_.sites_checked : verdict_.sites_not_reached);
    }
    for (const Variant* variant : all_variants_) {
      (checked_.contains(variant) ? verdict_.variants_checked : verdict_.variants_not_reached)
          .push_back(variant->function);
    }
    if (!verdict_.failure) list_gaps();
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
  Schedule choose_sizes(SizeSearch& search) const {
    using Style = SizeGoal::Style;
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
    for (const Variant* variant : all_variants_) {
      if (checked_.contains(variant) || !book({Style::awkward, usual_elements, variant, true})) {
        continue;
      }
      if (has_small_limit(*variant)) book({Style::at_limit, usual_elements, variant});
      book({Style::tiny, tiny_elements, variant});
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

  /// Whether there are sizes for it.
  bool check_site(size_t site) {
    const VerifyOptions& options = verifier_.options_;
    const OriginalGroup& original = verifier_.built_.originals[site];
    bool was_reached = false;
    const bool is_gpu = launcher_.device().arch().has_value();
    for (const size_t most_constraints :
         {is_gpu ? constraints_on_gpu : constraints_on_emulator, SIZE_MAX}) {
      SizeSearch search({verifier_.sites_[site], key_, variants_, original.function, false,
                         options.sizes, most_constraints},
                        options.seed);
      const std::set<const Variant*> checked_before = checked_;
      const Schedule schedule = choose_sizes(search);
      was_reached = !schedule.empty();
      for (const auto& [values, appointment] : schedule) {
        if (!verdict_.failure) check_at(*verifier_.sites_[site].step, original, appointment);
      }
      // A failure counts only at sizes that the whole program allows.
      if (search.heeds_every_constraint() || (was_reached && !verdict_.failure)) break;
      if (is_gpu && verdict_.failure && verdict_.failure->is_device_fault) break;
      verdict_.failure.reset();
      checked_ = checked_before;
    }
    return was_reached;
  }

  void check_at(const Step& step, const OriginalGroup& original, const Appointment& appointment) {
    if (const std::string fault = check_bindings(step, original); !fault.empty()) {
      verdict_.failure = {(*appointment.variants.begin())->function, appointment.sizes.key_values,
                          fault, true};
      return;
    }
    const VerifyOptions& options = verifier_.options_;
    Experiment experiment(step, original, appointment.sizes, options.seed,
                          {.fast_math = options.fast_math});
    run_trial(experiment, appointment.variants);
    if (step.faults.empty() || verdict_.failure) return;
    experiment.use_stray_indices();
    run_trial(experiment, appointment.variants);
  }

  void run_trial(Experiment& experiment, const std::set<const Variant*>& variants) {
    const double work = experiment.elements() + experiment.terms() / terms_per_element;
    const Turn turn(work > small_trial_elements ? &verifier_.large_trials_ : nullptr);
    try {
      const std::unique_ptr<Trial> trial = work > verifier_.options_.most_whole_elements
                                               ? make_sampled_trial(experiment)
                                               : make_whole_trial(experiment);
      for (const Variant* variant : variants) {
        const Outcome outcome = trial->check_variant(launcher_, *variant);
        record(experiment, *variant, outcome);
        if (outcome.fault.empty()) continue;
        verdict_.failure = {variant->function, experiment.sizes().key_values, outcome.fault, false,
                            outcome.is_device_fault};
        verdict_.failure->key_is_wrong = !trial->agrees_with(key_);
        return;
      }
    } catch (const reference::OutOfReach& reason) {
      note_gap(fmt::format("it is too large to check: {}", reason.what()));
      too_large_.insert(variants.begin(), variants.end());
    }
  }

  void record(const Experiment& experiment, const Variant& variant, const Outcome& outcome) {
    ++verdict_.launches;
    checked_.insert(&variant);
    verdict_.sampling += outcome.sampling;
    if (!outcome.gap.empty()) note_gap(outcome.gap);
    for (size_t output = 0; output < outcome.evidence.size(); ++output) {
      if (experiment.outputs()[output].is_residual) continue;
      verdict_.evidence += outcome.evidence[output];
      evidence_[{&variant, output}] += outcome.evidence[output];
    }
  }

  void note_gap(const std::string& gap) {
    std::vector<std::string>& gaps = verdict_.gaps;
    if (std::find(gaps.begin(), gaps.end(), gap) == gaps.end()) gaps.push_back(gap);
  }

  void list_gaps() {
    std::vector<std::string> without_sizes;
    for (const Variant* variant : all_variants_) {
      if (checked_.contains(variant) || too_large_.contains(variant)) continue;
      without_sizes.push_back(variant->function);
    }
    if (!without_sizes.empty()) note_gap("found no sizes that reach " + join(without_sizes, ", "));
    if (verdict_.sites_not_reached > 0) {
      note_gap(fmt::format("found no valid sizes for {} of its {} call sites",
                           verdict_.sites_not_reached,
                           verdict_.sites_not_reached + verdict_.sites_checked));
    }
    if (verdict_.evidence.share() < 0.5) {
      note_gap(fmt::format("{:.0f}% of its results were NaN or too ill-conditioned to judge",
                           100 * (1 - verdict_.evidence.share())));
      return;
    }
    for (const auto& [place, evidence] : evidence_) {
      if (evidence.share() >= 0.1) continue;
      note_gap(fmt::format("nearly all of output {} was NaN or too ill-conditioned to judge",
                           place.second));
    }
  }

  const Verifier& verifier_;
  Launcher& launcher_;
  const Key key_;
  const std::vector<Variant>& variants_;
  std::vector<const Variant*> all_variants_;  ///< With those that write in place.
  KernelVerdict verdict_;
  std::set<const Variant*> checked_;
  std::set<const Variant*> too_large_;
  std::map<std::pair<const Variant*, size_t>, Evidence> evidence_;  ///< By variant and output.
};

Verifier::Verifier(const BuiltPlan& built, VerifyOptions options)
    : built_(built), options_(std::move(options)), sites_(call_sites(built.plan)) {
  ensure(sites_.size() == built.originals.size(), "each kernel step has its original group");
  sites_of_group_.resize(built.plan.groups.size());
  for (const CallSite& site : sites_) sites_of_group_.at(site.step->group).push_back(site.number);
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
  OriginalGroup original{without_attention(key.function)};
  for (const NodeId input : key.function.inputs) {
    original.inputs.push_back(add_buffer(input));
    step.inputs.push_back({original.inputs.back(), plan.buffers.back().shape});
  }
  for (const NodeId output : key.function.outputs) {
    if (key.function.nodes[output].prim == Prim::fault) {
      step.faults.push_back({static_cast<int32_t>(step.outputs.size())});
    }
    step.outputs.push_back(add_buffer(output));
  }
  original.outputs = step.outputs;
  for (const Symbol symbol : symbols_of(key)) step.symbols.push_back(Dim::of(symbol));

  plan.groups.push_back({to_group_key(key), 1});
  plan.steps.push_back(std::move(step));
  built.originals.push_back(std::move(original));
  return built;
}

}  // namespace graphc

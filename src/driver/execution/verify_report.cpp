#include <fmt/core.h>

#include "driver/execution/verify_program.h"
#include "plan/statistics.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

using Kernel = VerifyReport::Kernel;

std::string heading(const Kernel& kernel) {
  return fmt::format("{} {} {} ({})", kernel.key.substr(0, 12), kernel.verdict.architecture,
                     kernel.kind,
                     kernel.ops.empty() ? "no ops" : printable(describe_ops(kernel.ops, 6)));
}

std::string describe_failure(const Kernel& kernel, const Style& style) {
  const KernelVerdict::Failure& failure = *kernel.verdict.failure;
  std::string text = fmt::format("{} {}\n  variant {}{}\n  {}\n", style.bad("FAILED"),
                                 heading(kernel), failure.variant,
                                 kernel.sizes.empty() ? "" : " at " + kernel.sizes, failure.fault);
  if (failure.key_is_wrong) {
    text += "  the key itself differs from the program, so only the program reproduces this\n";
    if (!kernel.reproducer.empty()) text += "  key: " + printable(kernel.reproducer) + "\n";
  } else if (!kernel.reproducer.empty()) {
    text += "  reproduce: graphc verify " + printable(kernel.reproducer) + "\n";
  }
  if (!kernel.deny_ops.empty())
    text += "  avoid: --deny-ops '" + printable(kernel.deny_ops) + "'\n";
  return text;
}

/// What a pass does not cover.
std::vector<std::string> gaps_of(const KernelVerdict& verdict) {
  std::vector<std::string> gaps;
  if (!verdict.variants_not_reached.empty()) {
    gaps.push_back("found no sizes that reach " + join(verdict.variants_not_reached, ", "));
  }
  if (verdict.sites_not_reached > 0) {
    gaps.push_back(fmt::format("found no valid sizes for {} of its {} call sites",
                               verdict.sites_not_reached,
                               verdict.sites_not_reached + verdict.sites_checked));
  }
  if (verdict.evidence.share() < 0.5) {
    gaps.push_back(fmt::format("{:.0f}% of its results were NaN or too ill-conditioned to judge",
                               100 * (1 - verdict.evidence.share())));
  }
  return gaps;
}

void write_kernel(JsonWriter& json, const Kernel& kernel) {
  const KernelVerdict& verdict = kernel.verdict;
  json.field("key", kernel.key);
  json.field("arch", verdict.architecture);
  json.field("kind", kernel.kind);
  json.field("ops", kernel.ops);
  json.field("passed", !verdict.failure);
  json.field("launches", verdict.launches);
  json.field("variants_checked", verdict.variants_checked);
  json.field("variants_not_reached", verdict.variants_not_reached);
  json.field("sites_checked", verdict.sites_checked);
  json.field("sites_not_reached", verdict.sites_not_reached);
  json.field("judged_fraction", verdict.evidence.share());
  if (!verdict.failure) return;
  json.key("failure").object([&] {
    json.field("variant", verdict.failure->variant);
    json.field("sizes", verdict.failure->sizes);
    json.field("fault", verdict.failure->fault);
    json.field("key_is_wrong", verdict.failure->key_is_wrong);
    json.field("reproducer", kernel.reproducer);
    json.field("deny_ops", kernel.deny_ops);
  });
}

}  // namespace

std::string to_text(const VerifyReport& report, const Style& style) {
  std::string text;
  size_t variants = 0;
  size_t variants_checked = 0;
  int sites = 0;
  int launches = 0;
  for (const Kernel& kernel : report.kernels) {
    const KernelVerdict& verdict = kernel.verdict;
    variants += verdict.variants_checked.size() + verdict.variants_not_reached.size();
    variants_checked += verdict.variants_checked.size();
    sites += verdict.sites_checked;
    launches += verdict.launches;
    if (verdict.failure) {
      text += describe_failure(kernel, style);
    } else if (const std::vector<std::string> gaps = gaps_of(verdict); !gaps.empty()) {
      text += fmt::format("{} {}\n  {}\n", style.notable("partly checked"), heading(kernel),
                          join(gaps, "\n  "));
    }
  }
  const size_t total = report.kernels.size();
  const std::string outcome =
      report.failures() > 0
          ? style.bad(fmt::format("{} of {} kernels failed", report.failures(), total))
          : style.good(fmt::format("{0} of {0} kernels passed", total));
  return text + fmt::format("{}: {} of {} variants and {} call sites checked in {} launches\n",
                            outcome, variants_checked, variants, sites, launches);
}

std::string to_json(const VerifyReport& report) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("device", report.device);
    json.field("passed", report.failures() == 0);
    json.key("kernels").rows(report.kernels,
                             [&](const Kernel& kernel) { write_kernel(json, kernel); });
  });
}

}  // namespace graphc

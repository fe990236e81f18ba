#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "driver/execution/verify_program.h"
#include "plan/statistics.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

using Kernel = VerifyReport::Kernel;
using Status = VerifyReport::Status;

const char* status_name(Status status) {
  constexpr std::array names = {"passed", "partly_checked", "failed", "not_run"};
  return names.at(static_cast<size_t>(status));
}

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

std::string describe_sampling(const VerifyReport& report) {
  Sampling total;
  int kernels = 0;
  for (const Kernel& kernel : report.kernels) {
    total += kernel.verdict.sampling;
    if (kernel.verdict.sampling.blocks > 0) ++kernels;
  }
  if (kernels == 0) return "";
  return fmt::format("sampled in {} large {}: ran {} of {} blocks and compared {} of {} results\n",
                     kernels, kernels == 1 ? "kernel" : "kernels", total.blocks_run, total.blocks,
                     total.elements_compared, total.elements);
}

std::string describe_outcome(const VerifyReport& report, const Style& style) {
  const size_t total = report.kernels.size();
  const bool has_failed = report.failures() > 0;
  std::string text =
      fmt::format("{} of {} kernels {}", report.count(has_failed ? Status::failed : Status::passed),
                  total, has_failed ? "failed" : "passed");
  const int partly_checked = report.count(Status::partly_checked);
  if (partly_checked > 0) text += fmt::format(", {} partly checked", partly_checked);
  if (const int not_run = report.count(Status::not_run); not_run > 0) {
    text += fmt::format(", {} not run", not_run);
  }
  if (!report.succeeded()) return style.bad(text);
  return partly_checked > 0 ? style.notable(text) : style.good(text);
}

void write_kernel(JsonWriter& json, const Kernel& kernel) {
  const KernelVerdict& verdict = kernel.verdict;
  json.field("key", kernel.key);
  json.field("arch", verdict.architecture);
  json.field("kind", kernel.kind);
  json.field("ops", kernel.ops);
  json.field("passed", kernel.status() == Status::passed);
  json.field("status", status_name(kernel.status()));
  json.field("gaps", verdict.gaps);
  json.field("launches", verdict.launches);
  json.field("variants_checked", verdict.variants_checked);
  json.field("variants_not_reached", verdict.variants_not_reached);
  json.field("sites_checked", verdict.sites_checked);
  json.field("sites_not_reached", verdict.sites_not_reached);
  json.field("judged_fraction", verdict.launches > 0 ? verdict.evidence.share() : 0.0);
  if (const Sampling& sampling = verdict.sampling; sampling.blocks > 0) {
    json.key("sampled").object([&] {
      json.field("blocks", sampling.blocks);
      json.field("blocks_run", sampling.blocks_run);
      json.field("elements", sampling.elements);
      json.field("elements_compared", sampling.elements_compared);
    });
  }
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

Status VerifyReport::Kernel::status() const {
  if (!was_run) return Status::not_run;
  if (verdict.failure) return Status::failed;
  return verdict.gaps.empty() ? Status::passed : Status::partly_checked;
}

int VerifyReport::count(Status status) const {
  return static_cast<int>(std::count_if(kernels.begin(), kernels.end(), [&](const Kernel& kernel) {
    return kernel.status() == status;
  }));
}

bool VerifyReport::succeeded() const {
  return failures() == 0 && (!is_strict || count(Status::partly_checked) == 0);
}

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
    } else if (!kernel.was_run) {
      text += fmt::format("{} {}\n", style.notable("not run"), heading(kernel));
    } else if (!verdict.gaps.empty()) {
      text += fmt::format("{} {}\n  {}\n", style.notable("partly checked"), heading(kernel),
                          join(verdict.gaps, "\n  "));
    }
  }
  if (report.count(Status::not_run) > 0) {
    text +=
        "a GPU runs nothing after a fault; deny those ops or use --device emulator for the rest\n";
  }
  if (!report.architectures_not_checked.empty()) {
    text +=
        fmt::format("not checked on this GPU: {}; --device emulator checks every architecture\n",
                    join(report.architectures_not_checked, ", "));
  }
  return text + describe_sampling(report) +
         fmt::format("{}: {} of {} and {} checked in {}\n", describe_outcome(report, style),
                     variants_checked, counted(variants, "variant"), counted(sites, "call site"),
                     counted(launches, "launch"));
}

std::string to_json(const VerifyReport& report) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.field("device", report.device);
    json.field("passed", report.succeeded());
    json.field("architectures_not_checked", report.architectures_not_checked);
    json.key("kernels").rows(report.kernels,
                             [&](const Kernel& kernel) { write_kernel(json, kernel); });
  });
}

}  // namespace graphc

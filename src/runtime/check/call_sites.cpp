#include "runtime/check/call_sites.h"

namespace graphc {
namespace {

void collect_sites(const std::vector<Step>& steps, std::vector<const Step*> checks,
                   std::vector<CallSite>& sites) {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::check) checks.push_back(&step);
    if (step.kind == Step::Kind::kernel) sites.push_back({&step, checks});
    for (const StepBlock& block : step.blocks) collect_sites(block.steps, checks, sites);
  }
}

}  // namespace

std::vector<CallSite> call_sites(const Plan& plan) {
  std::vector<CallSite> sites;
  collect_sites(plan.steps, {}, sites);
  return sites;
}

}  // namespace graphc

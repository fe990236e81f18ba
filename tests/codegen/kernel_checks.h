#pragma once

#include <string>
#include <utility>
#include <vector>

#include "check/emulator_device.h"
#include "check/verify/verify.h"
#include "programs/programs.h"
#include "runtime/executor.h"
#include "testing/catch.h"

namespace graphc::testing {

/// Checks every variant of every kernel against the reference evaluator; returns the last's kind.
inline std::string verified_kind(const TestProgram& program) {
  const BuiltPlan built = program.compiled();
  EmulatorDevice device;
  Launcher launcher(built.plan, device, 0);
  for (size_t group = 0; group < built.plan.groups.size(); ++group) {
    const KernelVerdict verdict = Verifier(built, {}).verify(static_cast<int32_t>(group), launcher);
    if (verdict.failure) FAIL(verdict.failure->fault);
    CHECK(verdict.variants_not_reached.empty());
  }
  return built.plan.groups.back().kernels[0].kind;
}

class Runner {
public:
  explicit Runner(const TestProgram& program)
      : executor_(program.compiled().plan, &device_, full_host_code()) {}

  std::vector<double> operator()(std::vector<Tensor> inputs) {
    executor_.set_inputs(std::move(inputs));
    return values_of(executor_.run()[0]);
  }
  const Plan& plan() const { return executor_.plan(); }

private:
  EmulatorDevice device_;
  Executor executor_;
};

}  // namespace graphc::testing

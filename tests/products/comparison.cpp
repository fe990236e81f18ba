#include "products/comparison.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "check/verify/verify.h"
#include "runtime/executor.h"
#include "testing/catch.h"
#include "testing/compile_plan.h"

namespace graphc::testing {
namespace {

std::vector<Tensor> draw(const Plan& plan, const std::vector<NamedView>& names,
                         const Bindings& sizes, const std::map<std::string, Tensor>& given) {
  std::vector<Tensor> tensors;
  for (const NamedView& named : names) {
    if (given.contains(named.name)) {
      tensors.push_back(given.at(named.name));
      continue;
    }
    Tensor& tensor = tensors.emplace_back(
        Tensor::zeros(plan.buffers[named.view.buffer].dtype, sizes.evaluate(named.view.shape)));
    std::minstd_rand random(static_cast<uint32_t>(named.view.buffer) + 12345);
    for (int64_t i = 0, count = tensor.element_count(); i < count; ++i) {
      const double number = static_cast<double>(random() % 2001) / 1000 - 1;
      tensor.set_real(i,
                      tensor.dtype == DType::boolean ? static_cast<double>(number > -0.5) : number);
    }
  }
  return tensors;
}

}  // namespace

Comparison::Comparison(const TestProgram& program, const CodegenOptions& codegen,
                       const FusionOptions& fusion)
    : built_(program.planned(fusion)), unfused_(program.reference_plan()) {
  compile_plan(built_.plan, Nvrtc(), codegen);
}

std::vector<std::string> Comparison::kinds() const {
  std::vector<std::string> kinds;
  for (const Step& step : plan().steps) {
    if (step.kind == Step::Kind::kernel && !step.is_setup)
      kinds.push_back(plan().groups[step.group].kernels[0].kind);
  }
  return kinds;
}

std::vector<Tensor> Comparison::run(const Plan& plan, Device* device,
                                    const std::vector<int64_t>& symbols,
                                    const std::map<std::string, Tensor>& given) const {
  Bindings sizes;
  for (size_t i = 0; i < symbols.size(); ++i)
    sizes.bind({Symbol::Kind::size, static_cast<int32_t>(i)}, symbols[i]);
  Executor executor(plan, device, full_host_code());
  executor.set_inputs(draw(unfused_, unfused_.inputs, sizes, given));
  executor.set_parameters(draw(unfused_, unfused_.parameters, sizes, given));
  return executor.run();
}

uint64_t Comparison::tensor_core_instructions(const std::vector<int64_t>& symbols) const {
  EmulatorDevice device;
  run(plan(), &device, symbols, {});
  return device.counters().mma_instructions;
}

void Comparison::agree_at(const std::vector<int64_t>& symbols, double tolerance,
                          const std::map<std::string, Tensor>& given) const {
  CAPTURE(symbols);
  EmulatorDevice device;
  const std::vector<Tensor> actual = run(plan(), &device, symbols, given);
  const std::vector<Tensor> expected = run(unfused_, nullptr, symbols, given);
  for (size_t output = 0; output < expected.size(); ++output) {
    REQUIRE(actual[output].dims == expected[output].dims);
    double largest = 0;
    double worst = 0;
    bool has_number = expected[output].element_count() == 0;
    for (int64_t i = 0, count = expected[output].element_count(); i < count; ++i) {
      const double got = actual[output].real_at(i);
      const double wanted = expected[output].real_at(i);
      if (!std::isfinite(got) || !std::isfinite(wanted)) {
        if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) worst = HUGE_VAL;
        continue;
      }
      has_number = true;
      largest = std::max(largest, std::abs(wanted));
      worst = std::max(worst, std::abs(got - wanted));
    }
    CHECK(has_number);
    CHECK(worst <= tolerance * largest);
  }
}

void Comparison::verify() const {
  EmulatorDevice device;
  Launcher launcher(plan(), device, 0);
  const Verifier verifier(built_, {});
  for (size_t group = 0; group < plan().groups.size(); ++group) {
    const KernelVerdict verdict = verifier.verify(static_cast<int32_t>(group), launcher);
    if (verdict.failure) FAIL(verdict.failure->variant + ": " + verdict.failure->fault);
    CHECK(verdict.variants_not_reached.empty());
  }
}

double tolerance_of(DType dtype) {
  return dtype == DType::bf16  ? 3e-2
         : dtype == DType::f16 ? 4e-3
         : dtype == DType::f32 ? 2e-5
                               : 1e-13;
}

}  // namespace graphc::testing

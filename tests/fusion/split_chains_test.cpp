#include "programs/programs.h"
#include "runtime/executor.h"
#include "testing/catch.h"

using namespace graphc;
using namespace graphc::testing;

TEST_CASE("sums around a centre are 0 if the pieces of their rows turn out to be empty") {
  TestProgram program;
  Builder& builder = program.builder();
  const Value x = program.input("x", {2, builder.new_symbol(), builder.new_symbol()});
  const auto total = [](Value terms) { return reduce(Prim::reduce_sum, terms, {1, 2}, true); };
  const Value centred = x - total(x) / 6.0;
  program.output(total(centred * centred));
  program.output(total(unary(Prim::exp, x - reduce(Prim::reduce_max, x, {1, 2}, true))));
  const Plan plan = program.compiled().plan;
  REQUIRE(plan.groups.size() > 1);

  EmulatorDevice device;
  Executor executor(plan, &device, full_host_code());
  executor.set_inputs({Tensor::zeros(DType::f32, {2, 3, 0})});
  const std::vector<Tensor> sums = executor.run();
  CHECK(values_of(sums.at(0)) == std::vector<double>{0, 0});
  CHECK(values_of(sums.at(1)) == std::vector<double>{0, 0});
}

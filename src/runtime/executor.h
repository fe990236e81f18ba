#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/context.h"

namespace graphc {

/// A model and one context, for a caller whose tensors are all on the host.
class Executor {
public:
  /// With no device, the reference evaluator runs each kernel's key. Calls check_executable.
  Executor(Plan plan, Device* device, HostCode host, Notice notice = {});

  const Plan& plan() const { return *plan_; }

  // One tensor for each of the plan's, in its order. They are checked by run().
  void set_inputs(std::vector<Tensor> inputs);
  void set_parameters(std::vector<Tensor> parameters);
  void set_weights(Weights weights);
  /// As the latest run left them.
  std::vector<Tensor> parameters();

  /// Returns the outputs, and keeps the plan's updates for the next run. `random_stream` is the
  /// value of the plan's generator. A run that throws updates nothing.
  std::vector<Tensor> run(int64_t random_stream = 0);

  ContextCounters counters() const { return context_ ? context_->counters() : ContextCounters(); }

private:
  Context& context();

  std::shared_ptr<const Plan> plan_;
  Device* device_;
  HostCode host_;
  Notice notice_;
  Weights weights_;
  std::vector<std::shared_ptr<const Tensor>> inputs_;
  // These two are made when first needed.
  std::optional<Model> model_;
  std::optional<Context> context_;
};

}  // namespace graphc

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "plan/plan.h"
#include "runtime/launching.h"
#include "runtime/liveness.h"
#include "runtime/storage.h"
#include "support/digest.h"

namespace graphc {

struct ExecutorCounters {
  int64_t runs = 0;
  int64_t launches = 0;
  int64_t host_steps = 0;  ///< Matrix products, host code and the reference evaluator.
  int64_t kernels_loaded = 0;
  BufferPool::Counters memory;
};

/// Throws InputError, naming each op of the plan that graphc cannot execute.
void check_executable(const Plan& plan);

/// A plan that is ready to run any number of times, with its inputs and parameters.
class Executor {
public:
  /// With no device, the reference evaluator runs each kernel's key. Calls check_executable.
  Executor(Plan plan, Device* device, int host_threads = 1);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  const Plan& plan() const { return plan_; }

  // One tensor for each of the plan's, in its order. They are checked by run().
  void set_inputs(std::vector<Tensor> inputs);
  void set_parameters(std::vector<Tensor> parameters);
  /// As the latest run left them.
  std::vector<Tensor> parameters() const;

  /// Returns the outputs, and keeps the plan's updates for the next run. `random_stream` is the
  /// value of the plan's generator. A run that throws updates nothing.
  std::vector<Tensor> run(int64_t random_stream = 0);

  ExecutorCounters counters() const;

private:
  class Run;

  struct Update {
    const View* value;
    std::vector<StoredTensor>* list;
    size_t index;
  };

  void find_update_targets();

  const Plan plan_;
  const int host_threads_;
  Liveness liveness_;
  std::vector<std::vector<Symbol>> key_symbols_;  ///< For each group.
  std::vector<Update> updates_;
  ExecutorCounters counters_;

  // These two are there if a device is. The pool outlives the tensors below.
  std::optional<Launcher> launcher_;
  std::optional<BufferPool> pool_;

  std::vector<StoredTensor> constants_;
  std::vector<StoredTensor> inputs_;
  std::vector<StoredTensor> parameters_;
};

/// The executors of one device, each prepared once and then found by its id.
class ExecutorCache {
public:
  /// Null stands for the reference evaluator.
  explicit ExecutorCache(Device* device, int host_threads = 1)
      : device_(device), host_threads_(host_threads) {}

  /// `id` stands for a program and its strategy. `make_plan` is called only for a new one.
  Executor& find_or_prepare(const Digest& id, const std::function<Plan()>& make_plan);

  int prepared_count() const { return static_cast<int>(executors_.size()); }

private:
  Device* device_;
  int host_threads_;
  std::map<Digest, std::unique_ptr<Executor>> executors_;
};

}  // namespace graphc

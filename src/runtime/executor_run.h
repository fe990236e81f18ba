#pragma once

#include <vector>

#include "runtime/executor.h"

namespace graphc {

/// One pass over a plan's steps: the values of its symbols and buffers.
class Executor::Run {
public:
  Run(Executor& executor, int64_t random_stream);

  void run_steps(const std::vector<Step>& steps);
  StoredTensor view(const View& view) const;

private:
  using Values = std::vector<StoredTensor>;

  Values views(const std::vector<View>& views) const;
  /// Gives `buffers` their values, binds `binds` from their extents, and checks their types.
  void define(const std::vector<BufferId>& buffers, const std::vector<Symbol>& binds,
              Values values);
  bool is_true(const StoredTensor& condition) const;
  Values run_block(const StepBlock& block);

  Values run_step(const Step& step);
  Values run_kernel(const Step& step);
  Values run_function(const Function& function, const Bindings& symbols, const Step& step);
  Values run_gemm(const Step& step);
  Values run_call(const Step& step);
  Values run_loop(const Step& step);
  void run_read(const Step& step);

  Executor& executor_;
  const Plan& plan_;
  Bindings symbols_;
  Values buffers_;
};

}  // namespace graphc

#pragma once

#include <string>
#include <vector>

#include "plan/build_plan.h"
#include "runtime/check/compare.h"
#include "runtime/check/size_search.h"
#include "runtime/check/test_inputs.h"
#include "runtime/launching.h"

namespace graphc {

/// One call site at one set of sizes: seeded inputs, and what the graph makes of them. Tensors are
/// matched with the kernel's arguments by buffer, so nothing rests on the key.
class Trial {
public:
  Trial(const Step& step, const OriginalGroup& original, SiteSizes sizes, uint64_t seed,
        const Accuracy& accuracy);

  const SiteSizes& sizes() const { return sizes_; }
  const Evidence& evidence() const { return evidence_; }

  // Each of these says what is wrong, or returns an empty string.

  std::string check_variant(Launcher& launcher, const Variant& variant) const;
  /// Evaluates the key in place of a kernel, which tells whose fault a mismatch is.
  std::string check_key(const Key& key) const;

private:
  void draw_and_evaluate(const std::vector<Domain>& domains, uint64_t seed,
                         const Accuracy& accuracy);
  std::vector<Tensor> launch(Launcher& launcher, const Variant& variant) const;
  std::string check_outputs(std::vector<Tensor> outputs) const;

  const Step& step_;
  const OriginalGroup& original_;
  SiteSizes sizes_;
  // In the original's order.
  std::vector<Tensor> inputs_;
  std::vector<BoundedTensor> expected_;
  Evidence evidence_;
};

/// Where each of the step's inputs, and then each output, is in the original's lists; -1 if it is
/// not there.
std::vector<int> argument_positions(const Step& step, const OriginalGroup& original);

}  // namespace graphc

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "check/verify/compare.h"
#include "check/verify/size_search.h"
#include "check/verify/test_inputs.h"
#include "planner/build_plan.h"

namespace graphc {

/// Where each of the step's inputs, and then each output, is in the original's lists; -1 if it is
/// not there.
std::vector<int> argument_positions(const Step& step, const OriginalGroup& original);

/// What is wrong with the buffers that the step binds; empty if nothing.
std::string check_bindings(const Step& step, const OriginalGroup& original);

/// One call site at one set of sizes, with seeded inputs. Tensors are matched with the kernel's
/// arguments by buffer, so nothing rests on the key.
class Experiment {
public:
  /// A tensor that the kernel is given.
  struct Argument {
    size_t number = 0;  ///< Among the inputs or the outputs of the original function.
    DType dtype = DType::opaque;
    std::vector<int64_t> dims;
    /// An output that the kernel leaves alone unless an index is out of range.
    bool is_fault_flag = false;
    /// Any other flag may stay 0, since a kernel need not meet an index that nothing uses.
    bool must_report_strays = false;
    /// A sum of deviations from their own mean, with which a norm corrects that mean. It is all
    /// rounding, so it is compared, but no data could pin it down to a share of its own size.
    bool is_residual = false;

    /// Whether a kernel's result for this output needs no comparing.
    bool is_excused(const Tensor& result) const {
      return is_fault_flag && !must_report_strays && result.integer_at(0) == 0;
    }
    int64_t elements() const { return reference::product_of(dims); }
    uint64_t bytes() const { return static_cast<uint64_t>(elements()) * dtype_size(dtype); }
  };

  /// check_bindings must have found nothing.
  Experiment(const Step& step, const OriginalGroup& original, SiteSizes sizes, uint64_t seed,
             const Accuracy& accuracy);

  int32_t group() const { return step_.group; }
  const Function& function() const { return original_.function; }
  const SiteSizes& sizes() const { return sizes_; }
  uint64_t seed() const { return seed_; }
  const Accuracy& accuracy() const { return accuracy_; }

  // In the order of the kernel's parameters.
  const std::vector<Argument>& inputs() const { return inputs_; }
  const std::vector<Argument>& outputs() const { return outputs_; }

  /// For each of the function's inputs.
  const std::vector<TestInput>& data() const { return data_; }
  /// From now on, some indices are drawn outside their tables.
  void use_stray_indices();

  /// Tries several kinds of data until `judge`, which evaluates the current data, finds enough
  /// evidence in each output. The best kind stays, and is the last that `judge` sees.
  void choose_data(const std::function<std::vector<Evidence>()>& judge);

  /// The elements of all nodes, and the terms of all products.
  double elements() const { return elements_; }
  double terms() const { return terms_; }

private:
  void draw(const std::vector<InputRange>& ranges);

  const Step& step_;
  const OriginalGroup& original_;
  SiteSizes sizes_;
  uint64_t seed_;
  Accuracy accuracy_;
  std::vector<Argument> inputs_;
  std::vector<Argument> outputs_;
  std::vector<TestInput> data_;
  bool has_stray_indices_ = false;
  double elements_ = 0;
  double terms_ = 0;
};

}  // namespace graphc

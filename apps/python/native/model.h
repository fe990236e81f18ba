#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "capi/runtime.h"
#include "tensors.h"

// Every method is called with the GIL, and gives it up while the runtime works.
namespace graphc::python {

class Model {
public:
  /// Without a `gpu`, it runs on the emulator. `run_op` is MissingOps.run, and serves `op_names`
  /// and every op that nothing else does.
  Model(const std::string& bundle, std::optional<int> gpu,
        const std::optional<std::string>& weights, const std::vector<std::string>& op_names,
        nanobind::object run_op);

  const graphc_model* get() const { return model_.get(); }

  /// The name, dtype and shape of each.
  nanobind::list describe(graphc_role role) const;
  std::vector<std::string> take_notices();

private:
  static const char* serve_op(void* self, const graphc_op_call* call);
  static void hear_notice(void* self, const char* message);

  nanobind::object run_op_;
  std::mutex notices_mutex_;
  std::vector<std::string> notices_;
  std::unique_ptr<graphc_model, void (*)(graphc_model*)> model_{nullptr, graphc_model_release};
};

class Context {
public:
  /// `model` must outlive it.
  Context(const Model& model, uint64_t seed);

  graphc_context* get() const { return context_.get(); }
  uintptr_t stream() const;

  /// Returns when the run has ended.
  void run(const std::vector<Array>& inputs);
  /// A copy, which Python owns.
  nanobind::object result(graphc_role role, size_t index, Form form);

private:
  nanobind::object copy_to_host(graphc_role role, size_t index, Form form);
  nanobind::object copy_on_gpu(graphc_role role, size_t index);

  std::unique_ptr<graphc_context, void (*)(graphc_context*)> context_{nullptr,
                                                                      graphc_context_release};
};

}  // namespace graphc::python

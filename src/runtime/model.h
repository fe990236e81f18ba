#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plan/weights.h"
#include "runtime/host_code.h"
#include "runtime/queue.h"
#include "runtime/sizes.h"
#include "runtime/timetable.h"

namespace graphc {

/// Hears of what makes runs slow without making them fail.
using Notice = std::function<void(const std::string&)>;

/// Throws InputError, naming each op of the plan that cannot be executed.
void check_executable(const Plan& plan, const HostCode& host);

/// A plan with its weights and kernels on a device. Any number of threads may share it.
class Model {
public:
  /// A value that no run changes. It is on the host, on the device or on both.
  struct Fixed {
    const HostView* host = nullptr;
    DeviceAddress address = 0;
  };
  /// What a parameter or an input holds after a run.
  struct Update {
    size_t target = 0;
    const View* value = nullptr;
  };

  /// Uploads the weights and runs the setup steps. With no device, the host's evaluator runs each
  /// kernel's key. The device must outlive the model.
  Model(std::shared_ptr<const Plan> plan, Weights weights, Device* device, HostCode host,
        Notice notice = {});
  ~Model();
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const Plan& plan() const { return *plan_; }
  const Timetable& timetable() const { return timetable_; }
  const HostCode& host() const { return host_; }
  Device* device() const { return device_; }
  const std::vector<HostView>& weights() const { return weights_.tensors; }
  /// The symbols that the weights' shapes bind.
  const Sizes& weight_sizes() const { return weight_sizes_; }

  bool is_fixed(BufferId buffer) const { return is_fixed_[buffer]; }
  const Fixed& fixed(BufferId buffer) const { return fixed_[buffer]; }
  const std::vector<Update>& parameter_updates() const { return parameter_updates_; }
  const std::vector<Update>& input_updates() const { return input_updates_; }

  const CompiledKernel& kernel_of(int32_t group) const {
    return plan_->groups[group].kernels[architecture_];
  }
  /// Loads the variant when it is first needed.
  DeviceKernel function_of(int32_t group, const Variant& variant) const;
  int64_t functions_loaded() const { return functions_loaded_; }
  /// Whether a library is there to run this product or convolution.
  bool has_library_for(const Step& step) const;
  /// Device memory that outlives any context. No work may use it when it is freed.
  DeviceAddress allocate_for_caller(uint64_t bytes) const;
  void free_for_caller(DeviceAddress buffer) const noexcept;
  /// Passes the message on, unless one on this topic has been.
  void tell_once(const std::string& topic, const std::string& message) const;

private:
  struct Function {
    std::atomic<bool> is_loaded = false;
    DeviceKernel kernel{};
  };

  void bind_weights();
  void find_updates();
  void load_code();
  bool joins_stretch(const Step& step) const;
  bool runs_on_device(const Step& step) const;
  void copy_host_weights();
  std::vector<const Step*> choose_setup_steps();
  void prepare_device_values(const std::vector<const Step*>& setup);
  void run_setup_step(const Step& step);
  DeviceAddress upload(BufferId buffer);
  void free_device_values() noexcept;

  std::shared_ptr<const Plan> plan_;
  Weights weights_;
  Device* device_;
  HostCode host_;
  Notice notice_;

  size_t architecture_ = 0;
  bool has_cublas_ = false;
  bool has_cudnn_ = false;
  Sizes weight_sizes_;
  std::deque<Tensor> host_weights_;
  std::vector<HostView> constants_;
  std::vector<bool> is_fixed_;
  std::vector<Fixed> fixed_;
  std::vector<Update> parameter_updates_;
  std::vector<Update> input_updates_;
  Timetable timetable_;

  mutable std::mutex mutex_;  ///< For all that follows.
  std::unique_ptr<Queue> queue_;
  mutable std::vector<std::vector<Function>> functions_;  ///< By group; in-place variants last.
  mutable std::atomic<int64_t> functions_loaded_ = 0;
  mutable std::set<std::string> topics_told_;
};

}  // namespace graphc

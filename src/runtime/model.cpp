#include "runtime/model.h"

#include <algorithm>
#include <map>
#include <utility>

#include "plan/statistics.h"
#include "runtime/binding.h"
#include "runtime/launching.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

bool is_executable(const Step& call, const HostCode& host) {
  const bool is_whole = std::ranges::count(call.inputs, no_buffer, &View::buffer) == 0 &&
                        std::ranges::count(call.outputs, no_buffer) == 0;
  return is_whole && ((call.is_supported && host.has_op(call.name)) ||
                      (host.supplies_op && host.supplies_op(call.name)));
}

}  // namespace

void check_executable(const Plan& plan, const HostCode& host) {
  std::map<std::string, std::string> details;
  for_each_step(plan.steps, [&](const Step& step) {
    const bool lacks_evaluator = step.kind == Step::Kind::evaluate && !host.make_evaluator;
    if (!lacks_evaluator && (step.kind != Step::Kind::call || is_executable(step, host))) return;
    const PlanOp op = step.ops.empty() ? PlanOp{step.name} : plan.ops.at(step.ops.back());
    details.emplace(op.name, lacks_evaluator ? "it was left out of the kernels, and the runtime "
                                               "library has no evaluator"
                                             : op.detail);
  });
  if (details.empty()) return;
  std::vector<std::string> ops;
  ops.reserve(details.size());
  for (const auto& [name, detail] : details) {
    ops.push_back(printable(detail.empty() ? name : fmt::format("{} ({})", name, detail)));
  }
  throw InputError("graphc cannot execute {}; the rest of the program can still be compiled",
                   join(ops, ", "));
}

Model::Model(std::shared_ptr<const Plan> plan, Weights weights, Device* device, HostCode host,
             Notice notice)
    : plan_(std::move(plan)),
      weights_(std::move(weights)),
      device_(device),
      host_(std::move(host)),
      notice_(std::move(notice)),
      is_fixed_(plan_->buffers.size()),
      fixed_(plan_->buffers.size()) {
  check_executable(*plan_, host_);
  bind_weights();
  find_updates();
  if (device_ != nullptr) load_code();
  copy_host_weights();
  const std::vector<const Step*> setup = choose_setup_steps();
  timetable_ = make_timetable(*plan_, architecture_, is_fixed_,
                              [&](const Step& step) { return joins_stretch(step); });
  if (device_ == nullptr) return;
  try {
    prepare_device_values(setup);
  } catch (...) {
    free_device_values();
    throw;
  }
}

Model::~Model() { free_device_values(); }

void Model::free_device_values() noexcept {
  for (Fixed& value : fixed_) {
    if (value.address != 0) queue_->free(std::exchange(value.address, 0));
  }
}

void Model::bind_weights() {
  ensure(weights_.tensors.size() == plan_->parameters.size(), "each parameter has its weights");
  InputBinder binder(*plan_);
  for (size_t i = 0; i < plan_->parameters.size(); ++i) {
    const NamedView& parameter = plan_->parameters[i];
    const HostView& given = weights_.tensors[i];
    binder.bind("parameter", parameter, {given.dtype, given.dims});
    for (size_t axis = 0; axis < given.dims.size(); ++axis) {
      const std::optional<Symbol> symbol = parameter.view.shape[axis].as_symbol();
      if (symbol) weight_sizes_.bind(*symbol, given.dims[axis]);
    }
    is_fixed_[parameter.view.buffer] = true;
    fixed_[parameter.view.buffer].host = &given;
  }
  constants_.reserve(plan_->constants.size());
  for (const PlanConstant& constant : plan_->constants) {
    is_fixed_[constant.buffer] = true;
    fixed_[constant.buffer].host = &constants_.emplace_back(HostView::of(constant.tensor));
  }
}

void Model::find_updates() {
  std::map<std::string_view, const View*> values;
  for (const NamedView& update : plan_->updates) values[update.name] = &update.view;
  // What is left over is a value that the program saves and never loads.
  const auto claim = [&](const std::vector<NamedView>& targets, std::vector<Update>& updates) {
    for (size_t i = 0; i < targets.size(); ++i) {
      if (const auto found = values.extract(targets[i].name))
        updates.push_back({i, found.mapped()});
    }
  };
  claim(plan_->parameters, parameter_updates_);
  claim(plan_->inputs, input_updates_);
  for (const Update& update : parameter_updates_) {
    is_fixed_[plan_->parameters[update.target].view.buffer] = false;
  }
}

void Model::load_code() {
  architecture_ = choose_architecture(*plan_, *device_);
  queue_ = device_->make_queue(nullptr);
  for (const PlanGroup& group : plan_->groups) {
    ensure(architecture_ < group.kernels.size(), "a plan is compiled before it runs");
    const CompiledKernel& kernel = group.kernels[architecture_];
    functions_.emplace_back(kernel.variants.size() + kernel.in_place_variants.size());
    device_->preload({{}, plan_->architectures[architecture_], kernel.ptx, kernel.cubin});
  }

  bool has_products = false;
  bool has_convolutions = false;
  for_each_step(plan_->steps, [&](const Step& step) {
    has_products = has_products || step.kind == Step::Kind::gemm;
    has_convolutions = has_convolutions || (step.kind == Step::Kind::call && joins_stretch(step));
  });
  const auto load = [&](Library library, const char* work) {
    try {
      return device_->load_library(library);
    } catch (const MachineError& error) {
      tell_once(work, fmt::format("{} run on the CPU, which is slow: {}", work, error.what()));
      return false;
    }
  };
  has_cublas_ = has_products && load(Library::cublas, "matrix products");
  has_cudnn_ = has_convolutions && load(Library::cudnn, "convolutions");
}

bool Model::joins_stretch(const Step& step) const {
  if (device_ == nullptr) return false;
  if (step.kind == Step::Kind::kernel || step.kind == Step::Kind::gemm) return true;
  return step.kind == Step::Kind::call && step.is_supported && step.binds.empty() &&
         host_.is_convolution && host_.is_convolution(step.name);
}

bool Model::has_library_for(const Step& step) const {
  return step.kind == Step::Kind::gemm ? has_cublas_ : has_cudnn_;
}

bool Model::runs_on_device(const Step& step) const {
  return joins_stretch(step) && (step.kind == Step::Kind::kernel || has_library_for(step));
}

DeviceKernel Model::function_of(int32_t group, const Variant& variant) const {
  const CompiledKernel& kernel = kernel_of(group);
  const size_t index = variant.in_place.empty()
                           ? &variant - kernel.variants.data()
                           : &variant - kernel.in_place_variants.data() + kernel.variants.size();
  Function& function = functions_[group][index];
  if (function.is_loaded) return function.kernel;
  const std::lock_guard lock(mutex_);
  if (!function.is_loaded) {
    function.kernel = queue_->load(
        {variant.function, plan_->architectures[architecture_], kernel.ptx, kernel.cubin});
    function.is_loaded = true;
    ++functions_loaded_;
  }
  return function.kernel;
}

DeviceAddress Model::allocate_for_caller(uint64_t bytes) const {
  const std::lock_guard lock(mutex_);
  return queue_->allocate(bytes);
}

void Model::free_for_caller(DeviceAddress buffer) const noexcept {
  const std::lock_guard lock(mutex_);
  queue_->free(buffer);
}

void Model::tell_once(const std::string& topic, const std::string& message) const {
  std::unique_lock lock(mutex_);
  const bool is_new = topics_told_.insert(topic).second;
  lock.unlock();
  if (is_new && notice_) notice_(message);
}

}  // namespace graphc

#include <utility>

#include "capi/embedding.h"
#include "capi/handles.h"
#include "capi/supplied_ops.h"
#include "capi/tensors.h"
#include "cuda/cuda_device.h"
#include "host/host_ops.h"
#include "plan/bundle.h"
#include "support/parallel.h"
#include "support/text.h"

namespace graphc::capi {
namespace {

TensorInfo info_of(const Plan& plan, const std::string& name, const View& view) {
  TensorInfo info{name, plan.buffers[view.buffer].dtype};
  for (const Dim& dim : view.shape) info.dims.push_back(dim.is_constant() ? dim.constant() : -1);
  return info;
}

void describe_tensors(LoadedModel& loaded) {
  const Plan& plan = loaded.model->plan();
  const auto add = [&](graphc_role role, const std::vector<NamedView>& views) {
    for (const NamedView& named : views) {
      loaded.tensors[role].push_back(info_of(plan, named.name, named.view));
    }
  };
  add(GRAPHC_INPUT, plan.inputs);
  add(GRAPHC_OUTPUT, plan.outputs);
  add(GRAPHC_PARAMETER, plan.parameters);
  for (const Model::Update& update : loaded.model->input_updates()) {
    loaded.tensors[GRAPHC_UPDATED_INPUT].push_back(
        info_of(plan, plan.inputs[update.target].name, *update.value));
  }
}

graphc_model* finish_model(Plan plan, Weights weights, bool has_checksum,
                           const graphc_model_options& options, PlugIns plug_ins) {
  if (options.op_count > 0) require_pointer(options.ops, "ops");
  supply_ops(plug_ins.host, {options.ops, options.op_count});
  const auto loaded = std::make_shared<LoadedModel>();
  loaded->device = plug_ins.device ? std::move(plug_ins.device) : make_cuda_device(options.gpu);
  loaded->gpu = loaded->device->arch() ? options.gpu : -1;
  loaded->has_checksum = has_checksum;
  const auto notice = [options](const std::string& message) {
    if (options.notice != nullptr) options.notice(options.notice_data, message.c_str());
  };
  loaded->model.emplace(std::make_shared<const Plan>(std::move(plan)), std::move(weights),
                        loaded->device.get(), std::move(plug_ins.host), notice);
  describe_tensors(*loaded);
  return new graphc_model{loaded};
}

}  // namespace

const TensorInfo& LoadedModel::info(int role, size_t index) const {
  if (role < 0 || role >= std::ssize(tensors)) throw InputError("there is no role {}", role);
  if (index >= tensors[role].size()) {
    throw InputError("there is no tensor {} in that role; the model has {}", index,
                     tensors[role].size());
  }
  return tensors[role][index];
}

graphc_model* load_model(const std::string& bundle, const graphc_model_options* options,
                         PlugIns plug_ins) {
  const graphc_model_options chosen = read_options(options);
  Bundle opened = open_bundle(bundle, Checksums::verify, plug_ins.check_plan);
  Weights weights;
  if (chosen.weights != nullptr) {
    weights = map_weights(chosen.weights, opened.plan);
  } else if (!opened.weights_path.empty()) {
    weights = map_weights(opened.weights_path, opened.plan, opened.weights_checksum);
  } else if (!opened.plan.parameters.empty()) {
    throw InputError(
        "{}: this bundle holds no weights. Name their file, or compile it with --with-weights",
        printable(bundle));
  }
  return finish_model(std::move(opened.plan), std::move(weights), opened.has_checksum, chosen,
                      std::move(plug_ins));
}

graphc_model* make_model(Plan plan, std::shared_ptr<const std::vector<Tensor>> weights,
                         const graphc_model_options* options, PlugIns plug_ins) {
  return finish_model(std::move(plan), weights_of(std::move(weights)), true, read_options(options),
                      std::move(plug_ins));
}

}  // namespace graphc::capi

using namespace graphc;
using namespace graphc::capi;

graphc_status graphc_model_load(const char* bundle, const graphc_model_options* options,
                                graphc_model** model) {
  return guarded(nullptr, [&] {
    require_pointer(model, "model");
    *model = nullptr;
    require_pointer(bundle, "bundle");
    PlugIns plug_ins{.host = builtin_host_code()};
    plug_ins.host.threads = usable_cores();
    *model = load_model(bundle, options, std::move(plug_ins));
  });
}

void graphc_model_release(graphc_model* model) { delete model; }

size_t graphc_model_count(const graphc_model* model, graphc_role role) {
  const auto index = static_cast<size_t>(role);
  if (model == nullptr || index >= model->loaded->tensors.size()) return 0;
  return model->loaded->tensors[index].size();
}

graphc_status graphc_model_describe(const graphc_model* model, graphc_role role, size_t index,
                                    const char** name, DLTensor* type) {
  return guarded(nullptr, [&] {
    require_pointer(model, "model");
    const TensorInfo& info = model->loaded->info(role, index);
    if (name != nullptr) *name = info.name.c_str();
    if (type != nullptr) *type = describe(to_dlpack(info.dtype), info.dims, nullptr);
  });
}

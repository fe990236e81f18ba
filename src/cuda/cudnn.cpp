#include "cuda/cudnn.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cuda/gpu.h"
#include "launch/launch.h"

namespace graphc::cuda::dnn {
namespace {

constexpr int image_position = 0, filter_position = 1, features_position = 2;
constexpr size_t most_engines = 64;
constexpr size_t most_notes = 32;
constexpr int64_t most_workspace_bytes = int64_t{1} << 30;

struct OperationNames {
  Kind kind;
  Name alpha, beta, convolution;
  std::array<Name, 3> tensors;
};

/// In the order of ConvolutionArguments::Result.
constexpr OperationNames operations[] = {
    {Kind::forward,
     Name::forward_alpha,
     Name::forward_beta,
     Name::forward_convolution,
     {Name::forward_image, Name::forward_filter, Name::forward_features}},
    {Kind::backward_data,
     Name::data_alpha,
     Name::data_beta,
     Name::data_convolution,
     {Name::data_image, Name::data_filter, Name::data_features}},
    {Kind::backward_filter,
     Name::filter_alpha,
     Name::filter_beta,
     Name::filter_convolution,
     {Name::filter_image, Name::filter_filter, Name::filter_features}}};

Data data_of(DType dtype) {
  switch (dtype) {
    case DType::f16: return Data::float16;
    case DType::bf16: return Data::bfloat16;
    case DType::f64: return Data::float64;
    default: return Data::float32;
  }
}

std::vector<int64_t> strides_of(const std::vector<int64_t>& dims, bool channel_last) {
  std::vector<int64_t> strides(dims.size(), 1);
  int64_t stride = channel_last ? dims[1] : 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (axis == 1 && channel_last) continue;
    strides[axis] = stride;
    stride *= dims[axis];
  }
  return strides;
}

int64_t id_of(int position) { return position + 1; }

}  // namespace

ConvolutionPlan::ConvolutionPlan(const Api& api, const Card& card,
                                 const ConvolutionArguments& arguments)
    : api_(api) {
  const Descriptor& operation = describe_operation(arguments);
  Descriptor& graph = make(Kind::operation_graph, "a convolution's graph");
  graph.set(Name::graph_operations, operation);
  if (card.handle != nullptr) graph.set(Name::graph_handle, Type::handle, card.handle);
  graph.finalize();
  if (!try_engines(card, graph, Heuristic::usual, arguments.dtype) &&
      !try_engines(card, graph, Heuristic::fallback, arguments.dtype)) {
    throw MachineError("cuDNN has no exact and repeatable way to run this convolution");
  }
}

Descriptor& ConvolutionPlan::make(Kind kind, const char* what) {
  return parts_.emplace_back(api_, kind, what);
}

const Descriptor& ConvolutionPlan::describe_tensor(const ConvolutionArguments& arguments,
                                                   int position) {
  const std::vector<int64_t>& dims = position == image_position    ? arguments.image
                                     : position == filter_position ? arguments.filter
                                                                   : arguments.features;
  Descriptor& tensor = make(Kind::tensor, "a tensor");
  tensor.set(Name::tensor_type, Type::data_type, data_of(arguments.dtype));
  tensor.set(Name::tensor_dims, Type::int64, dims);
  tensor.set(Name::tensor_strides, Type::int64,
             strides_of(dims, arguments.channel_last && position != filter_position));
  tensor.set(Name::tensor_id, Type::int64, id_of(position));
  tensor.set(Name::tensor_alignment, Type::int64, static_cast<int64_t>(pointer_alignment));
  tensor.finalize();
  return tensor;
}

const Descriptor& ConvolutionPlan::describe_operation(const ConvolutionArguments& arguments) {
  const bool is_wide = arguments.dtype == DType::f64;
  Descriptor& window = make(Kind::convolution, "a convolution's window");
  window.set(Name::compute_type, Type::data_type, is_wide ? Data::float64 : Data::float32);
  window.set(Name::convolution_mode, Type::convolution_mode, cross_correlation);
  window.set(Name::spatial_rank, Type::int64, static_cast<int64_t>(arguments.strides.size()));
  window.set(Name::dilations, Type::int64, arguments.dilations);
  window.set(Name::filter_strides, Type::int64, arguments.strides);
  window.set(Name::padding_before, Type::int64, arguments.padding_before);
  window.set(Name::padding_after, Type::int64, arguments.padding_after);
  window.finalize();

  const OperationNames& names = operations[static_cast<size_t>(arguments.result)];
  Descriptor& operation = make(names.kind, "a convolution");
  for (const int position : {image_position, filter_position, features_position}) {
    operation.set(names.tensors[position], describe_tensor(arguments, position));
  }
  operation.set(names.convolution, window);
  if (is_wide) {
    operation.set(names.alpha, Type::float64, 1.0);
    operation.set(names.beta, Type::float64, 0.0);
  } else {
    operation.set(names.alpha, Type::float32, 1.0F);
    operation.set(names.beta, Type::float32, 0.0F);
  }
  operation.finalize();
  return operation;
}

bool ConvolutionPlan::keeps_precision(const Descriptor& config, DType dtype) const {
  const Descriptor engine(api_, Kind::engine, "an engine");
  config.get(Name::config_engine, Type::descriptor, std::vector{engine.raw()});
  const auto notes =
      engine.get(Name::engine_notes, Type::numerical_note, std::vector<Note>(most_notes));
  return std::ranges::none_of(notes, [&](Note note) {
    // On tensor cores, float32 is rounded to TF32.
    return note == Note::narrows_inputs || note == Note::narrow_sums ||
           note == Note::nondeterministic || (note == Note::tensor_core && dtype == DType::f32);
  });
}

bool ConvolutionPlan::try_engines(const Card& card, const Descriptor& graph, Heuristic mode,
                                  DType dtype) {
  Descriptor& heuristics = make(Kind::heuristics, "the choice of an engine");
  heuristics.set(Name::heuristics_graph, graph);
  heuristics.set(Name::heuristics_mode, Type::heuristic_mode, mode);
  if (card.description != nullptr) heuristics.set(Name::heuristics_device, *card.description);
  if (api_.finalize(heuristics.raw()) != 0) return false;

  std::deque<Descriptor> configs;
  std::vector<RawDescriptor> places(most_engines);
  for (RawDescriptor& place : places) {
    place = configs.emplace_back(api_, Kind::engine_config, "an engine").raw();
  }
  const size_t count = heuristics.get(Name::heuristics_results, Type::descriptor, places).size();
  for (size_t i = 0; i < count; ++i) {
    if (!keeps_precision(configs[i], dtype)) continue;
    Descriptor plan(api_, Kind::plan, "a convolution's plan");
    plan.set(Name::plan_config, configs[i]);
    if (card.handle != nullptr) plan.set(Name::plan_handle, Type::handle, card.handle);
    if (card.description != nullptr) plan.set(Name::plan_device, *card.description);
    // The heuristics also offer engines that turn out not to apply.
    if (api_.finalize(plan.raw()) != 0) continue;
    const int64_t bytes =
        plan.get(Name::plan_workspace, Type::int64, std::vector<int64_t>(1)).at(0);
    if (bytes > most_workspace_bytes) continue;
    workspace_bytes = static_cast<uint64_t>(bytes);
    parts_.push_back(std::move(configs[i]));
    plan_.emplace(std::move(plan));
    return true;
  }
  return false;
}

void ConvolutionPlan::enqueue(Handle handle, std::span<const DeviceArgument> pointers,
                              Stream stream) const {
  std::vector<int64_t> ids;
  std::vector<void*> addresses;
  for (const int position : {image_position, filter_position, features_position}) {
    ids.push_back(id_of(position));
    addresses.push_back(as_pointer(pointers[position].bits));
  }
  Descriptor pack(api_, Kind::variant_pack, "a convolution's pointers");
  pack.set(Name::pack_ids, Type::int64, ids);
  pack.set(Name::pack_pointers, Type::pointer, addresses);
  pack.set(Name::pack_workspace, Type::pointer, as_pointer(pointers.back().bits));
  pack.finalize();
  check(api_, api_.set_stream(handle, stream), "a stream");
  check(api_, api_.execute(handle, plan_->raw(), pack.raw()), "running a convolution");
}

}  // namespace graphc::cuda::dnn

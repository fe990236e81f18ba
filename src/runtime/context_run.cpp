#include "runtime/context_run.h"

#include <algorithm>
#include <utility>

#include "runtime/binding.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

DeviceAddress address_of(const TensorRef& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.data);
}

int64_t count_of(const TensorRef& tensor) {
  int64_t count = 1;
  for (const int64_t dim : tensor.dims) count *= dim;
  return count;
}

SharedElements borrow(const TensorRef& tensor) {
  auto elements = std::make_shared<Elements>();
  elements->dtype = tensor.dtype;
  elements->count = count_of(tensor);
  (tensor.is_on_device ? elements->borrows_device : elements->borrows_host) = true;
  if (tensor.is_on_device) elements->address = address_of(tensor);
  if (!tensor.is_on_device) elements->host = tensor.data;
  return elements;
}

bool suits_kernels(const TensorRef& tensor) {
  return tensor.is_on_device && address_of(tensor) % pointer_alignment == 0 && count_of(tensor) > 0;
}

bool bind_dims(const Shape& shape, std::span<const int64_t> dims, Sizes& sizes) {
  if (shape.size() != dims.size()) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!shape[axis].is_constant()) {
      const std::optional<Symbol> symbol = shape[axis].as_symbol();
      if (symbol && !sizes.has(*symbol)) sizes.bind(*symbol, dims[axis]);
    }
    if (sizes.evaluate(shape[axis]) != dims[axis]) return false;
  }
  return true;
}

struct Range {
  bool is_on_device;
  uint64_t start, end;
  size_t owner;  ///< Counts the inputs, the outputs, and then what was lent.

  auto operator<=>(const Range&) const = default;
};

}  // namespace

void check_destination(const std::string& what, const TensorRef& destination, DType dtype,
                       const std::vector<int64_t>& dims) {
  if (dtype == DType::opaque) {
    throw InputError(
        "{} has a type that graphc cannot compute with, so it can only be copied after the run",
        what);
  }
  if (destination.dtype == dtype && std::ranges::equal(destination.dims, dims)) return;
  throw InputError("{} is {}{}, but the memory given for it is {}{}", what, dtype_name(dtype),
                   format_dims(dims), dtype_name(destination.dtype),
                   format_dims({destination.dims.begin(), destination.dims.end()}));
}

void deliver(DeviceState& device, const Elements& elements, const TensorRef& destination) {
  if (!destination.is_on_device) return device.copy_to_host(destination.data, elements);
  if (elements.address != address_of(destination)) {
    device.copy_to_device(address_of(destination), elements);
  }
}

Context::Run::Run(Context& context, std::span<const TensorRef> inputs,
                  std::span<const std::optional<TensorRef>> outputs)
    : context_(context),
      model_(context.model_),
      plan_(model_.plan()),
      interpreter_(context.interpreter_),
      inputs_(inputs),
      outputs_(outputs) {
  if (inputs.size() != plan_.inputs.size()) {
    throw InputError("the program takes {}, not {}", counted(std::ssize(plan_.inputs), "input"),
                     inputs.size());
  }
  if (!outputs.empty() && outputs.size() != plan_.outputs.size()) {
    throw InputError("the program has {}, not {}", counted(std::ssize(plan_.outputs), "output"),
                     outputs.size());
  }
}

void Context::Run::enqueue(int64_t random_stream) {
  bind_sizes();
  find_overlaps();
  for (const SharedElements& lent : context_.lent_) lent->is_lent = false;
  context_.lent_.clear();
  context_.results_.clear();

  for (size_t i = 0; i < inputs_.size(); ++i) {
    interpreter_.set(plan_.inputs[i].view.buffer, take_input(i));
  }
  take_parameters();
  if (plan_.generator != no_buffer) {
    auto generator = std::make_shared<Tensor>(Tensor::zeros(DType::i64, {}));
    generator->set_integer(0, random_stream);
    interpreter_.set(plan_.generator, Elements::of(std::move(generator)));
  }
  offer_memory();

  const std::vector<Stage>& stages = model_.timetable().root.stages;
  for (const Stage& stage : stages) {
    // As early as can be, so that a mistake in the call overwrites nothing.
    if (stage.step == nullptr) check_destinations();
    interpreter_.run(stage, &stage == &stages.back());
  }
  check_destinations();
  finish();
}

void Context::Run::bind_sizes() {
  Sizes& sizes = interpreter_.sizes();
  sizes = model_.weight_sizes();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const View& view = plan_.inputs[i].view;
    if (inputs_[i].dtype == plan_.buffers[view.buffer].dtype &&
        bind_dims(view.shape, inputs_[i].dims, sizes)) {
      continue;
    }
    // The slow way finds the words.
    InputBinder binder(plan_);
    for (size_t j = 0; j < plan_.parameters.size(); ++j) {
      const HostView& given = model_.weights()[j];
      binder.bind("parameter", plan_.parameters[j], {given.dtype, given.dims});
    }
    for (size_t j = 0; j <= i; ++j) {
      const std::span<const int64_t> dims = inputs_[j].dims;
      binder.bind("input", plan_.inputs[j], {inputs_[j].dtype, {dims.begin(), dims.end()}});
    }
    throw InternalError("two checks of an input's type disagree");
  }
}

void Context::Run::find_overlaps() {
  const size_t given = inputs_.size() + outputs_.size();
  overlaps_.resize(given);
  std::vector<Range> ranges;
  ranges.reserve(given + context_.lent_.size());
  const auto add = [&](bool is_on_device, uint64_t start, uint64_t bytes, size_t owner) {
    if (start != 0 && bytes > 0) ranges.push_back({is_on_device, start, start + bytes, owner});
  };
  for (size_t i = 0; i < given; ++i) {
    if (i >= inputs_.size() && !outputs_[i - inputs_.size()]) continue;
    const TensorRef& tensor = i < inputs_.size() ? inputs_[i] : *outputs_[i - inputs_.size()];
    add(tensor.is_on_device, address_of(tensor), count_of(tensor) * dtype_size(tensor.dtype), i);
  }
  for (size_t i = 0; i < context_.lent_.size(); ++i) {
    add(true, context_.lent_[i]->address, context_.lent_[i]->bytes(), given + i);
  }
  std::sort(ranges.begin(), ranges.end());

  for (auto a = ranges.begin(); a != ranges.end(); ++a) {
    for (auto b = a + 1;
         b != ranges.end() && b->is_on_device == a->is_on_device && b->start < a->end; ++b) {
      const size_t low = std::min(a->owner, b->owner);
      const size_t high = std::max(a->owner, b->owner);
      if (low >= given) continue;
      if (high >= given) {
        const SharedElements& lent = context_.lent_[high - given];
        if (low >= inputs_.size() && !lent->borrows_device) {
          throw InputError("the memory given for output {} is the context's own",
                           low - inputs_.size());
        }
        fed_back_.push_back(lent);
      } else if (low >= inputs_.size()) {
        throw InputError("the memory given for outputs {} and {} overlaps", low - inputs_.size(),
                         high - inputs_.size());
      } else if (high >= inputs_.size() && a->start == b->start && a->end == b->end) {
        overlaps_[low].is_input_and_output = overlaps_[high].is_input_and_output = true;
      } else {
        overlaps_[low].is_tangled = overlaps_[high].is_tangled = true;
      }
    }
  }
}

SharedElements Context::Run::take_input(size_t index) {
  const TensorRef& input = inputs_[index];
  if (input.tensor) return Elements::of(input.tensor);
  if (count_of(input) == 0) {
    return Elements::of(std::make_shared<Tensor>(Tensor::zeros(input.dtype, {0})));
  }
  SharedElements elements = borrow(input);
  if (!input.is_on_device) return elements;
  if (!suits_kernels(input)) return context_.device_.own_copy(*elements);
  const Overlap& overlap = overlaps_[index];
  elements->may_be_overwritten = overlap.is_input_and_output && !overlap.is_tangled;
  return elements;
}

void Context::Run::take_parameters() {
  for (size_t i = 0; i < context_.state_.size(); ++i) {
    const size_t index = model_.parameter_updates()[i].target;
    const HostView& first = model_.weights()[index];
    const ShapedElements& now = context_.state_[i];
    if (now.elements->dtype != first.dtype || now.dims != first.dims) {
      throw InputError("a run has turned parameter '{}' from {}{} into {}{}",
                       printable(plan_.parameters[index].name), dtype_name(first.dtype),
                       format_dims(first.dims), dtype_name(now.elements->dtype),
                       format_dims(now.dims));
    }
    interpreter_.set(plan_.parameters[index].view.buffer, now.elements);
  }
}

void Context::Run::offer_memory() {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (!outputs_[i]) continue;
    unchecked_.push_back(i);
    const Overlap& overlap = overlaps_[inputs_.size() + i];
    if (suits_kernels(*outputs_[i]) && !overlap.is_input_and_output && !overlap.is_tangled) {
      interpreter_.offer(plan_.outputs[i].view.buffer, borrow(*outputs_[i]));
    }
  }
  for (size_t i = 0; i < context_.spares_.size(); ++i) {
    SharedElements& spare = context_.spares_[i];
    if (spare) interpreter_.offer(model_.parameter_updates()[i].value->buffer, std::move(spare));
  }
}

void Context::Run::check_destinations() {
  const Sizes& sizes = interpreter_.sizes();
  std::erase_if(unchecked_, [&](size_t i) {
    const View& view = plan_.outputs[i].view;
    if (!sizes.has_all(view.shape)) return false;
    const DType dtype = plan_.buffers[view.buffer].dtype;
    const auto is_equal = [&](const Dim& dim, int64_t given) {
      return sizes.evaluate(dim) == given;
    };
    if (outputs_[i]->dtype != dtype || dtype == DType::opaque ||
        !std::ranges::equal(view.shape, outputs_[i]->dims, is_equal)) {
      check_destination(fmt::format("output {} ('{}')", i, printable(plan_.outputs[i].name)),
                        *outputs_[i], dtype, sizes.evaluate(view.shape));
    }
    return true;
  });
}

void Context::Run::finish() {
  DeviceState& device = context_.device_;
  // What lies in the caller's memory is copied first, since an output may be about to replace it.
  const auto keep = [&](const View& view, const TensorRef* destination) {
    ShapedElements value = interpreter_.view(view);
    Elements& elements = *value.elements;
    if (elements.borrows_host && elements.address != 0) elements.forget_host_copy();
    const bool is_home = destination != nullptr && destination->is_on_device &&
                         address_of(*destination) == elements.address;
    if ((elements.borrows_host || elements.borrows_device) && !is_home) {
      value.elements = device.own_copy(elements);
    }
    return value;
  };
  const auto destination_of = [&](size_t i) {
    return i < outputs_.size() && outputs_[i] ? &*outputs_[i] : nullptr;
  };

  std::vector<ShapedElements>& results = context_.results_;
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    results.push_back(keep(plan_.outputs[i].view, destination_of(i)));
  }
  for (const Model::Update& update : model_.input_updates()) {
    // A cache that is also an output stays where the caller has put it.
    const auto output = std::ranges::find(plan_.outputs, update.value->buffer,
                                          [](const NamedView& named) { return named.view.buffer; });
    results.push_back(keep(*update.value, destination_of(output - plan_.outputs.begin())));
  }
  for (const Model::Update& update : model_.parameter_updates()) {
    context_.next_state_.push_back(keep(*update.value, nullptr));
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (outputs_[i]) deliver(device, *results[i].elements, *outputs_[i]);
  }
}

}  // namespace graphc

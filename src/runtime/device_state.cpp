#include "runtime/device_state.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/step_errors.h"

namespace graphc {
namespace {

// A caller that never waits must not make the host's memory grow without end.
constexpr uint64_t most_uploading_bytes = uint64_t{64} << 20;
constexpr uint64_t upload_overhead = 4096;

}  // namespace

SharedElements Elements::of(std::shared_ptr<const Tensor> tensor) {
  auto elements = std::make_shared<Elements>();
  elements->dtype = tensor->dtype;
  elements->count = tensor->element_count();
  elements->host = tensor->bytes.data();
  elements->tensor = std::move(tensor);
  return elements;
}

SharedElements Elements::of(const HostView& view) {
  if (view.tensor != nullptr)
    return of(std::shared_ptr<const Tensor>(SharedElements(), view.tensor));
  auto elements = std::make_shared<Elements>();
  elements->dtype = view.dtype;
  elements->count = Tensor{.dims = view.dims}.element_count();
  elements->host = view.data;
  return elements;
}

DeviceState::DeviceState(const Model& model, void* stream) : model_(model) {
  if (model.device() == nullptr) return;
  queue_ = model.device()->make_queue(stream);
  pool_.emplace(*queue_, model.plan().reuse_buffers);
  fault_sizes_.resize(model.timetable().faults.size());
  if (fault_sizes_.empty()) return;
  flag_words_.resize(fault_sizes_.size() * flag_spacing / sizeof(int32_t));
  pool_->grow(flags_, fault_sizes_.size() * flag_spacing);
  clear_flags();
}

DeviceState::~DeviceState() {
  if (!has_device()) return;
  try {
    queue_->wait();
  } catch (const Error&) {
    // Nobody is left to tell.
  }
  pool_->release(flags_);
}

SharedElements DeviceState::allocate(DType dtype, int64_t count) {
  auto elements = std::make_shared<Elements>();
  elements->dtype = dtype;
  elements->count = count;
  elements->allocation = pool_->acquire(elements->bytes());
  elements->pool = &*pool_;
  elements->address = elements->allocation.address;
  return elements;
}

DeviceAddress DeviceState::on_device(Elements& elements) {
  if (elements.address != 0) return elements.address;
  if (elements.pool == nullptr) {
    elements.allocation = pool_->acquire(elements.bytes());
    elements.pool = &*pool_;
  }
  copy_to_device(elements.allocation.address, elements);
  return elements.address = elements.allocation.address;
}

const Tensor& DeviceState::on_host(Elements& elements) {
  if (elements.tensor) return *elements.tensor;
  const auto tensor = std::make_shared<Tensor>(Tensor::zeros(elements.dtype, {elements.count}));
  if (elements.host != nullptr && !tensor->bytes.empty()) {
    std::memcpy(tensor->bytes.data(), elements.host, tensor->bytes.size());
  } else if (!tensor->bytes.empty()) {
    queue_->download(tensor->bytes.data(), elements.address, tensor->bytes.size());
    wait();
  }
  elements.host = tensor->bytes.data();
  elements.tensor = tensor;
  elements.borrows_host = false;
  return *tensor;
}

SharedElements DeviceState::own_copy(Elements& elements) {
  if (elements.address == 0) {
    on_host(elements);
    return Elements::of(elements.tensor);
  }
  SharedElements copy = allocate(elements.dtype, elements.count);
  copy_to_device(copy->address, elements);
  return copy;
}

void DeviceState::upload(DeviceAddress destination, std::shared_ptr<const Tensor> source) {
  if (uploading_bytes_ > most_uploading_bytes) drain();
  const std::vector<uint8_t>& bytes = uploading_.emplace_back(std::move(source))->bytes;
  uploading_bytes_ += bytes.size() + upload_overhead;
  queue_->upload(destination, bytes.data(), bytes.size());
}

void DeviceState::copy_to_device(DeviceAddress destination, const Elements& source) {
  if (source.bytes() == 0) return;
  if (source.address != 0) {
    queue_->copy(destination, source.address, source.bytes());
  } else if (source.tensor.use_count() > 0) {
    upload(destination, source.tensor);
  } else {
    queue_->upload(destination, source.host, source.bytes());
  }
}

void DeviceState::copy_to_host(void* destination, const Elements& source) {
  if (source.bytes() == 0) return;
  if (source.address != 0) {
    is_writing_host_memory_ = true;
    return queue_->download(destination, source.address, source.bytes());
  }
  drain();  // Enqueued work may still read or write the destination.
  std::memcpy(destination, source.host, source.bytes());
}

void DeviceState::finish_host_writes() {
  if (is_writing_host_memory_) drain();
}

void DeviceState::watch_flag(int32_t site, int64_t size) {
  fault_sizes_[site] = size;
  may_have_faulted_ = true;
}

void DeviceState::drain() {
  if (!has_device()) return;
  queue_->wait();
  is_writing_host_memory_ = false;
  uploading_.clear();
  uploading_bytes_ = 0;
}

void DeviceState::wait() {
  // The flags stay set from run to run, so one look covers all the runs since the last.
  const bool looks = std::exchange(may_have_faulted_, false);
  if (looks) queue_->download(flag_words_.data(), flags_.address, flags_.capacity);
  drain();
  if (!looks) return;

  const auto set = std::ranges::find_if(flag_words_, [](int32_t word) { return word != 0; });
  if (set == flag_words_.end()) return;
  const size_t site = (set - flag_words_.begin()) * sizeof(int32_t) / flag_spacing;
  clear_flags();
  const FaultSite& where = model_.timetable().faults[site];
  throw_index_fault(model_.plan(), *where.step, *where.fault, fault_sizes_[site]);
}

void DeviceState::clear_flags() {
  std::ranges::fill(flag_words_, 0);
  queue_->upload(flags_.address, flag_words_.data(), flags_.capacity);
}

}  // namespace graphc

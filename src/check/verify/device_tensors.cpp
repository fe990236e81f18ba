#include "check/verify/device_tensors.h"

#include <algorithm>

#include "support/error.h"

namespace graphc {
namespace {

constexpr int64_t piece = int64_t{1} << 20;

}  // namespace

std::optional<size_t> input_under(const Variant& variant, size_t output) {
  for (const InPlace& pair : variant.in_place) {
    if (static_cast<size_t>(pair.output) == output) return pair.input;
  }
  return std::nullopt;
}

DeviceTensors::DeviceTensors(const Experiment& experiment, Launcher& launcher,
                             const Variant& variant)
    : experiment_(experiment), launcher_(launcher), variant_(variant) {
  const auto allocate = [&](const Experiment::Argument& argument) {
    return owned_.emplace_back(launcher.device().allocate(argument.bytes()));
  };
  try {
    for (const auto& input : experiment.inputs()) addresses_.push_back(allocate(input));
    for (size_t i = 0; i < experiment.outputs().size(); ++i) {
      const Experiment::Argument& output = experiment.outputs()[i];
      const std::optional<size_t> input = input_under(variant, i);
      addresses_.push_back(input ? addresses_.at(*input) : allocate(output));
      const int32_t zero = 0;
      if (output.is_fault_flag) launcher.device().upload(addresses_.back(), &zero, sizeof zero);
    }
  } catch (const Error&) {
    free_all();
    throw;
  }
}

DeviceTensors::~DeviceTensors() { free_all(); }

void DeviceTensors::free_all() noexcept {
  try {
    for (const DeviceAddress address : owned_) launcher_.device().free(address);
  } catch (const Error&) {
    // A GPU refuses every call after a fault, which has been reported.
  }
}

void DeviceTensors::fill_input(size_t input, int64_t first, int64_t count) const {
  const Experiment::Argument& argument = experiment_.inputs()[input];
  Tensor part = Tensor::zeros(argument.dtype, {count});
  experiment_.data()[argument.number].fill(part, first);
  launcher_.device().upload(addresses_[input] + first * dtype_size(argument.dtype),
                            part.bytes.data(), part.bytes.size());
}

void DeviceTensors::fill_all() const {
  const size_t inputs = experiment_.inputs().size();
  for (size_t i = 0; i < inputs; ++i) {
    const int64_t count = experiment_.inputs()[i].elements();
    for (int64_t first = 0; first < count; first += piece) {
      fill_input(i, first, std::min(piece, count - first));
    }
  }
  if (!launcher_.device().arch()) return;
  const std::vector<uint8_t> garbage(piece, 0xa5);
  for (size_t i = inputs; i < addresses_.size(); ++i) {
    if (experiment_.outputs()[i - inputs].is_fault_flag || input_under(variant_, i - inputs))
      continue;
    const uint64_t bytes = experiment_.outputs()[i - inputs].bytes();
    for (uint64_t first = 0; first < bytes; first += garbage.size()) {
      launcher_.device().upload(addresses_[i] + first, garbage.data(),
                                std::min<uint64_t>(garbage.size(), bytes - first));
    }
  }
}

void DeviceTensors::launch() const {
  launcher_.launch(experiment_.group(), variant_, experiment_.sizes().key_symbols, addresses_);
}

Tensor DeviceTensors::read(size_t output, int64_t first, int64_t count) const {
  const DType dtype = experiment_.outputs()[output].dtype;
  Tensor part = Tensor::zeros(dtype, {count});
  const DeviceAddress start = addresses_[experiment_.inputs().size() + output];
  if (count > 0) {
    launcher_.device().download(part.bytes.data(), start + first * dtype_size(dtype),
                                part.bytes.size());
  }
  return part;
}

void DeviceTensors::read_and_discard(size_t output) const {
  const int64_t count = experiment_.outputs()[output].elements();
  for (int64_t first = 0; first < count; first += piece) {
    read(output, first, std::min(piece, count - first));
  }
}

}  // namespace graphc

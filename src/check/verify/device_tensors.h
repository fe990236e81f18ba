#pragma once

#include <optional>
#include <vector>

#include "check/verify/experiment.h"
#include "runtime/launching.h"

namespace graphc {

/// An experiment's inputs and outputs on a device. The host holds only a piece of one at a time.
class DeviceTensors {
public:
  /// Allocates them as the variant needs, and writes only the zeros of its fault flags.
  DeviceTensors(const Experiment& experiment, Launcher& launcher, const Variant& variant);
  ~DeviceTensors();
  DeviceTensors(const DeviceTensors&) = delete;
  DeviceTensors& operator=(const DeviceTensors&) = delete;

  /// Inputs, then outputs. One that is written in place has the address of its input.
  const std::vector<DeviceAddress>& addresses() const { return addresses_; }

  /// Writes `count` elements of an input, from position `first` on.
  void fill_input(size_t input, int64_t first, int64_t count) const;
  /// Writes all inputs. On a GPU it also spoils the outputs, which may hold an earlier answer.
  void fill_all() const;

  void launch() const;

  /// On the emulator, these throw InternalError for an element that nothing wrote.
  Tensor read(size_t output, int64_t first, int64_t count) const;
  void read_and_discard(size_t output) const;

private:
  void free_all() noexcept;

  const Experiment& experiment_;
  Launcher& launcher_;
  const Variant& variant_;
  std::vector<DeviceAddress> owned_;
  std::vector<DeviceAddress> addresses_;
};

/// The input in whose memory the variant writes an output, if any.
std::optional<size_t> input_under(const Variant& variant, size_t output);

}  // namespace graphc

#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "check/emulator_device.h"
#include "check/verify/device_tensors.h"

namespace graphc {

/// Elements of one output, in the order in which they are worth comparing.
struct Results {
  std::vector<int64_t> positions;
  Tensor values;
};

/// What one thread block did.
struct BlockRun {
  struct Writes {
    int64_t count = 0;
    int64_t lowest = INT64_MAX;
    int64_t highest = -1;
    Results sample;  ///< The lowest, the highest, and then up to some thousands at random.
  };

  std::vector<Writes> outputs;
  double cost = 0;  ///< Roughly in nanoseconds, but counted, so that it is the same every time.

  bool writes_the_same_outputs_as(const BlockRun& other) const;
};

/// Runs single blocks of a launch on the emulator. Inputs are written only where a block reads
/// them, so a tensor of any size costs only the pages that are touched.
class BlockRunner {
public:
  BlockRunner(const Experiment& experiment, Launcher& launcher, EmulatorDevice& emulator,
              const Variant& variant);
  ~BlockRunner();
  BlockRunner(const BlockRunner&) = delete;
  BlockRunner& operator=(const BlockRunner&) = delete;

  int64_t blocks() const { return blocks_; }

  /// Throws InternalError for a fault, and OutOfReach for a block that does too much.
  BlockRun run(int64_t block);

private:
  /// Neighbouring elements that were stored.
  struct Stretch {
    int64_t first = 0;
    int64_t count = 0;
  };

  void observe(uint64_t address, uint32_t bytes, bool is_store);
  size_t argument_at(uint64_t address) const;
  bool is_only_read(size_t argument) const;
  void touch(size_t argument, uint64_t address);
  void forget_inputs();
  void note_store(size_t output, uint64_t offset, uint32_t bytes);
  BlockRun::Writes collect(size_t output, uint64_t seed);

  const Experiment& experiment_;
  Launcher& launcher_;
  EmulatorDevice& emulator_;
  const Variant& variant_;
  int64_t blocks_;
  std::vector<uint64_t> sizes_;  ///< In bytes, of the inputs and then the outputs.

  std::optional<DeviceTensors> tensors_;
  /// By page of device memory, a bit for each part of it that has been touched.
  std::unordered_map<uint64_t, uint64_t> touched_;
  // How many of those pages are only read, and how many may be written.
  size_t read_pages_ = 0;
  size_t written_pages_ = 0;
  std::array<uint64_t, 32> latest_addresses_{};  ///< A warp may yet have to read them.
  int64_t accesses_ = 0;
  double cost_of_memory_ = 0;
  std::vector<std::vector<Stretch>> stores_;
};

}  // namespace graphc

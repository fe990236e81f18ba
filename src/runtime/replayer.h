#pragma once

#include <list>
#include <vector>

#include "runtime/device_state.h"
#include "runtime/instance.h"

namespace graphc {

struct ReplayCounters {
  int64_t prepared = 0;  ///< Stretches.
  int64_t launches = 0;
  int64_t graph_launches = 0;
  int64_t host_steps = 0;
};

/// Enqueues one context's stretches. It holds their instances, and the arena that they all share.
class Replayer {
public:
  Replayer(const Model& model, DeviceState& device);
  ~Replayer();
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;

  /// Finds or prepares the instance with this key. It is valid until the next call.
  Instance& instance_for(size_t stretch, const std::vector<int64_t>& key, const Sizes& sizes);
  /// `addresses` has one for each of the stretch's outers. More are added to it.
  void enqueue(const Stretch& stretch, Instance& instance, const Sizes& sizes,
               std::vector<DeviceAddress>& addresses);

  const ReplayCounters& counters() const { return counters_; }
  uint64_t arena_bytes() const { return arena_.capacity; }

private:
  class Pass;

  const Model& model_;
  DeviceState& device_;
  std::vector<std::list<Instance>> instances_;  ///< By stretch, the most recently used first.
  Allocation arena_;
  Allocation workspace_;
  ReplayCounters counters_;
};

}  // namespace graphc

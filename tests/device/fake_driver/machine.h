// A stand-in for NVIDIA's driver that runs PTX on the emulator. Wherever the driver's manual leaves
// room, it takes the choice that is hardest on the caller. docs/emulator.md lists its rules.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "emulator/kernel.h"

namespace fake {

enum Result : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  no_device = 100,
  invalid_device = 101,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_implicit = 906,
  capture_wrong_thread = 908,
};

using Pointer = unsigned long long;
using Work = std::function<void()>;

/// Ends a call with this result.
struct Refusal {
  Result result;
};

inline void require(bool holds, Result otherwise) {
  if (!holds) throw Refusal{otherwise};
}

/// Objects by their handles, so that a stale handle is an error and not a crash.
template <typename Object>
class Handles {
public:
  void* add(std::shared_ptr<Object> object) {
    void* handle = reinterpret_cast<void*>(next_ += 16);  // NOLINT(performance-no-int-to-ptr)
    objects[handle] = std::move(object);
    return handle;
  }
  const std::shared_ptr<Object>& at(void* handle) const {
    const auto found = objects.find(handle);
    require(found != objects.end(), invalid_handle);
    return found->second;
  }
  void remove(void* handle) { require(objects.erase(handle) == 1, invalid_handle); }

  std::map<void*, std::shared_ptr<Object>> objects;

private:
  uintptr_t next_ = 4096;
};

struct Module {
  std::string ptx;
};

struct Function {
  std::weak_ptr<Module> module;
  graphc::emulator::Kernel kernel;
  unsigned most_dynamic_shared_bytes = 48 << 10;
};

struct Node {
  std::vector<Work> work;  ///< A kernel's, or all of a child graph's.
  std::vector<size_t> dependencies;
  bool is_kernel = false;
};

struct Graph {
  std::vector<Node> nodes;
  std::map<void*, size_t> positions;  ///< By the nodes' handles.
};

struct GraphExec {
  std::weak_ptr<Graph> source;
  std::vector<Node> nodes;
  std::vector<size_t> order;
};

struct Stream {
  struct Item {
    Work work;
    /// The streams that must have done this many items first.
    std::vector<std::pair<std::shared_ptr<Stream>, uint64_t>> after;
  };
  struct Capture {
    std::vector<Work> work;
    std::thread::id thread;
    int mode = 0;
    bool is_invalid = false;
  };

  bool is_blocking = true;
  std::deque<Item> pending;
  uint64_t done = 0;
  std::optional<Capture> capture;

  uint64_t enqueued() const { return done + pending.size(); }
};

struct Event {
  std::shared_ptr<Stream> stream;
  uint64_t position = 0;
  std::optional<double> milliseconds;
};

/// The primary context.
struct Context {
  graphc::emulator::Memory memory;
  std::map<Pointer, size_t> buffers;
  Result fault = success;

  Handles<Module> modules;
  Handles<Function> functions;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Graph> graphs;
  Handles<GraphExec> execs;
  uintptr_t nodes_made = 0;
  std::shared_ptr<Stream> legacy = std::make_shared<Stream>();
  std::list<std::shared_ptr<Stream>> destroyed;  ///< Streams whose work is still to be done.

  const std::shared_ptr<Stream>& stream_of(void* handle) const;
  /// Work waits until something waits for it.
  void enqueue(void* stream, Work work);
  /// Does a stream's work up to `position`, and no other that this does not depend on.
  void drain(Stream& stream, uint64_t position);
  void synchronize(void* stream);
  /// For a call that is unsafe while a stream is being captured.
  void refuse_during_capture();
  /// A launch with a copy of its arguments.
  Work kernel_work(void* function, const unsigned (&sizes)[7], void** arguments, void** extra);
};

struct Machine {
  std::recursive_mutex mutex;
  bool is_initialised = false;
  std::optional<Context> context;
  int context_users = 0;
  std::map<std::string, int64_t, std::less<>> counts;
  std::optional<int64_t> memory_limit;
  bool skips_work = false;
};

// The driver's C interface leaves no place for state but here.
Machine& machine();
Context*& current_context();

/// A number from the environment.
int64_t setting(const char* name, int64_t fallback);
inline int capability() { return static_cast<int>(setting("FAKE_CUDA_CAPABILITY", 90)); }
inline int driver_version() { return static_cast<int>(setting("FAKE_CUDA_VERSION", 13090)); }

/// Counts the call `name`, and does `work` alone. What it throws becomes the result.
Result call(const char* name, const std::function<void()>& work);
/// The same for a call that needs a context. After a kernel's fault, each fails.
Result in_context(const char* name, const std::function<void(Context&)>& work);

}  // namespace fake

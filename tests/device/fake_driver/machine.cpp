#include "machine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "controls.h"

namespace fake {
namespace {

constexpr int global_capture = 0, relaxed_capture = 2;

}  // namespace

Machine& machine() {
  static Machine only;
  return only;
}

Context*& current_context() {
  thread_local Context* current = nullptr;
  return current;
}

int64_t setting(const char* name, int64_t fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atoll(value) : fallback;
}

Result call(const char* name, const std::function<void()>& work) {
  const std::lock_guard lock(machine().mutex);
  const std::string_view plain(name);
  ++machine().counts[std::string(plain.substr(0, plain.find("_v2")))];
  try {
    work();
    return success;
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fake libcuda: %s: %s\n", name, error.what());
    return invalid_value;
  }
}

Result in_context(const char* name, const std::function<void(Context&)>& work) {
  return call(name, [&] {
    require(current_context() != nullptr && machine().context, invalid_context);
    Context& context = *machine().context;
    require(context.fault == success, context.fault);
    work(context);
  });
}

const std::shared_ptr<Stream>& Context::stream_of(void* handle) const {
  return reinterpret_cast<uintptr_t>(handle) <= 1 ? legacy : streams.at(handle);
}

void Context::enqueue(void* handle, Work work) {
  const std::shared_ptr<Stream>& stream = stream_of(handle);
  if (stream->capture) {
    require(!stream->capture->is_invalid, capture_invalidated);
    stream->capture->work.push_back(std::move(work));
    return;
  }
  // The legacy stream and the blocking streams wait for each other.
  Stream::Item item{std::move(work)};
  const auto follow = [&](const std::shared_ptr<Stream>& other) {
    if (!other->is_blocking) return;
    if (other->capture) other->capture->is_invalid = true;
    require(!other->capture, capture_implicit);
    if (!other->pending.empty()) item.after.emplace_back(other, other->enqueued());
  };
  if (stream == legacy) {
    for (const auto& [name, other] : streams.objects) follow(other);
    for (const auto& other : destroyed) follow(other);
  } else if (stream->is_blocking) {
    follow(legacy);
  }
  stream->pending.push_back(std::move(item));
}

void Context::drain(Stream& stream, uint64_t position) {
  while (stream.done < position) {
    for (const auto& [other, count] : stream.pending.front().after) drain(*other, count);
    const Work work = std::move(stream.pending.front().work);
    stream.pending.pop_front();
    ++stream.done;
    try {
      work();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "fake libcuda: %s\n", error.what());
      fault = illegal_address;
      throw Refusal{fault};
    }
  }
}

void Context::synchronize(void* handle) {
  Stream& stream = *stream_of(handle);
  if (stream.capture) stream.capture->is_invalid = true;
  require(!stream.capture, capture_unsupported);
  enqueue(handle, [] {});
  drain(stream, stream.enqueued());
}

void Context::refuse_during_capture() {
  for (const auto& [handle, stream] : streams.objects) {
    std::optional<Stream::Capture>& capture = stream->capture;
    if (!capture || capture->mode == relaxed_capture) continue;
    if (capture->mode != global_capture && capture->thread != std::this_thread::get_id()) continue;
    capture->is_invalid = true;
    throw Refusal{capture_unsupported};
  }
}

}  // namespace fake

using namespace fake;

int64_t fake_count(const char* name) {
  const std::lock_guard lock(machine().mutex);
  const std::optional<Context>& context = machine().context;
  if (std::string_view(name) == "graphs") {
    return context ? std::ssize(context->graphs.objects) + std::ssize(context->execs.objects) : 0;
  }
  return machine().counts[name];
}

void fake_limit_memory(int64_t bytes) {
  const std::lock_guard lock(machine().mutex);
  machine().memory_limit = bytes;
}

void fake_skip_work(bool skip) {
  const std::lock_guard lock(machine().mutex);
  machine().skips_work = skip;
}

int fake_enqueue(void* stream, const std::function<void()>* work) {
  return in_context(__func__, [&](Context& context) {
    context.enqueue(stream, [work = *work] {
      if (!machine().skips_work) work();
    });
  });
}

bool fake_is_capturing(void* stream) {
  bool is_capturing = false;
  in_context(__func__, [&](Context& context) {
    is_capturing = context.stream_of(stream)->capture.has_value();
  });
  return is_capturing;
}

void fake_read(void* destination, const void* device, size_t bytes) {
  machine().context->memory.read(destination, reinterpret_cast<uintptr_t>(device), bytes);
}

void fake_write(void* device, const void* source, size_t bytes) {
  machine().context->memory.write(reinterpret_cast<uintptr_t>(device), source, bytes);
}

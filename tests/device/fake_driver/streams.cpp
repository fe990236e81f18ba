#include <chrono>
#include <utility>

#include "machine.h"

using namespace fake;

#pragma GCC visibility push(default)
extern "C" {

Result cuStreamCreate(void** stream, unsigned flags) {
  return in_context(__func__, [&](Context& context) {
    require(flags <= 1, invalid_value);
    *stream = context.streams.add(std::make_shared<Stream>(Stream{.is_blocking = flags == 0}));
  });
}

Result cuStreamDestroy_v2(void* stream) {
  return in_context(__func__, [&](Context& context) {
    context.destroyed.push_back(context.streams.at(stream));
    context.destroyed.remove_if([](const auto& old) { return old->pending.empty(); });
    context.streams.remove(stream);
  });
}

Result cuStreamSynchronize(void* stream) {
  return in_context(__func__, [&](Context& context) { context.synchronize(stream); });
}

Result cuCtxSynchronize() {
  return in_context(__func__, [&](Context& context) {
    for (const auto& [handle, stream] : context.streams.objects) context.synchronize(handle);
    for (const auto& stream : context.destroyed) context.drain(*stream, stream->enqueued());
    context.synchronize(nullptr);
  });
}

Result cuStreamBeginCapture_v2(void* handle, int mode) {
  return in_context(__func__, [&](Context& context) {
    const std::shared_ptr<Stream>& stream = context.stream_of(handle);
    require(stream != context.legacy, capture_unsupported);
    require(mode >= 0 && mode <= 2, invalid_value);
    require(!stream->capture, illegal_state);
    stream->capture = Stream::Capture{.thread = std::this_thread::get_id(), .mode = mode};
  });
}

Result cuStreamEndCapture(void* handle, void** result) {
  constexpr int relaxed = 2;
  return in_context(__func__, [&](Context& context) {
    *result = nullptr;
    Stream& stream = *context.stream_of(handle);
    require(stream.capture.has_value(), illegal_state);
    require(stream.capture->mode == relaxed || stream.capture->thread == std::this_thread::get_id(),
            capture_wrong_thread);
    const Stream::Capture capture = *std::exchange(stream.capture, std::nullopt);
    require(!capture.is_invalid, capture_invalidated);
    auto graph = std::make_shared<Graph>();
    for (const Work& work : capture.work) {
      Node node{{work}};
      if (!graph->nodes.empty()) node.dependencies = {graph->nodes.size() - 1};
      graph->nodes.push_back(std::move(node));
    }
    *result = context.graphs.add(std::move(graph));
  });
}

Result cuEventCreate(void** event, unsigned /*flags*/) {
  return in_context(
      __func__, [&](Context& context) { *event = context.events.add(std::make_shared<Event>()); });
}

Result cuEventDestroy_v2(void* event) {
  return in_context(__func__, [&](Context& context) { context.events.remove(event); });
}

Result cuEventRecord(void* handle, void* stream) {
  using Clock = std::chrono::steady_clock;
  const auto now = [] {
    return std::chrono::duration<double, std::milli>(Clock::now().time_since_epoch()).count();
  };
  return in_context(__func__, [&](Context& context) {
    const std::shared_ptr<Event> event = context.events.at(handle);
    const std::shared_ptr<Stream>& line = context.stream_of(stream);
    require(!line->capture, capture_unsupported);
    event->milliseconds.reset();
    // On an idle stream, an event happens at once.
    if (line->pending.empty()) {
      event->milliseconds = now();
    } else {
      context.enqueue(stream, [weak = std::weak_ptr(event), now] {
        if (const auto alive = weak.lock()) alive->milliseconds = now();
      });
    }
    event->stream = line;
    event->position = line->enqueued();
  });
}

Result cuStreamWaitEvent(void* stream, void* handle, unsigned /*flags*/) {
  return in_context(__func__, [&](Context& context) {
    const Event& event = *context.events.at(handle);
    Stream& waiting = *context.stream_of(stream);
    require(!waiting.capture, capture_unsupported);
    context.enqueue(stream, [] {});
    if (event.stream) waiting.pending.back().after.emplace_back(event.stream, event.position);
  });
}

Result cuEventSynchronize(void* handle) {
  return in_context(__func__, [&](Context& context) {
    const Event& event = *context.events.at(handle);
    if (event.stream) context.drain(*event.stream, event.position);
  });
}

Result cuEventElapsedTime_v2(float* milliseconds, void* first, void* second) {
  return in_context(__func__, [&](Context& context) {
    const Event& start = *context.events.at(first);
    const Event& end = *context.events.at(second);
    require(start.stream && end.stream, invalid_handle);
    require(start.milliseconds && end.milliseconds, not_ready);
    *milliseconds = static_cast<float>(*end.milliseconds - *start.milliseconds);
  });
}

}  // extern "C"
#pragma GCC visibility pop

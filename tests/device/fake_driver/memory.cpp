#include <limits>

#include "machine.h"

using namespace fake;

namespace {

void check_range(const Context& context, Pointer pointer, size_t bytes) {
  auto buffer = context.buffers.upper_bound(pointer);
  require(buffer != context.buffers.begin(), invalid_value);
  --buffer;
  require(bytes <= buffer->second && pointer - buffer->first <= buffer->second - bytes,
          invalid_value);
}

// A copy touches host memory only when its turn comes, as one from pinned memory does.

void upload(Context& context, Pointer destination, const void* source, size_t bytes, void* stream) {
  check_range(context, destination, bytes);
  context.enqueue(stream, [=, &context] { context.memory.write(destination, source, bytes); });
}

void download(Context& context, void* destination, Pointer source, size_t bytes, void* stream) {
  check_range(context, source, bytes);
  context.enqueue(stream, [=, &context] { context.memory.read(destination, source, bytes); });
}

void copy(Context& context, Pointer destination, Pointer source, size_t bytes, void* stream) {
  check_range(context, destination, bytes);
  check_range(context, source, bytes);
  context.enqueue(stream, [=, &context] { context.memory.copy(destination, source, bytes); });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Result cuMemAlloc_v2(Pointer* pointer, size_t bytes) {
  return in_context(__func__, [&](Context& context) {
    require(bytes > 0, invalid_value);
    context.refuse_during_capture();
    int64_t& in_use = machine().counts["bytes"];
    const int64_t limit = machine().memory_limit.value_or(
        setting("FAKE_CUDA_MEMORY", std::numeric_limits<int64_t>::max()));
    require(limit >= in_use && bytes <= static_cast<size_t>(limit - in_use), out_of_memory);
    try {
      *pointer = context.memory.allocate(bytes);
    } catch (const graphc::MachineError&) {
      throw Refusal{out_of_memory};
    }
    if (machine().skips_work) context.memory.assume_written(*pointer);
    context.buffers[*pointer] = bytes;
    in_use += static_cast<int64_t>(bytes);
  });
}

/// The manual says only that it may wait, so it does not.
Result cuMemFree_v2(Pointer pointer) {
  return in_context(__func__, [&](Context& context) {
    context.refuse_during_capture();
    const auto buffer = context.buffers.extract(pointer);
    require(!buffer.empty(), invalid_value);
    context.memory.free(pointer);
    machine().counts["bytes"] -= static_cast<int64_t>(buffer.mapped());
  });
}

Result cuMemcpyHtoDAsync_v2(Pointer destination, const void* source, size_t bytes, void* stream) {
  return in_context(__func__,
                    [&](Context& context) { upload(context, destination, source, bytes, stream); });
}

Result cuMemcpyDtoHAsync_v2(void* destination, Pointer source, size_t bytes, void* stream) {
  return in_context(
      __func__, [&](Context& context) { download(context, destination, source, bytes, stream); });
}

Result cuMemcpyDtoDAsync_v2(Pointer destination, Pointer source, size_t bytes, void* stream) {
  return in_context(__func__,
                    [&](Context& context) { copy(context, destination, source, bytes, stream); });
}

Result cuMemcpyHtoD_v2(Pointer destination, const void* source, size_t bytes) {
  return in_context(__func__, [&](Context& context) {
    upload(context, destination, source, bytes, nullptr);
    context.synchronize(nullptr);
  });
}

Result cuMemcpyDtoH_v2(void* destination, Pointer source, size_t bytes) {
  return in_context(__func__, [&](Context& context) {
    download(context, destination, source, bytes, nullptr);
    context.synchronize(nullptr);
  });
}

Result cuMemcpyDtoD_v2(Pointer destination, Pointer source, size_t bytes) {
  return in_context(__func__,
                    [&](Context& context) { copy(context, destination, source, bytes, nullptr); });
}

}  // extern "C"
#pragma GCC visibility pop

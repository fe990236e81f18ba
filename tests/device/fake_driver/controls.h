// What the stand-in driver offers beyond NVIDIA's, to tests and to the stand-in libraries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#pragma GCC visibility push(default)
extern "C" {

/// How often a function has been called, by its name without "_v2". Also "cubins" (those offered),
/// "bytes" (of device memory in use), "graphs" (alive) and, if FAKE_CUDA_COUNT_STORES is 1,
/// "stores" (bytes that kernels stored).
int64_t fake_count(const char* name);
/// Allocations fail once this many bytes would be in use.
void fake_limit_memory(int64_t bytes);
/// Work is still checked when it is enqueued, but computes nothing. Memory that is allocated
/// meanwhile counts as written.
void fake_skip_work(bool skip);

/// Enqueues or captures a library's work. Returns a CUresult.
int fake_enqueue(void* stream, const std::function<void()>* work);
bool fake_is_capturing(void* stream);
// Only inside such work.
void fake_read(void* destination, const void* device, size_t bytes);
void fake_write(void* device, const void* source, size_t bytes);
}
#pragma GCC visibility pop

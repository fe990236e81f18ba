#pragma once

#include <string>
#include <vector>

#include "emulator/kernel.h"

namespace graphc::emulator {

// NVRTC has one code generator for the older architectures and another for the newer.
constexpr const char* oldest_arch = "sm_75";
constexpr const char* newest_arch = "sm_120";

/// The PTX of CUDA source, in which KERNEL opens a kernel's declaration and `i` is the thread's
/// index along x in the grid. An `arch` that this NVRTC lacks becomes the newest that it has.
std::string compile_ptx(const std::string& source, const std::string& arch = "sm_90",
                        bool fast_math = false);

/// The kernel `k` of such source.
inline Kernel compile(const std::string& source, const std::string& arch = "sm_90") {
  return {"k", compile_ptx(source, arch)};
}

inline Argument int32(int32_t value) { return {static_cast<uint32_t>(value), 4}; }

/// Device memory, with typed ways in and out.
struct Rig {
  Memory memory;

  template <typename T>
  Argument upload(const std::vector<T>& values) {
    const Argument buffer = allocate<T>(values.size());
    memory.write(buffer.bits, values.data(), values.size() * sizeof(T));
    return buffer;
  }

  template <typename T>
  Argument allocate(uint64_t count) {
    return {memory.allocate(count * sizeof(T))};
  }

  template <typename T>
  std::vector<T> download(Argument buffer, uint64_t count, uint64_t first = 0) const {
    std::vector<T> values(count);
    memory.read(values.data(), buffer.bits + first * sizeof(T), count * sizeof(T));
    return values;
  }

  Counters run(const Kernel& kernel, Dim3 grid, Dim3 block, const std::vector<Argument>& arguments,
               const RunOptions& options = {}) {
    return kernel.run({grid, block, arguments}, memory, options);
  }
};

/// f(0), f(1) and so on.
template <typename T, typename Function>
std::vector<T> tabulate(int count, Function f) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>(f(i));
  return values;
}

template <typename T>
std::vector<T> counting(int count) {
  return tabulate<T>(count, [](int i) { return i; });
}

}  // namespace graphc::emulator

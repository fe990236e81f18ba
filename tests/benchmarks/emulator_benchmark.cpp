// Times the emulator, with every check on, against plain C++ loops that compute the same.
// All times are the CPU time of one thread, and the best of several runs.
#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>
#include <vector>

#include "codegen/nvrtc.h"
#include "emulator/kernel.h"

namespace graphc::emulator {
namespace {

constexpr int rows = 1024;
constexpr int columns = 4096;
constexpr size_t elements = size_t{rows} * columns;

constexpr const char* source = R"(
struct alignas(16) Four { float at[4]; };

extern "C" __global__ void bias_gelu(const Four* __restrict__ x, const Four* __restrict__ bias,
                                     Four* __restrict__ out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  Four value = x[i];
  const Four shift = bias[i % 1024];
  for (int j = 0; j < 4; ++j) {
    const float v = value.at[j] + shift.at[j];
    value.at[j] = 0.5f * v * (1 + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)));
  }
  out[i] = value;
}

template <typename Combine>
__device__ float reduce_block(float value, float* partial, Combine combine) {
  for (int step = 16; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(~0u, value, step));
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  value = partial[0];
  for (int warp = 1; warp < 8; ++warp) value = combine(value, partial[warp]);
  return value;
}

extern "C" __global__ void bias_softmax(const float* __restrict__ x, const float* __restrict__ bias,
                                        float* __restrict__ out) {
  __shared__ float tops[8], sums[8];
  const unsigned first = blockIdx.x * 4096 + threadIdx.x;
  float v[16], top = -3e38f, sum = 0;
  for (int j = 0; j < 16; ++j) top = fmaxf(top, v[j] = x[first + 256 * j] + bias[threadIdx.x + 256 * j]);
  top = reduce_block(top, tops, [](float a, float b) { return fmaxf(a, b); });
  for (int j = 0; j < 16; ++j) sum += v[j] = expf(v[j] - top);
  sum = reduce_block(sum, sums, [](float a, float b) { return a + b; });
  for (int j = 0; j < 16; ++j) out[first + 256 * j] = v[j] / sum;
}

extern "C" __global__ void bias_transpose(const float* __restrict__ x, const float* __restrict__ bias,
                                          float* __restrict__ out) {
  __shared__ float tile[32][33];
  const unsigned row = blockIdx.x / 128 * 32, column = blockIdx.x % 128 * 32;
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int j = 0; j < 32; j += 8) {
    tile[warp + j][lane] = x[(row + warp + j) * 4096 + column + lane] + bias[column + lane];
  }
  __syncthreads();
  for (int j = 0; j < 32; j += 8) out[(column + warp + j) * 1024 + row + lane] = tile[lane][warp + j];
}
)";

using Loop = void (*)(const float* x, const float* bias, float* out);

void bias_gelu(const float* x, const float* bias, float* out) {
  for (size_t i = 0; i < elements; ++i) {
    const float v = x[i] + bias[i % columns];
    out[i] = 0.5F * v * (1 + tanhf(0.7978845608F * (v + 0.044715F * v * v * v)));
  }
}

void bias_softmax(const float* x, const float* bias, float* out) {
  for (int row = 0; row < rows; ++row, x += columns, out += columns) {
    float top = -INFINITY;
    float sum = 0;
    for (int j = 0; j < columns; ++j) top = std::max(top, x[j] + bias[j]);
    for (int j = 0; j < columns; ++j) sum += out[j] = expf(x[j] + bias[j] - top);
    for (int j = 0; j < columns; ++j) out[j] /= sum;
  }
}

void bias_transpose(const float* x, const float* bias, float* out) {
  for (size_t i = 0; i < elements; ++i)
    out[i % columns * rows + i / columns] = x[i] + bias[i % columns];
}

template <typename Work>
double best_seconds(Work work) {
  double best = INFINITY;
  for (int run = 0; run < 9; ++run) {
    const std::clock_t start = std::clock();
    work();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return best;
}

std::vector<float> normal_values(size_t count) {
  std::mt19937 random(count);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

Argument upload(Memory& memory, const std::vector<float>& values) {
  const uint64_t address = memory.allocate(values.size() * sizeof(float));
  memory.write(address, values.data(), values.size() * sizeof(float));
  return {address};
}

void compare(const char* name, const std::string& ptx, uint64_t blocks, Loop loop) {
  const std::vector<float> x = normal_values(elements);
  const std::vector<float> bias = normal_values(columns);
  std::vector<float> expected(elements);
  const double plain = best_seconds([&] { loop(x.data(), bias.data(), expected.data()); });

  Memory memory;
  const uint64_t bytes = elements * sizeof(float);
  const uint64_t out = memory.allocate(bytes);
  const Launch launch{{blocks}, {256}, {upload(memory, x), upload(memory, bias), {out}}};
  const double decoding = best_seconds([&] { return Kernel(name, ptx); });
  const Kernel kernel(name, ptx);
  Counters counters;
  const double emulated = best_seconds([&] {
    memory.recycle(out, bytes);
    counters = kernel.run(launch, memory, {.threads = 1});
  });

  std::vector<float> actual(elements);
  memory.read(actual.data(), out, bytes);
  const auto close = [](float a, float b) {
    return std::fabs(a - b) <= 1e-6 + 1e-4 * std::fabs(b);
  };
  ensure(std::equal(actual.begin(), actual.end(), expected.begin(), close),
         "the kernel and the loop agree");
  fmt::print("{:<15} {:>8.1f} {:>12.1f} {:>6.2f} {:>15.1f} {:>10.2f}\n", name, plain * 1e3,
             emulated * 1e3, emulated / plain,
             static_cast<double>(counters.thread_instructions) / emulated / 1e9, decoding * 1e3);
}

void run_all() {
  const std::string ptx = Nvrtc().compile(source, "sm_90").ptx;
  fmt::print("{} x {} float32\n{:<15} {:>8} {:>12} {:>6} {:>15} {:>10}\n", rows, columns, "kernel",
             "loop ms", "emulator ms", "ratio", "instructions/ns", "decode ms");
  compare("bias_gelu", ptx, elements / 1024, bias_gelu);
  compare("bias_softmax", ptx, rows, bias_softmax);
  compare("bias_transpose", ptx, elements / 1024, bias_transpose);
}

}  // namespace
}  // namespace graphc::emulator

int main() { graphc::emulator::run_all(); }

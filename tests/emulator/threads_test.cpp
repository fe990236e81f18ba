// Correct kernels whose threads diverge, share memory and talk to each other.
#include "rig.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

TEST_CASE("every thread of a three-dimensional launch knows its place") {
  const Kernel kernel = compile(R"(KERNEL k(int* out) {
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int index = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[index] = index;
  })");
  Rig rig;
  const Argument out = rig.allocate<int>(24 * 105);
  rig.run(kernel, {2, 3, 4}, {5, 7, 3}, {out}, {.threads = GENERATE(1, 3)});
  CHECK(rig.download<int>(out, 24 * 105) == counting<int>(24 * 105));
}

TEST_CASE("lanes that loop, call and leave at different times keep their own values") {
  const Kernel kernel = compile(R"(
    struct Pair { char low; long long high; };
    __device__ __noinline__ Pair step(long long n) {
      if (n % 2 == 0) return {0, n / 2};
      return {1, 3 * n + 1};
    }
    KERNEL k(int* out, int count) {
      if (i >= count) return;
      int tally[5] = {};
      for (long long n = i + 1; n != 1;) {
        const Pair next = step(n);
        tally[n % 5] += 1 + next.low;
        n = next.high;
      }
      out[i] = tally[i % 5];
    })",
                                GENERATE(oldest_arch, newest_arch));
  Rig rig;
  const Argument out = rig.allocate<int>(150);
  rig.run(kernel, {2}, {96}, {out, int32(150)});
  CHECK(rig.download<int>(out, 150) == tabulate<int>(150, [](int i) {
          int tally = 0;
          for (int64_t n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) {
            if (n % 5 == i % 5) tally += n % 2 == 0 ? 1 : 2;
          }
          return tally;
        }));
}

TEST_CASE("lanes meet again after a loop of uneven length") {
  const Kernel kernel = compile(R"(KERNEL k(const float* x, float* out, unsigned* together) {
    float sum = 0;
    for (int j = 0; j < i % 7; ++j) sum += x[j] > 2 ? sinf(x[j] * 1e20f * i) : 1;
    out[i] = sum;
    together[i] = __activemask();
  })",
                                GENERATE(oldest_arch, newest_arch));
  Rig rig;
  const Argument together = rig.allocate<uint32_t>(32);
  rig.run(kernel, {1}, {32}, {rig.upload(counting<float>(7)), rig.allocate<float>(32), together});
  CHECK(rig.download<uint32_t>(together, 32) == std::vector(32, ~0U));
}

TEST_CASE("a block reduction works for any number of warps") {
  const Kernel kernel = compile(R"(KERNEL k(const double* x, double* out, int length) {
    __shared__ double partial[32];
    double sum = 0;
    for (int j = threadIdx.x; j < length; j += blockDim.x) sum += x[blockIdx.x * length + j];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = 0;
    for (int warp = 0; warp < blockDim.x / 32; ++warp) sum += partial[warp];
    if (threadIdx.x == blockDim.x - 1) out[blockIdx.x] = sum;
  })",
                                GENERATE(oldest_arch, newest_arch));
  for (const uint64_t warps : {1, 2, 9, 32}) {
    Rig rig;
    const Argument out = rig.allocate<double>(3);
    rig.run(kernel, {3}, {32 * warps}, {rig.upload(counting<double>(3000)), out, int32(1000)});
    CHECK(rig.download<double>(out, 3) == std::vector<double>{499500, 1499500, 2499500});
  }
}

TEST_CASE("shuffles and votes follow their modes, widths and masks") {
  const Kernel kernel = compile(R"(KERNEL k(int* out) {
    out[i] = __shfl_up_sync(~0u, i, 3, 8);
    out[32 + i] = __shfl_down_sync(~0u, i, 3, 16);
    out[64 + i] = __shfl_sync(~0u, i, i * 5 + 1, 8);
    out[96 + i] = i < 16 ? __shfl_xor_sync(0xffff, i, 5) : __ballot_sync(0xffff0000, i % 2);
    out[128 + i] = __any_sync(~0u, i == 9) + 2 * __all_sync(0xffu << (i & 24), i != 9);
  })");
  Rig rig;
  const Argument out = rig.allocate<int>(160);
  rig.run(kernel, {1}, {32}, {out});
  const auto row = [&](uint64_t number) { return rig.download<int>(out, 32, 32 * number); };
  CHECK(row(0) == tabulate<int>(32, [](int i) { return i % 8 < 3 ? i : i - 3; }));
  CHECK(row(1) == tabulate<int>(32, [](int i) { return i % 16 > 12 ? i : i + 3; }));
  CHECK(row(2) == tabulate<int>(32, [](int i) { return i / 8 * 8 + (i * 5 + 1) % 8; }));
  CHECK(row(3) == tabulate<int>(32, [](int i) { return i < 16 ? i ^ 5 : 0xaaaa0000; }));
  CHECK(row(4) == tabulate<int>(32, [](int i) { return i / 8 == 1 ? 1 : 3; }));
}

TEST_CASE("a shuffle does not wait for lanes that have ended") {
  const Kernel kernel = compile(R"(KERNEL k(int* out) {
    if (i >= 8) return;
    out[i] = __shfl_xor_sync(~0u, i, 4);
  })");
  Rig rig;
  const Argument out = rig.allocate<int>(8);
  rig.run(kernel, {1}, {32}, {out});
  CHECK(rig.download<int>(out, 8) == std::vector{4, 5, 6, 7, 0, 1, 2, 3});
}

TEST_CASE("neighbouring bytes of shared memory are no race, and a warp barrier orders a warp") {
  const Kernel kernel = compile(R"(KERNEL k(int* out) {
    __shared__ alignas(4) unsigned char bytes[64];
    for (int round = 0; round < 3; ++round) {
      bytes[i] = i + round;
      __syncwarp();
      out[i] = reinterpret_cast<int*>(bytes)[i / 4];
      __syncwarp();
    }
  })");
  Rig rig;
  const Argument out = rig.allocate<int>(64);
  rig.run(kernel, {1}, {64}, {out});
  CHECK(rig.download<int>(out, 64) ==
        tabulate<int>(64, [](int i) { return 0x05040302 + i / 4 * 0x04040404; }));
}

TEST_CASE("atomics add up across lanes, warps and blocks") {
  const Kernel kernel = compile(R"(KERNEL k(float* sum, long long* least, unsigned* tickets) {
    __shared__ int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    atomicAdd(&count, 2);
    __syncthreads();
    atomicAdd(sum, count);
    atomicMin(least, -static_cast<long long>(i));
    atomicExch(&tickets[2 + atomicInc(tickets, 1000)], 1);
    atomicCAS(&tickets[1], i == 77 ? 0 : 5, i);
  })");
  Rig rig;
  const Argument sum = rig.upload<float>({0});
  const Argument least = rig.upload<int64_t>({0});
  const Argument tickets = rig.upload(std::vector<int>(502));
  rig.run(kernel, {10}, {50}, {sum, least, tickets}, {.threads = 4});
  CHECK(rig.download<float>(sum, 1)[0] == 50000);
  CHECK(rig.download<int64_t>(least, 1)[0] == -499);
  CHECK(rig.download<int>(tickets, 2) == std::vector{500, 77});
  CHECK(rig.download<int>(tickets, 500, 2) == std::vector(500, 1));
}

TEST_CASE("one generic pointer reaches global, shared, local and constant memory") {
  const Kernel kernel = compile(R"(
    __device__ const int table[4] = {400, 401, 402, -403};
    __device__ __noinline__ int fetch(const int* from, int index) { return from[index]; }
    KERNEL k(const int* global, int* out) {
      __shared__ int shared[4];
      const int local[4] = {300, 301, 302, int(i)};
      if (i < 4) shared[i] = 200 + i;
      __syncthreads();
      out[i] = fetch(i < 4 ? global : i < 8 ? shared : i < 12 ? local : table, i % 4);
    })",
                                GENERATE(oldest_arch, newest_arch));
  Rig rig;
  const Argument out = rig.allocate<int>(16);
  rig.run(kernel, {1}, {16}, {rig.upload(counting<int>(4)), out});
  CHECK(rig.download<int>(out, 16) ==
        std::vector{0, 1, 2, 3, 200, 201, 202, 203, 300, 301, 302, 11, 400, 401, 402, -403});
}

template <typename T>
void check_vectors(const std::string& type, const char* arch) {
  for (size_t bytes = std::max<size_t>(2, sizeof(T)); bytes <= 16; bytes *= 2) {
    INFO(fmt::format("{} bytes of {} on {}", bytes, type, arch));
    const int width = static_cast<int>(bytes / sizeof(T));
    const Kernel kernel =
        compile(fmt::format("using T = {}; constexpr int N = {};", type, width) + R"(
      struct alignas(N * sizeof(T)) Vector { T at[N]; };
      KERNEL k(const Vector* __restrict__ x, Vector* __restrict__ out) {
        const Vector given = x[i];
        Vector made;
        for (int j = 0; j < N; ++j) made.at[j] = given.at[N - 1 - j] * 3 + (given.at[j] < 0);
        out[i] = made;
      })",
                arch);
    // One full warp and a part of another.
    const int count = 40 * width;
    const auto x = tabulate<T>(count, [](int i) { return i * 37 % 251 - 125; });
    Rig rig;
    const Argument out = rig.allocate<T>(count);
    rig.run(kernel, {1}, {40}, {rig.upload(x), out});
    CHECK(rig.download<T>(out, count) == tabulate<T>(count, [&](int i) {
            return x[i ^ (width - 1)] * 3 + (static_cast<double>(x[i]) < 0);
          }));
  }
}

TEST_CASE("vector loads and stores of every element size keep order and sign") {
  const char* arch = GENERATE(oldest_arch, newest_arch);
  check_vectors<int8_t>("signed char", arch);
  check_vectors<uint8_t>("unsigned char", arch);
  check_vectors<int16_t>("short", arch);
  check_vectors<uint16_t>("unsigned short", arch);
  check_vectors<int32_t>("int", arch);
  check_vectors<int64_t>("long long", arch);
  check_vectors<float>("float", arch);
  check_vectors<double>("double", arch);
}

}  // namespace
}  // namespace graphc::emulator

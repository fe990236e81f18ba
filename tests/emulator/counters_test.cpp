#include <algorithm>

#include "emulator/occupancy.h"
#include "rig.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

TEST_CASE("a block's sectors count once, and each turn of a loop that loads is a round trip") {
  const Kernel kernel = compile(R"(KERNEL k(const int* x, int n, int* out) {
    int sum = 0;
    #pragma unroll 1
    for (int j = 0; j < n; ++j) sum += x[j];
    out[i] = sum;
  })");
  Rig rig;
  const Argument x = rig.upload(counting<int>(16));
  const Counters counters =
      rig.run(kernel, {3}, {64}, {x, int32(16), rig.allocate<int>(192)}, {.count_traffic = true});
  CHECK(counters.buffers.at(x.bits).sectors == 3 * 2 * 16);
  CHECK(counters.buffers.at(x.bits).block_sectors == 3 * 2);
  CHECK(counters.round_trips == 3 * 2 * 16);
  CHECK(counters.warp_instructions * 32 == counters.thread_instructions);
}

TEST_CASE("global traffic is counted for each buffer") {
  const Kernel kernel = compile(R"(KERNEL k(const float4* wide, const float* strided,
                                            const float* single, float* shifted) {
    const float4 v = wide[i];
    shifted[i + 1] = v.x + v.y + v.z + v.w + strided[i * 8] + single[0];
  })");
  Rig rig;
  std::vector<Argument> buffers(4);
  for (Argument& buffer : buffers) buffer = rig.upload(counting<float>(1024));
  const Counters counters =
      rig.run(kernel, {2}, {64}, buffers, {.threads = GENERATE(1, 2), .count_traffic = true});
  const auto traffic = [&](size_t index) {
    const Traffic& counted = counters.buffers.at(buffers[index].bits);
    return std::vector{counted.sectors, counted.requested_bytes, counted.loaded_bytes,
                       counted.wide_bytes};
  };
  CHECK(traffic(0) == std::vector<uint64_t>{64, 2048, 2048, 2048});
  CHECK(traffic(1) == std::vector<uint64_t>{128, 512, 512, 0});
  CHECK(traffic(2) == std::vector<uint64_t>{4, 16, 16, 0});
  CHECK(traffic(3) == std::vector<uint64_t>{20, 512, 0, 0});
}

TEST_CASE("bank conflicts multiply shared-memory transactions") {
  const auto [type, stride, transactions, least] = GENERATE(table<std::string, int, int, int>({
      {"float", 1, 1, 1},
      {"float", 2, 2, 1},
      {"float", 32, 32, 1},
      {"float", 33, 1, 1},
      {"char", 1, 1, 1},
      {"short", 64, 32, 1},
      {"double", 1, 2, 2},
      {"double", 2, 4, 2},
  }));
  const Kernel kernel = compile(fmt::format(
      "KERNEL k(int stride) {{ __shared__ volatile {} s[2048]; s[i * stride] = 1; }}", type));
  const Counters counters = Rig().run(kernel, {1}, {32}, {int32(stride)}, {.count_traffic = true});
  CHECK(counters.shared_transactions == static_cast<uint64_t>(transactions));
  CHECK(counters.least_shared_transactions == static_cast<uint64_t>(least));
}

TEST_CASE("instructions are counted for the threads that execute them") {
  const Kernel kernel("k", R"(.entry k() {
    .reg .b32 %r; .reg .pred %p;
    mov.u32 %r, %tid.x;
    setp.ge.u32 %p, %r, 10;
    @%p bra done;
    div.u32 %r, %r, 3;
    add.ftz.sat.f32 %r, %r, %r;
  done:
    ret;
  })");
  const Counters counters = Rig().run(kernel, {3}, {40}, {});
  CHECK(counters.thread_instructions == 3 * (40 * 4 + 10 * 2));
  CHECK(counters.integer_divisions == 3 * 10);
}

TEST_CASE("a sample takes one block from each stretch of the range") {
  const Kernel kernel = compile("KERNEL k(int* ran) { ran[i] = 1; }");
  Rig rig;
  const Argument ran = rig.upload(std::vector<int>(1000));
  const Counters counters = rig.run(kernel, {1000}, {1}, {ran},
                                    {.first_block = 100, .end_block = 900, .sampled_blocks = 8});
  CHECK(counters.blocks_launched == 1000);
  CHECK(counters.blocks_run == 8);
  const std::vector<int> marks = rig.download<int>(ran, 1000);
  const auto in_hundred = [&](ptrdiff_t n) {
    return std::count(marks.begin() + 100 * n, marks.begin() + 100 * (n + 1), 1);
  };
  CHECK(tabulate<int>(10, in_hundred) == std::vector{0, 1, 1, 1, 1, 1, 1, 1, 1, 0});
}

TEST_CASE("occupancy is bounded by warps, blocks, registers and shared memory") {
  CHECK(occupancy("sm_90", {256, 32, 0}) == 1);
  CHECK(occupancy("sm_90", {32, 16, 0}) == 0.5);
  CHECK(occupancy("sm_90", {256, 33, 0}) == 0.75);
  CHECK(occupancy("sm_90a", {256, 128, 0}) == 0.25);
  CHECK(occupancy("sm_90", {128, 32, 48 * 1024}) == 0.25);
  CHECK(occupancy("sm_75", {256, 32, 32 * 1024}) == 0.5);
  CHECK(occupancy("sm_86", {1024, 32, 0}) == 32.0 / 48);
  CHECK(occupancy("sm_121", {32, 32, 0}) == 0.5);
  CHECK(occupancy("sm_90", {1024, 72, 0}) == 0);
}

}  // namespace
}  // namespace graphc::emulator

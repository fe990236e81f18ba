// The rules of the matrix instructions and of asynchronous copies. That their layouts are NVIDIA's
// is shown by other people's kernels, in tests/oracles.
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "emulator/instructions/half_bits.h"
#include "rig.h"
#include "support/narrow_float.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

using testing::contains;

constexpr const char* helpers = R"cuda(
#define AT(p) unsigned(__cvta_generic_to_shared(p))
#define COPY(n, to, from, size) asm volatile("cp.async.ca.shared.global [%0], [%1], " #n ", %2;" \
                                             :: "r"(AT(to)), "l"(from), "r"(size) : "memory")
#define COMMIT asm volatile("cp.async.commit_group;" ::: "memory")
#define WAIT(n) asm volatile("cp.async.wait_group " #n ";" ::: "memory")
#define WAIT_ALL asm volatile("cp.async.wait_all;" ::: "memory")
#define LOAD(how, r, p) asm volatile("ldmatrix.sync.aligned.m8n8.x1" how ".shared.b16 {%0}, [%1];" \
                                     : "=r"(r) : "r"(AT(p)) : "memory")
#define MMA(d, a, b) asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 " \
    "{%0,%1,%2,%3}, {%4,%4}, {%5}, {%0,%1,%2,%3};" \
    : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a), "r"(b))
)cuda";

struct Outcome {
  std::vector<int> out;
  Counters counters;
};

/// Runs one warp over `x`, which counts to 256, with 1,024 bytes of dynamic shared memory in `s`.
Outcome run_warp(const std::string& body, const std::string& arch = "sm_80") {
  Rig rig;
  const Argument out = rig.upload(std::vector<int>(32));
  const Kernel kernel = compile(helpers + ("KERNEL k(const int* x, int* out) {"
                                           "extern __shared__ __align__(16) int s[];" +
                                           body + "}"),
                                arch);
  const Counters counters = kernel.run({{1}, {32}, {rig.upload(counting<int>(256)), out}, 1024},
                                       rig.memory, {.count_traffic = true});
  return {rig.download<int>(out, 32), counters};
}

TEST_CASE("an asynchronous copy arrives when its group is waited for") {
  const std::string two_groups =
      "COPY(4, s + i, x + i, 4); COMMIT; COPY(4, s + 32 + i, x + 64 + i, 4); COMMIT;";
  const auto early = contains("has waited for its asynchronous copy");
  CHECK(run_warp(two_groups + "WAIT(1); out[i] = s[i];").out == counting<int>(32));
  CHECK(run_warp(two_groups + "WAIT(0); __syncthreads(); out[i] = s[63 - i];").out[0] == 95);
  CHECK_THROWS_WITH(run_warp(two_groups + "WAIT(1); __syncthreads(); out[i] = s[32 + i];"), early);
  CHECK_THROWS_WITH(run_warp(two_groups + "s[i] = 1;"), early);
  CHECK_THROWS_WITH(run_warp("COPY(4, s + i, x + i, 4); WAIT(0); out[i] = s[i];"), early);
  CHECK_NOTHROW(run_warp("COPY(4, s + i, x + i, 4); WAIT_ALL; out[i] = s[i];"));
  CHECK_THROWS_WITH(
      run_warp("COPY(4, s + i, x + i, 4); if (i != 3) COMMIT; WAIT(0); out[i] = s[i];"),
      early && contains("thread (3, 0, 0)"));
}

TEST_CASE("other threads need a barrier after the wait, and the next copy needs one after them") {
  const auto race = contains("shared-memory race");
  const std::string copy = "COPY(4, s + i, x + i, 4);";
  CHECK_THROWS_WITH(run_warp(copy + "__syncthreads(); WAIT_ALL; out[i] = s[31 - i];"), race);
  CHECK_THROWS_WITH(run_warp(copy + "WAIT_ALL; __syncthreads(); out[i] = s[31 - i];" + copy), race);
}

TEST_CASE("a short source is filled with zeros, and an empty one is not read") {
  const Outcome outcome = run_warp(
      "COPY(16, s + 4 * i, x + (i < 2 ? 248 + 4 * i : 9999), i == 0 ? 16 : i == 1 ? 5 : 0);"
      "WAIT_ALL; __syncthreads(); out[i] = s[i];");
  std::vector<int> expected = {248, 249, 250, 251, 252, 253};
  expected.resize(32);
  CHECK(outcome.out == expected);
  CHECK(outcome.counters.buffers.rbegin()->second.sectors == 1);
  CHECK_THROWS_WITH(run_warp("COPY(16, s + 4 * i, x + 2, 16);"), contains("misaligned read"));
  CHECK_THROWS_WITH(run_warp("COPY(16, s + 4 * i, x + 2, 4);"), contains("misaligned read"));
  CHECK_THROWS_WITH(run_warp("COPY(8, s + 2 * i, x + 256, 1);"), contains("out-of-bounds read"));
}

TEST_CASE("ldmatrix spreads a matrix over the lanes, and meets bank conflicts row by row") {
  const std::string fill = "for (int j = i; j < 512; j += 32) ((short*)s)[j] = j;";
  const auto load = [&](const std::string& how, int stride) {
    return run_warp(fill +
                    fmt::format("__syncwarp(); int r; LOAD(\"{}\", r, s + i % 8 * {}); out[i] = r;",
                                how, stride));
  };
  const Outcome plain = load("", 4);
  CHECK(plain.out[5] == (10 | 11 << 16));
  CHECK(plain.counters.shared_transactions == plain.counters.least_shared_transactions);
  CHECK(load(".trans", 4).out[5] == (17 | 25 << 16));
  CHECK(load("", 32).counters.shared_transactions == plain.counters.shared_transactions + 7);
  // A row goes to other lanes than the one that wrote it and names it.
  CHECK_THROWS_WITH(run_warp("((int4*)s)[i] = int4{}; int r; LOAD(\"\", r, s + 4 * i);"),
                    contains("shared-memory race"));
  const std::string wild = fill + "__syncwarp(); int r; LOAD(\"\", r, s + (i < 8 ? 4 * i : 999));";
  CHECK_NOTHROW(run_warp(wild));
  CHECK_THROWS_WITH(run_warp(wild, "sm_75"), contains("out-of-bounds"));
}

TEST_CASE("the tensor cores round toward zero, and need the whole warp") {
  // Eight products of 1.5 * 2^-26 add 1.5 units in the last place of 1.
  const std::string sum =
      "float d[4] = {1, 1, 1, 1}; MMA(d, 0x0a000a00, 0x08000800); out[i] = __float_as_int(d[3]);";
  const Outcome outcome = run_warp(sum, "sm_75");
  CHECK(std::bit_cast<float>(outcome.out[0]) == 1 + 0x1p-23F);
  CHECK(outcome.counters.mma_instructions == 1);
  CHECK(outcome.counters.half_tensor_flops == 2 * 16 * 8 * 8);
  CHECK_THROWS_WITH(run_warp("if (x[i] < 9) {" + sum + "}"), contains("needs all 32 lanes"));
}

TEST_CASE("a float becomes TF32 with ties away from zero") {
  const Outcome outcome =
      run_warp(R"(asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(out[i]) : "f"(1 + x[i] * 0x1p-12f));)");
  CHECK(std::bit_cast<float>(outcome.out[1]) == 1);
  CHECK(std::bit_cast<float>(outcome.out[2]) == 1 + 0x1p-10F);
}

TEST_CASE("dynamic shared memory has the size that the launch gives, within the card's limit") {
  CHECK_NOTHROW(run_warp("s[224 + i] = 1;"));
  CHECK_THROWS_WITH(run_warp("s[225 + i] = 1;"), contains("out-of-bounds write"));
  const auto ask = [](const std::string& arch, uint32_t bytes) {
    Memory memory;
    Kernel("k", ".target " + arch + "\n.entry k() { ret; }").run({{1}, {1}, {}, bytes}, memory);
  };
  CHECK_NOTHROW(ask("sm_75", 64 * 1024));
  CHECK_THROWS_WITH(ask("sm_75", 64 * 1024 + 1), contains("would refuse"));
  CHECK_NOTHROW(ask("sm_90a", 227 * 1024));
  CHECK_THROWS_WITH(ask("sm_86", 100 * 1024), contains("would refuse"));
}

TEST_CASE("an instruction that the target lacks is refused") {
  const auto load = [](int capability, const std::string& instruction) {
    return Kernel("k", fmt::format(".target sm_{}\n.entry k() {{ .reg .b32 r; {}; }}", capability,
                                   instruction));
  };
  const auto [instruction, older, least] = GENERATE(table<std::string, int, int>({
      {"cp.async.wait_all", 75, 80},
      {"cvt.rn.f16x2.f32 r, r, r", 75, 80},
      {"cvt.rna.tf32.f32 r, r", 75, 80},
      {"max.NaN.f32 r, r, r", 75, 80},
      {"add.rn.bf16x2 r, r, r", 89, 90},
      {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {r,r,r,r}, {r,r,r,r}, {r,r}, {r,r,r,r}",
       75, 80},
  }));
  CHECK_NOTHROW(load(least, instruction));
  CHECK_THROWS_WITH(load(older, instruction), contains(fmt::format("needs sm_{}", least)));
}

TEST_CASE("the vectorised 16-bit conversions agree with the host's at every value and tie") {
  int wrong = 0;
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const float value = half_to_float(static_cast<uint16_t>(bits));
    wrong += std::isnan(value)
                 ? !std::isnan(decode_half(bits))
                 : std::bit_cast<uint32_t>(decode_half(bits)) != std::bit_cast<uint32_t>(value);
    for (const uint32_t low :
         {0U, 1U, 0xfffU, 0x1000U, 0x1001U, 0x3000U, 0x4000U, 0x8000U, 0x8001U}) {
      const auto x = std::bit_cast<float>(bits << 16 | low);
      if (!std::isnan(x))
        wrong += encode_half(x) != float_to_half(x) || encode_bfloat(x) != float_to_bfloat16(x);
    }
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace graphc::emulator

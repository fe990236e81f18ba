// Faulty kernels and launches, each of which must be stopped.
#include <algorithm>

#include "rig.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

using testing::contains;

/// Runs one block over `x`, 64 written ints, and `out`, 64 unwritten ones.
void run_body(const std::string& body, uint64_t threads = 64) {
  Rig rig;
  rig.run(compile("KERNEL k(const int* x, int* out) {" + body + "}"), {1}, {threads},
          {rig.upload(counting<int>(64)), rig.allocate<int>(64)});
}

TEST_CASE("a fault names the kernel, the PTX line and the thread") {
  const std::string ptx = compile_ptx("KERNEL overrun(int* out) { out[i] = 1; }");
  const auto line = 1 + std::count(ptx.data(), ptx.data() + ptx.find("st.global"), '\n');
  Rig rig;
  const Argument out = rig.allocate<int>(100);
  const RunOptions options = {.threads = GENERATE(1, 4)};
  CHECK_THROWS_WITH(
      rig.run({"overrun", ptx}, {50}, {64}, {out}, options),
      contains(fmt::format("kernel overrun, PTX line {}, block (1, 0, 0), thread (36, 0, 0): "
                           "out-of-bounds write of 4 bytes at offset 400 of a global buffer of "
                           "400 bytes\n  st.global",
                           line)));
}

TEST_CASE("accesses out of bounds are stopped") {
  CHECK_THROWS_WITH(run_body("out[i] = x[i + 1];"), contains("out-of-bounds read"));
  CHECK_THROWS_WITH(run_body("out[i] = x[int(i) - 1];"), contains("at offset -4 of a global"));
  CHECK_THROWS_WITH(run_body("out[i] = x[64];"), contains("out-of-bounds read"));
  CHECK_THROWS_WITH(run_body("out[i] = *(int*)(size_t)x[0];"), contains("nothing is allocated"));
  CHECK_THROWS_WITH(run_body("__shared__ int a[64], b[64]; b[i] = 2; a[i + 1] = 1;"
                             "__syncthreads(); out[i] = a[x[i]] + b[x[i]];"),
                    contains("out-of-bounds write of 4 bytes at offset 256 of shared variable"));
  CHECK_THROWS_WITH(
      run_body("int a[8]; for (int j = 0; j < 8; ++j) a[j] = x[j]; out[i] = a[x[i]];"),
      contains("out-of-bounds read of 4 bytes at offset 32 of local variable"));
}

TEST_CASE("misaligned accesses are stopped") {
  CHECK_THROWS_WITH(run_body("((int2*)out)[i] = ((const int2*)(x + 1))[i];", 32),
                    contains("misaligned read of 8 bytes at offset 4"));
  CHECK_THROWS_WITH(run_body("((int4*)(out + 2))[i] = ((const int4*)x)[i];", 4),
                    contains("misaligned write of 16 bytes at offset 8"));
  CHECK_THROWS_WITH(run_body("__shared__ int s[64]; s[i] = 1; __syncthreads();"
                             "out[i] = *(long long*)(s + x[1]) >> x[2];"),
                    contains("misaligned read of 8 bytes at offset 4 of shared"));
}

TEST_CASE("reads of memory that nothing wrote are stopped") {
  const auto unwritten = contains("that nothing wrote");
  CHECK_THROWS_WITH(run_body("out[i] += 1;"), unwritten);
  CHECK_THROWS_WITH(run_body("out[i] = out[5];"), unwritten);
  CHECK_THROWS_WITH(run_body("((char*)out)[4 * x[i]] = 1; out[i] += 1;"), unwritten);
  CHECK_THROWS_WITH(run_body("atomicAdd(out, 1);"), unwritten);
  CHECK_THROWS_WITH(
      run_body("__shared__ int s[64]; if (i != 7) s[i] = 1; __syncthreads(); out[i] = s[63 - i];"),
      unwritten && contains("thread (56, 0, 0)"));
  CHECK_THROWS_WITH(run_body("int a[64]; a[x[i]] = i; out[i] = a[x[3]];"), unwritten);
}

TEST_CASE("a block does not inherit the shared memory of the one before") {
  const Kernel kernel = compile(R"(KERNEL k(int* out) {
    __shared__ int s[32];
    if (blockIdx.x == 0) s[threadIdx.x] = i;
    __syncthreads();
    out[i] = s[31 - threadIdx.x];
  })");
  Rig rig;
  CHECK_THROWS_WITH(rig.run(kernel, {2}, {32}, {rig.allocate<int>(64)}),
                    contains("block (1, 0, 0)") && contains("nothing wrote"));
}

TEST_CASE("shared-memory races are stopped, whichever thread runs first") {
  const auto racing = [](const std::string& body) {
    run_body("__shared__ volatile int s[64]; s[i] = i; __syncthreads();" + body);
  };
  const auto race = contains("shared-memory race");
  CHECK_NOTHROW(racing("out[i] = s[0] + s[63 - i]; __syncthreads(); s[i] = 1; s[i] = s[i] + 1;"));
  CHECK_THROWS_WITH(racing("if (i == 0) s[0] = 1; if (i == 63) *out = s[0];"), race);
  CHECK_THROWS_WITH(racing("if (i == 0) *out = s[0]; if (i == 63) s[0] = 1;"), race);
  CHECK_THROWS_WITH(racing("s[i / 2] = i;"), race);
  CHECK_THROWS_WITH(racing("s[i] = 1; out[i] = s[i ^ 1];"), race);
  // The writer is itself the latest reader.
  CHECK_THROWS_WITH(racing("out[i] = s[0]; if (i == 63) s[0] = 1;"), race);
  // A warp barrier does not order different warps, nor the lanes that it leaves out.
  CHECK_THROWS_WITH(racing("s[i] = 1; __syncwarp(); out[i] = s[i % 32];"), race);
  CHECK_THROWS_WITH(racing("s[i] = 1; if (i < 16) { __syncwarp(0xffff); out[i] = s[i + 1]; }"),
                    race);
  CHECK_THROWS_WITH(racing("if (i == 0) s[0] = 1; atomicAdd((int*)s, 1);"), race);
}

TEST_CASE("a race in shared memory is found however many accesses lie between its two halves") {
  CHECK_THROWS_WITH(
      run_body("__shared__ volatile int s[128]; s[i] = s[64 + i] = i; __syncthreads();"
               "int sum = s[0]; for (int j = 0; j < 40000; ++j) sum += s[64 + i];"
               "if (i == 63) s[0] = sum;"),
      contains("shared-memory race"));
}

TEST_CASE("global-memory races are stopped, whichever thread or block runs first") {
  // `same` and `y` are one buffer of 128 written ints, as in a kernel that works in place.
  const auto run = [](const std::string& body) {
    Rig rig;
    const Argument y = rig.upload(counting<int>(128));
    rig.run(
        compile("KERNEL k(const int* same, int* y, int* out) { int t = threadIdx.x;" + body + "}"),
        {2}, {64}, {y, y, rig.allocate<int>(128)});
  };
  const auto between_threads = contains("of a buffer, which another thread");
  const auto between_blocks = contains("of a buffer, which another block");
  CHECK_NOTHROW(run("y[i] = same[i] + 1; y[i] *= same[i];"));
  CHECK_NOTHROW(run("out[i] = same[0]; __syncthreads(); out[i ^ 63] += 1;"));
  CHECK_NOTHROW(run("out[i] = 1; __syncwarp(); y[i] = out[i ^ 1];"));
  CHECK_NOTHROW(run("((char*)out)[i] = i; ((int2*)out)[32 + i % 32] = int2{1, 2};"));
  CHECK_THROWS_WITH(run("out[i / 2] = i;"), between_threads);
  CHECK_THROWS_WITH(run("y[i] = same[i ^ 1];"), between_threads);
  CHECK_THROWS_WITH(run("out[i] = 1; __syncwarp(); y[i] = out[i & ~32];"), between_threads);
  CHECK_THROWS_WITH(run("if (t == 0) *out = i;"), between_blocks);
  CHECK_THROWS_WITH(run("if (i == 0) *out = same[99]; __syncthreads(); y[i] = 0;"), between_blocks);
  CHECK_THROWS_WITH(run("if (i == 0) *y = 7; __syncthreads(); out[i] = same[0];"), between_blocks);
  CHECK_THROWS_WITH(run("if (i == 0) *(int4*)out = int4{}; if (i == 64) ((char*)out)[9] = 1;"),
                    between_blocks);
}

TEST_CASE("a barrier that some threads skip is stopped") {
  const auto [body, thread] = GENERATE(table<std::string, int>({
      {"if (i >= 40) return; __syncthreads(); out[i] = 1;", 40},
      {"if (i >= 32) __syncthreads();", 0},
      {"if (i < 32) __syncthreads();", 32},
      {"for (int j = 0; j <= x[i] / 32; ++j) __syncthreads();", 0},
      {"if (i % 2 == 0) { out[i] = 1; __syncthreads(); } __syncthreads();", 1},
  }));
  CHECK_THROWS_WITH(run_body(body),
                    contains(fmt::format("thread ({}, 0, 0): the thread skips a barrier", thread)));
}

TEST_CASE("a shuffle with absent lanes is stopped") {
  CHECK_THROWS_WITH(run_body("out[i] = __shfl_xor_sync(~0u, x[i], 16);", 20),
                    contains("thread (4, 0, 0): a shuffle reads lane 20"));
  CHECK_THROWS_WITH(run_body("out[i] = __shfl_xor_sync(0xffff, x[i], 1);"),
                    contains("not in the member mask"));
  CHECK_THROWS_WITH(run_body("if (i < 8) out[i] = __shfl_xor_sync(~0u, x[i], 1); __syncthreads();"),
                    contains("thread (8, 0, 0): the thread skips a warp operation"));
}

TEST_CASE("a trap is a fault only if it is reached") {
  CHECK_NOTHROW(run_body("if (x[i] > 99) __trap();"));
  CHECK_THROWS_WITH(run_body("if (x[i] == 9) __trap();"),
                    contains("thread (9, 0, 0): the kernel executes a trap"));
}

TEST_CASE("launches that a GPU would refuse are refused") {
  const Kernel unbounded = compile("KERNEL k(int n) {}");
  const Kernel bounded = compile("KERNEL __launch_bounds__(128) k(int n) {}");
  Rig rig;
  const auto launch = [&](const Kernel& kernel, Dim3 grid, Dim3 block) {
    rig.run(kernel, grid, block, {int32(0)}, {.sampled_blocks = 1});
  };
  const auto refused = contains("a GPU would refuse the launch");
  CHECK_NOTHROW(launch(unbounded, {0x7fffffff, 65535, 65535}, {16, 1, 64}));
  CHECK_THROWS_WITH(launch(unbounded, {0}, {1}), refused);
  CHECK_THROWS_WITH(launch(unbounded, {0x80000000}, {1}), refused);
  CHECK_THROWS_WITH(launch(unbounded, {1, 65536}, {1}), refused);
  CHECK_THROWS_WITH(launch(unbounded, {1}, {0}), refused);
  CHECK_THROWS_WITH(launch(unbounded, {1}, {33, 32}), refused);
  CHECK_THROWS_WITH(launch(unbounded, {1}, {1, 1, 65}), refused);
  CHECK_NOTHROW(launch(bounded, {1}, {32, 4}));
  CHECK_THROWS_WITH(launch(bounded, {1}, {32, 5}), contains("160 threads, and the limit is 128"));
  CHECK_THROWS_WITH(rig.run(bounded, {1}, {1}, {}), contains("0 arguments for 1 parameters"));
  CHECK_THROWS_WITH(rig.run(bounded, {1}, {1}, {Argument{}}), contains("argument 0 has 8 bytes"));
}

TEST_CASE("kernels with too many parameters or too much shared memory are refused") {
  Rig rig;
  const auto with_pointers = [&](size_t count) {
    std::string ptx = ".entry k(.param .u64 p";
    for (size_t n = 1; n < count; ++n) ptx += fmt::format(", .param .u64 p{}", n);
    rig.run({"k", ptx + ") { ret; }"}, {1}, {1}, std::vector<Argument>(count));
  };
  CHECK_NOTHROW(with_pointers(512));
  CHECK_THROWS_WITH(with_pointers(513), contains("the parameters take 4104 bytes"));

  const Kernel greedy("k", ".entry k() { .shared .b8 s[49153]; st.shared.u8 [s], 0; }");
  CHECK_THROWS_WITH(rig.run(greedy, {1}, {1}, {}), contains("49153 bytes of shared memory"));
}

}  // namespace
}  // namespace graphc::emulator

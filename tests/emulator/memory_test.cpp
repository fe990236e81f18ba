#include "rig.h"
#include "testing/catch.h"

namespace graphc::emulator {
namespace {

using testing::contains;

TEST_CASE("the host cannot read what nothing wrote, or go out of bounds") {
  Rig rig;
  const Argument buffer = rig.allocate<int>(4);
  const int pair[] = {5, 6};
  CHECK(buffer.bits % 256 == 0);
  rig.memory.write(buffer.bits + 4, pair, sizeof pair);
  CHECK(rig.download<int>(buffer, 2, 1) == std::vector{5, 6});
  CHECK_THROWS_WITH(rig.download<int>(buffer, 3, 1), contains("byte 12 of a buffer of 16 bytes"));
  CHECK_THROWS_WITH(rig.memory.write(buffer.bits + 12, pair, sizeof pair), contains("overruns"));
  CHECK_THROWS_WITH(rig.memory.free(buffer.bits + 4), contains("no buffer starts"));
}

TEST_CASE("a copy carries along which bytes are unwritten") {
  Rig rig;
  const Argument source = rig.allocate<int>(2);
  const Argument destination = rig.upload<int>({1, 2, 3});
  const int seven = 7;
  rig.memory.write(source.bits, &seven, sizeof seven);
  rig.memory.copy(destination.bits + 4, source.bits, 8);
  CHECK(rig.download<int>(destination, 2) == std::vector{1, 7});
  CHECK_THROWS_WITH(rig.download<int>(destination, 3), contains("nothing wrote"));
}

TEST_CASE("a recycled buffer is unwritten and has its new size, and a freed one is gone") {
  const Kernel kernel = compile("KERNEL k(int* out) { out[i] = i; }");
  Rig rig;
  const Argument buffer = rig.allocate<int>(8);
  rig.run(kernel, {1}, {8}, {buffer});
  // Often enough for the marks of written bytes to come round again.
  for (int round = 0; round < 600; ++round) {
    rig.memory.recycle(buffer.bits, 16);
    REQUIRE_THROWS_WITH(rig.download<int>(buffer, 1), contains("nothing wrote"));
  }
  CHECK_THROWS_WITH(rig.run(kernel, {1}, {8}, {buffer}), contains("out-of-bounds"));
  CHECK_THROWS_WITH(rig.memory.recycle(buffer.bits, 33), contains("cannot be reused"));
  rig.memory.free(buffer.bits);
  rig.allocate<int>(8);
  CHECK_THROWS_WITH(rig.run(kernel, {1}, {1}, {buffer}), contains("nothing is allocated"));
}

TEST_CASE("the last blocks of a launch over tens of gigabytes run by themselves") {
  const Kernel kernel = compile(R"(KERNEL k(const char* x, char* out) {
    const long long index = blockIdx.x * 256LL + threadIdx.x;
    out[index] = x[index] + (index >> 32);
  })");
  constexpr uint64_t count = uint64_t{20} << 30;
  Rig rig;
  const Argument x = rig.allocate<char>(count);
  const Argument out = rig.allocate<char>(count);
  rig.memory.assume_written(x.bits);
  const Counters counters =
      rig.run(kernel, {count / 256}, {256}, {x, out}, {.first_block = count / 256 - 2});
  CHECK(counters.blocks_run == 2);
  CHECK(rig.download<char>(out, 512, count - 512) == std::vector<char>(512, 4));
  CHECK_THROWS_WITH(rig.download<char>(out, 1, count - 513), contains("nothing wrote"));
  CHECK_THROWS_AS(rig.allocate<char>(uint64_t{1} << 50), MachineError);
}

}  // namespace
}  // namespace graphc::emulator

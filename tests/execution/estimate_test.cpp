#include "check/profile/estimate.h"

#include <cmath>

#include "testing/catch.h"

namespace graphc {
namespace {

/// Blocks of 8 warps that each do 2^30 flops on the tensor cores, and little else.
CountedLaunch product(uint64_t blocks) {
  CountedLaunch launch{.block = {256, 128, 32768}, .memory_bytes = 1e3};
  launch.counters.blocks_launched = blocks;
  launch.counters.blocks_run = 1;
  launch.counters.half_tensor_flops = 1 << 30;
  return launch;
}

bool near(double value, double expected) { return std::fabs(value / expected - 1) < 0.01; }

TEST_CASE("the estimate pays for whole waves, and for what mma.sync cannot reach") {
  const GpuModel& a100 = gpu_model("a100");
  const Estimate full = estimate_launch(product(108), a100);
  CHECK(full.limit == "tensor_cores");
  CHECK(near(full.seconds, 108 * 0x1p30 / 312e12));
  CHECK(near(full.seconds, full.roofline_seconds));
  CHECK(near(estimate_launch(product(1), a100).seconds, full.seconds));
  CHECK(near(estimate_launch(product(109), a100).seconds, 2 * full.seconds));
  const Estimate hopper = estimate_launch(product(132), gpu_model("h100"));
  CHECK(near(hopper.roofline_seconds / hopper.seconds, 0.63));
}

TEST_CASE("the estimate sees waits for memory that too few resident blocks cannot hide") {
  CountedLaunch launch = product(4 * 108);
  launch.counters.half_tensor_flops = 0;
  launch.counters.round_trips = 8 * 1000;
  const Estimate two_resident = estimate_launch(launch, gpu_model("a100"));
  CHECK(two_resident.limit == "latency");
  launch.block.registers_per_thread = 64;
  CHECK(near(estimate_launch(launch, gpu_model("a100")).seconds, two_resident.seconds / 2));
}

}  // namespace
}  // namespace graphc

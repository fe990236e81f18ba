// The other tests mean something only if the stand-in punishes what a real driver may punish.
#include "cuda/gpu.h"
#include "fake_driver.h"
#include "fake_driver/controls.h"
#include "support/error.h"
#include "testing/catch.h"

namespace graphc::cuda {
namespace {

struct StandIn {
  Stream new_stream(unsigned flags) const {
    Stream stream = nullptr;
    gpu.call(driver.stream_create, &stream, flags);
    return stream;
  }

  Gpu gpu{fake_driver_path(), 0};
  const Driver& driver = gpu.driver;
  Pointer buffer = gpu.allocate(4);
  int sent = 7;
  int received = 0;
};

}  // namespace

TEST_CASE_METHOD(StandIn, "the stand-in does a stream's work only when it is waited for") {
  const Stream stream = new_stream(stream_non_blocking);
  gpu.call(driver.copy_to_device, buffer, &sent, 4, stream);
  gpu.call(driver.copy_to_host, &received, buffer, 4, stream);
  gpu.call(driver.stream_synchronize, new_stream(stream_non_blocking));
  gpu.call(driver.stream_synchronize, nullptr);
  CHECK(received == 0);
  sent = 8;
  gpu.call(driver.stream_synchronize, stream);
  CHECK(received == 8);
}

TEST_CASE_METHOD(StandIn, "the stand-in orders a blocking stream with the default stream") {
  gpu.call(driver.copy_to_device, buffer, &sent, 4, new_stream(0));
  gpu.call(driver.copy_to_host, &received, buffer, 4, nullptr);
  gpu.call(driver.stream_synchronize, nullptr);
  CHECK(received == 7);
}

TEST_CASE_METHOD(StandIn, "on the stand-in, freeing what enqueued work uses is a fault") {
  gpu.call(driver.copy_to_device, buffer, &sent, 4, nullptr);
  gpu.call(driver.memory_free, buffer);
  CHECK_THROWS_AS(gpu.call(driver.stream_synchronize, nullptr), InternalError);
}

TEST_CASE_METHOD(StandIn, "the stand-in refuses what is illegal during a capture") {
  CHECK_THROWS(gpu.call(driver.begin_capture, nullptr, CaptureMode::relaxed));
  const Stream stream = new_stream(0);
  const std::vector<std::function<void()>> illegal = {
      [&] { gpu.call(driver.stream_synchronize, stream); },
      [&] { gpu.call(driver.copy_to_device, buffer, &sent, 4, nullptr); },
      [&] { gpu.allocate(4); }};
  for (const auto& call : illegal) {
    gpu.call(driver.begin_capture, stream, CaptureMode{0});
    CHECK_THROWS(call());
    Graph graph = nullptr;
    CHECK_THROWS_WITH(gpu.call(driver.end_capture, stream, &graph), testing::contains("901"));
  }
}

TEST_CASE_METHOD(StandIn, "a graph on the stand-in keeps what it captured until it is updated") {
  const Stream stream = new_stream(stream_non_blocking);
  const Gpu::Scope scope(gpu);
  std::vector<int> seen;
  const auto capture = [&](int value) {
    gpu.call(driver.begin_capture, stream, CaptureMode::relaxed);
    const std::function<void()> work = [&seen, value] { seen.push_back(value); };
    REQUIRE(fake_enqueue(stream, &work) == 0);
    Graph child = nullptr;
    gpu.call(driver.end_capture, stream, &child);
    return child;
  };
  Graph graph = nullptr;
  GraphNode first = nullptr, unordered = nullptr;
  GraphExec exec = nullptr;
  gpu.call(driver.graph_create, &graph, 0U);
  gpu.call(driver.graph_add_child, &first, graph, nullptr, 0, capture(1));
  gpu.call(driver.graph_add_child, &unordered, graph, nullptr, 0, capture(0));
  gpu.call(driver.graph_instantiate, &exec, graph, 0ULL);
  gpu.call(driver.exec_launch, exec, stream);
  gpu.call(driver.exec_set_child, exec, first, capture(2));
  gpu.call(driver.exec_launch, exec, stream);
  gpu.call(driver.stream_synchronize, stream);
  CHECK(seen == std::vector{0, 1, 0, 2});

  gpu.call(driver.graph_destroy, graph);
  CHECK_THROWS(gpu.call(driver.exec_set_child, exec, first, capture(3)));
}

}  // namespace graphc::cuda

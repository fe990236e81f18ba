#include <memory>
#include <vector>

#include "cuda/cuda_queue.h"

namespace graphc::cuda {

/// A chain with one node for each command, so that any one can be given new pointers. Kernels are
/// added directly, and only what a library enqueues has to be captured.
class CudaQueue::StreamGraph final : public CommandGraph {
public:
  explicit StreamGraph(CudaQueue& queue) : queue_(queue), gpu_(queue.gpu_), driver_(gpu_.driver) {
    gpu_.call(driver_.graph_create, &graph_, /*flags*/ 0U);
  }

  ~StreamGraph() override {
    if (exec_ != nullptr) gpu_.call_unchecked(driver_.exec_destroy, exec_);
    gpu_.call_unchecked(driver_.graph_destroy, graph_);
  }

  StreamGraph(const StreamGraph&) = delete;
  StreamGraph& operator=(const StreamGraph&) = delete;

  void append(const Command& command) override {
    const GraphNode* previous = nodes_.empty() ? nullptr : &nodes_.back();
    const size_t count = nodes_.empty() ? 0 : 1;
    GraphNode node = nullptr;
    if (command.library) {
      gpu_.call(driver_.graph_add_child, &node, graph_, previous, count,
                queue_.capture(command).get());
    } else {
      const KernelNodeParameters kernel = queue_.parameters_of(command);
      gpu_.call(driver_.graph_add_kernel, &node, graph_, previous, count, &kernel);
    }
    nodes_.push_back(node);
  }

  void finish() override { gpu_.call(driver_.graph_instantiate, &exec_, graph_, /*flags*/ 0ULL); }

  void update(size_t index, const Command& command) override {
    if (command.library) {
      gpu_.call(driver_.exec_set_child, exec_, nodes_[index], queue_.capture(command).get());
    } else {
      const KernelNodeParameters kernel = queue_.parameters_of(command);
      gpu_.call(driver_.exec_set_kernel, exec_, nodes_[index], &kernel);
    }
  }

  void launch() override { gpu_.call(driver_.exec_launch, exec_, queue_.stream_); }

private:
  CudaQueue& queue_;
  const Gpu& gpu_;
  const Driver& driver_;
  Graph graph_ = nullptr;  ///< Its nodes name those of `exec_`, so it must stay.
  GraphExec exec_ = nullptr;
  std::vector<GraphNode> nodes_;
};

std::unique_ptr<CommandGraph> CudaQueue::make_graph() {
  return std::make_unique<StreamGraph>(*this);
}

std::shared_ptr<CUgraph_st> CudaQueue::capture(Stream stream,
                                               const std::function<void()>& enqueue) {
  const Driver& driver = gpu_.driver;
  // The relaxed mode leaves other threads free to allocate meanwhile.
  gpu_.call(driver.begin_capture, stream, CaptureMode::relaxed);
  Graph graph = nullptr;
  try {
    enqueue();
  } catch (...) {
    gpu_.call_unchecked(driver.end_capture, stream, &graph);
    if (graph != nullptr) gpu_.call_unchecked(driver.graph_destroy, graph);
    throw;
  }
  gpu_.call(driver.end_capture, stream, &graph);
  return {graph, [this](Graph done) { gpu_.call_unchecked(gpu_.driver.graph_destroy, done); }};
}

std::shared_ptr<CUgraph_st> CudaQueue::capture(const Command& command) {
  if (capture_stream_ == nullptr) {
    gpu_.call(gpu_.driver.stream_create, &capture_stream_, stream_non_blocking);
  }
  return capture(capture_stream_, [&] { libraries_.enqueue(command, capture_stream_); });
}

std::shared_ptr<CUgraphExec_st> CudaQueue::record(const std::function<void()>& enqueue) {
  GraphExec exec = nullptr;
  gpu_.call(gpu_.driver.graph_instantiate, &exec, capture(stream_, enqueue).get(), /*flags*/ 0ULL);
  return {exec, [this](GraphExec done) { gpu_.call_unchecked(gpu_.driver.exec_destroy, done); }};
}

}  // namespace graphc::cuda

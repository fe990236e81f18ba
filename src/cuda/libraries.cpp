#include "cuda/libraries.h"

#include <string>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace graphc::cuda {
namespace {

constexpr size_t plans_between_sweeps = 256;

struct Product final : LibraryCall {
  GemmArguments gemm;
};

/// Keeps the first of the files that `start` accepts. One may be too new for the driver.
template <typename Api, typename Start>
void load_first(std::optional<Api>& api, const char* name, const char* variable,
                const std::vector<std::string>& usual, const Start& start) {
  if (api) return;
  std::vector<std::string> reasons;
  for (const std::string& file : library_files(variable, usual)) {
    try {
      return start(api.emplace(file));
    } catch (const MachineError& error) {
      api.reset();
      reasons.emplace_back(error.what());
    }
  }
  throw MachineError("{} cannot be used ({}). Install it, or point {} at it", name,
                     join(reasons, "; "), variable);
}

}  // namespace

void Libraries::load(Library library) {
  const std::lock_guard lock(mutex_);
  const Gpu::Scope scope(gpu_);
  if (library == Library::cublas) {
    load_first(cublas_, "cuBLAS", "GRAPHC_CUBLAS", {"libcublas.so.13", "libcublas.so.12"},
               [](const Cublas& api) { const CublasHandle handle(api); });
    return;
  }
  load_first(cudnn_, "cuDNN 9", "GRAPHC_CUDNN", {"libcudnn.so.9"}, [](const dnn::Api& api) {
    dnn::Handle handle = nullptr;
    dnn::check(api, api.create(&handle), "a handle");
    api.destroy(handle);
  });
}

LibraryRunner::~LibraryRunner() {
  const Gpu::Scope scope(gpu_);
  plans_.clear();
  cublas_.reset();
  if (cudnn_ != nullptr) libraries_.cudnn().destroy(cudnn_);
}

std::shared_ptr<const LibraryCall> LibraryRunner::prepare(const GemmArguments& gemm) {
  if (!cublas_) {
    const Gpu::Scope scope(gpu_);
    cublas_.emplace(libraries_.cublas());
  }
  auto product = std::make_shared<Product>();
  product->gemm = gemm;
  product->workspace_bytes = CublasHandle::workspace_bytes;
  return product;
}

std::shared_ptr<const LibraryCall> LibraryRunner::prepare(const ConvolutionArguments& convolution,
                                                          Stream stream) {
  if (const auto known = plans_.find(convolution); known != plans_.end()) return known->second;
  const Gpu::Scope scope(gpu_);
  if (plans_.size() >= plans_at_last_sweep_ + plans_between_sweeps) {
    gpu_.call(gpu_.driver.stream_synchronize, stream);
    std::erase_if(plans_, [](const auto& entry) { return entry.second.use_count() == 1; });
    plans_at_last_sweep_ = plans_.size();
  }
  const dnn::Api& api = libraries_.cudnn();
  if (cudnn_ == nullptr) dnn::check(api, api.create(&cudnn_), "a handle");
  auto plan = std::make_shared<const dnn::ConvolutionPlan>(api, dnn::Card{cudnn_}, convolution);
  plans_.emplace(convolution, plan);
  return plan;
}

void LibraryRunner::enqueue(const Command& command, Stream stream) {
  const Gpu::Scope scope(gpu_);
  if (const auto* product = dynamic_cast<const Product*>(command.library.get())) {
    cublas_->enqueue(product->gemm, command.launch.arguments, stream);
  } else {
    dynamic_cast<const dnn::ConvolutionPlan&>(*command.library)
        .enqueue(cudnn_, command.launch.arguments, stream);
  }
}

}  // namespace graphc::cuda

// One of CUTLASS's tensor-core products, with float32 results. cutlass_build.py defines the macros.
#include <cutlass/cutlass.h>
#include <cutlass/epilogue/thread/linear_combination.h>
#include <cutlass/gemm/kernel/default_gemm.h>
#include <cutlass/gemm/threadblock/threadblock_swizzle.h>

using namespace cutlass;
using gemm::GemmShape;
using layout::ColumnMajor;
using layout::RowMajor;

using Product = gemm::kernel::DefaultGemm<
    ELEMENT, A_LAYOUT, ALIGNMENT, ELEMENT, B_LAYOUT, ALIGNMENT, float, RowMajor, float,
    arch::OpClassTensorOp, arch::ARCH, GemmShape<BLOCK_TILE>, GemmShape<WARP_TILE>,
    GemmShape<16, 8, DEPTH>, epilogue::thread::LinearCombination<float, 4>,
    gemm::threadblock::GemmIdentityThreadblockSwizzle<>, STAGES, false, arch::OpMultiplyAdd,
    gemm::SharedMemoryClearOption::kZfill>::GemmKernel;

extern "C" __global__ void product(ELEMENT* a, ELEMENT* b, float* c, int m, int k, int n) {
  extern __shared__ Product::SharedStorage storage[];
  const TensorRef<float, RowMajor> result(c, n);
  const gemm::GemmCoord tiles(gridDim.x, gridDim.y, 1);
  Product()({{m, n, k}, tiles, {a, A_LAYOUT::packed({m, k})}, {b, B_LAYOUT::packed({k, n})}, result,
             result, {1.0F, 0.0F}},
            storage[0]);
}

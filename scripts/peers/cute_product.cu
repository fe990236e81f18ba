// A product of 16 x 8 by 8 x 8 on one warp of sm_75, with CuTe's fragments. It has the narrow forms
// of ldmatrix, which CUTLASS's own products are too large for. cutlass_build.py defines the macros.
#include <cute/tensor.hpp>

using namespace cute;

extern "C" __global__ void product(const half_t* a, const half_t* b, float* c) {
  __shared__ __align__(16) half_t staged_a[128], staged_b[64];
  for (int at = threadIdx.x; at < 128; at += 32) staged_a[at] = a[at];
  for (int at = threadIdx.x; at < 64; at += 32) staged_b[at] = b[at];
  __syncthreads();

  const auto mma = make_tiled_mma(SM75_16x8x8_F32F16F16F32_TN{});
  const auto mine = mma.get_slice(threadIdx.x);
  const auto load = [](auto loader, auto tile, auto& fragment) {
    const auto slice = loader.get_slice(threadIdx.x);
    auto destination = slice.retile_D(fragment);
    copy(loader, slice.partition_S(tile), destination);
  };
  const auto a_tile = make_tensor(make_smem_ptr(staged_a), Shape<_16, _8>{}, LayoutRight{});
  const auto b_tile = make_tensor(make_smem_ptr(staged_b), Shape<_8, _8>{}, B_ORDER{});
  auto a_fragment = mine.partition_fragment_A(a_tile);
  auto b_fragment = mine.partition_fragment_B(b_tile);
  load(make_tiled_copy_A(Copy_Atom<SM75_U32x2_LDSM_N, half_t>{}, mma), a_tile, a_fragment);
  load(make_tiled_copy_B(Copy_Atom<B_LOAD, half_t>{}, mma), b_tile, b_fragment);

  auto result = mine.partition_C(make_tensor(make_gmem_ptr(c), Shape<_16, _8>{}, LayoutRight{}));
  auto sums = mine.make_fragment_C(result);
  clear(sums);
  gemm(mma, a_fragment, b_fragment, sums);
  copy(sums, result);
}

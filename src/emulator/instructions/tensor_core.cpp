// The fragments are those of "Matrix Fragments for mma.m16n8k16" and its neighbours in the PTX
// manual. Read across the lanes, every register is a small matrix of 8 rows, 4 lanes to a row:
//
//   A  register r holds rows 8 * (r % 2) onward, and slice r / 2 of the inner dim
//   B  register r holds all 8 columns, and slice r of the inner dim
//   C  register r holds rows 8 * (r / 2) onward, and the even or odd columns by r % 2
//
// A slice has 8 16-bit elements or 4 of TF32. The hardware adds a slice's exact products to the
// total and rounds toward zero, and so does this. It also drops each product's bits below the last
// place of the largest, which is not modelled.
#include "emulator/instructions/tensor_core.h"

#include <bit>
#include <cstdint>
#include <cstring>

#include "emulator/instructions/half_bits.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

constexpr int side = 8;

/// Half a row of the result: its even or its odd columns, as four neighbouring lanes hold them.
using Quad [[gnu::vector_size(32)]] = double;
using QuadBits [[gnu::vector_size(32)]] = uint64_t;
constexpr uint64_t float_precision = ~uint64_t{0} << 29;

template <FactorType Kind>
struct Slice {
  static constexpr int depth = Kind == FactorType::tf32 ? 4 : 8;

  alignas(64) double values[side * depth];

  explicit Slice(const std::byte* row) {
    if constexpr (Kind == FactorType::tf32) {
      const auto* words = reinterpret_cast<const uint32_t*>(row);
      for (int i = 0; i < side * depth; ++i) values[i] = std::bit_cast<float>(words[i] & tf32_bits);
    } else {
      const auto* halves = reinterpret_cast<const uint16_t*>(row);
      for (int i = 0; i < side * depth; ++i) {
        values[i] = Kind == FactorType::half ? decode_half(halves[i]) : decode_bfloat(halves[i]);
      }
    }
  }

  double at(int line, int k) const { return values[line * depth + k]; }
};

template <FactorType Kind, int Slices>
void multiply(const Step& step, WarpState& warp) {
  check_whole_warp(warp);
  constexpr int depth = Slice<Kind>::depth;
  const Row* const a_rows = step.sources.data();
  const Row* const b_rows = a_rows + 2 * Slices;
  const Row* const c_rows = b_rows + Slices;

  alignas(64) double totals[4][warp_size];
  for (int r = 0; r < 4; ++r) {
    const auto* c = warp.row<float>(c_rows[r]);
    for (int lane = 0; lane < warp_size; ++lane) totals[r][lane] = c[lane];
  }
  for (int slice = 0; slice < Slices; ++slice) {
    const Slice<Kind> b(warp.row<std::byte>(b_rows[slice]));
    Quad columns[2][depth];
    for (int odd = 0; odd < 2; ++odd) {
#pragma GCC unroll 8
      for (int k = 0; k < depth; ++k) {
        columns[odd][k] = Quad{b.at(odd, k), b.at(odd + 2, k), b.at(odd + 4, k), b.at(odd + 6, k)};
      }
    }
    for (int lower = 0; lower < 2; ++lower) {
      const Slice<Kind> a(warp.row<std::byte>(a_rows[2 * slice + lower]));
      auto* const evens = reinterpret_cast<Quad*>(totals[2 * lower]);
      auto* const odds = reinterpret_cast<Quad*>(totals[2 * lower + 1]);
#pragma GCC unroll 8
      for (int row = 0; row < side; ++row) {
        Quad even = evens[row];
        Quad odd = odds[row];
#pragma GCC unroll 8
        for (int k = 0; k < depth; ++k) {
          even += a.at(row, k) * columns[0][k];
          odd += a.at(row, k) * columns[1][k];
        }
        evens[row] = reinterpret_cast<Quad>(reinterpret_cast<QuadBits>(even) & float_precision);
        odds[row] = reinterpret_cast<Quad>(reinterpret_cast<QuadBits>(odd) & float_precision);
      }
    }
  }
  for (int r = 0; r < 4; ++r) {
    auto* d = warp.row<float>(step.results[r]);
    for (int lane = 0; lane < warp_size; ++lane) d[lane] = static_cast<float>(totals[r][lane]);
  }
}

template <FactorType Kind>
Handler multiplier(int slices) {
  return slices == 1 ? vectorised<multiply<Kind, 1>>() : vectorised<multiply<Kind, 2>>();
}

}  // namespace

Handler multiply_and_add(FactorType type, int b_registers) {
  if (type == FactorType::half) return multiplier<FactorType::half>(b_registers);
  if (type == FactorType::bfloat) return multiplier<FactorType::bfloat>(b_registers);
  return multiplier<FactorType::tf32>(b_registers);
}

void check_whole_warp(const WarpState& warp) {
  if (warp.active == all_lanes) return;
  throw Violation("the thread skips a matrix instruction, which needs all 32 lanes of a warp")
      .in_lane(first_lane(~warp.active));
}

}  // namespace graphc::emulator

// mma and ldmatrix.
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/execute/address_spaces.h"
#include "emulator/instructions/addressing.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/tensor_core.h"

namespace graphc::emulator {
namespace {

constexpr int side = 8;
constexpr uint32_t matrix_row_bytes = side * sizeof(uint16_t);

std::span<const ptx::Operand> fragment(Instruction& in, size_t index, size_t registers) {
  const ptx::Operand& operand = in.operand(index);
  if (operand.kind != ptx::Operand::list || operand.elements.size() != registers) {
    throw Violation("operand {} must be a list of {} registers", index + 1, registers);
  }
  return operand.elements;
}

void write_fragment(Instruction& in, const std::vector<Value>& values) {
  const std::span<const ptx::Operand> destinations = fragment(in, 0, values.size());
  for (size_t i = 0; i < values.size(); ++i) in.write(destinations[i], values[i]);
}

void decode_multiply(Instruction& in) {
  // Taking modifiers ignores their order, which matters here.
  if (in.mnemonic().find(".row.col.f32.") == std::string_view::npos ||
      !in.mnemonic().ends_with(".f32")) {
    in.refuse();
  }
  for (const std::string_view modifier : {"sync", "aligned", "row", "col", "f32", "f32"}) {
    in.take_required({modifier});
  }
  const int depth = in.take_required({"m16n8k16", "m16n8k8"}) == "m16n8k16" ? 16 : 8;
  const std::string_view name = in.take_required({"f16", "bf16", "tf32"});
  in.take_required({name});
  const bool is_tf32 = name == "tf32";
  if (is_tf32 && depth == 16) in.refuse();
  const FactorType type = is_tf32         ? FactorType::tf32
                          : name == "f16" ? FactorType::half
                                          : FactorType::bfloat;
  const size_t b_registers = is_tf32 || depth == 16 ? 2 : 1;

  std::vector<Value> sources;
  for (const ptx::Operand& a : fragment(in, 1, 2 * b_registers)) sources.push_back(in.read(a, b32));
  for (const ptx::Operand& b : fragment(in, 2, b_registers)) sources.push_back(in.read(b, b32));
  for (const ptx::Operand& c : fragment(in, 3, 4)) sources.push_back(in.read(c, f32));
  const Step step{.execute = multiply_and_add(type, static_cast<int>(b_registers)),
                  .result_count = 4};
  write_fragment(in, in.builder().emit(step, sources));

  Work& work = in.builder().work();
  ++work.mma_instructions;
  (is_tf32 ? work.tf32_tensor_flops : work.half_tensor_flops) += uint64_t{2} * 16 * 8 * depth;
}

/// Lanes 8i to 8i + 7 name the rows of matrix i, which then lies across the lanes of result i. As a
/// request of 16 bytes a lane it is served a matrix at a time, just as the hardware does.
template <bool Transposed>
void load_matrices(const Step& step, WarpState& warp) {
  check_whole_warp(warp);
  alignas(64) uint16_t matrices[4][side * side];
  const Request request{Access::matrix_load, warp.row<uint64_t>(step.sources[0]),
                        all_lanes >> (warp_size - side * step.result_count), matrix_row_bytes,
                        reinterpret_cast<std::byte*>(matrices)};
  warp.memory->transfer(step.space, request, warp);
  for (int i = 0; i < step.result_count; ++i) {
    auto* result = warp.row<uint16_t>(step.results[i]);
    if constexpr (Transposed) {
      // Three perfect shuffles of 64 elements exchange the row's three bits with the column's.
      const auto shuffle = [](const uint16_t* __restrict from, uint16_t* __restrict to) {
        for (int at = 0; at < warp_size; ++at) {
          to[2 * at] = from[at];
          to[2 * at + 1] = from[at + warp_size];
        }
      };
      shuffle(matrices[i], result);
      shuffle(result, matrices[i]);
      shuffle(matrices[i], result);
    } else {
      std::memcpy(result, matrices[i], sizeof matrices[i]);
    }
  }
}

void check_every_address(const Step& step, WarpState& warp) {
  warp.memory->shared().check_addresses(
      {Access::matrix_load, warp.row<uint64_t>(step.sources[0]), warp.active, matrix_row_bytes});
}

void decode_load(Instruction& in) {
  for (const std::string_view modifier : {"sync", "aligned", "m8n8", "b16"})
    in.take_required({modifier});
  const auto count = static_cast<uint8_t>(in.take_required({"x1", "x2", "x4"})[1] - '0');
  in.take_required({"shared", "shared::cta"});
  const Value address = read_address(in, 1, Space::shared, Access::matrix_load, matrix_row_bytes);
  // On sm_75 the lanes that name no row must hold valid addresses too.
  if (count < 4 && in.builder().code().capability == 75) {
    in.builder().emit({.execute = check_every_address}, {{address}});
  }
  const Handler handler =
      in.take("trans") ? vectorised<load_matrices<true>>() : vectorised<load_matrices<false>>();
  write_fragment(
      in, in.builder().emit({.execute = handler, .result_count = count, .space = Space::shared},
                            {{address}}));
}

}  // namespace

bool decode_matrix(Instruction& in) {
  if (in.opcode() == "mma") {
    decode_multiply(in);
  } else if (in.opcode() == "ldmatrix") {
    decode_load(in);
  } else {
    return false;
  }
  return true;
}

}  // namespace graphc::emulator

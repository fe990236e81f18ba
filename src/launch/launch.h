#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "shape/constraint.h"

namespace graphc {

/// Every pointer that is passed to a kernel must be a multiple of this.
inline constexpr uint64_t pointer_alignment = 16;

/// An integer parameter of a kernel.
struct ScalarArgument {
  /// Division by a run-time `value` d is a multiplication and a shift. With b = `bits`, the shift
  /// is the least s with 2^s >= d, and the multiplier is floor(2^b * (2^s - d) / d) + 1. Both
  /// are 0 for d = 0.
  enum class Kind : uint8_t { value, divide_multiplier, divide_shift };

  Kind kind = Kind::value;
  Dim value;
  int bits = 32;  ///< 32 or 64.
};

/// Says that an output of a kernel is the very memory of one of its inputs.
struct InPlace {
  int32_t input = 0;
  int32_t output = 0;
};

/// One `__global__` function of a kernel. Its parameters are a pointer for each input of the key,
/// a pointer for each output, and then `scalars`. All dims here are in the key's symbols.
struct Variant {
  std::string function;
  std::vector<Constraint> conditions;  ///< `equal` and `at_least` only. The last variant has none.
  Dim blocks;                          ///< The grid has one axis. 0 blocks means no launch.
  std::array<Dim, 2> threads;
  std::vector<ScalarArgument> scalars;

  // As ptxas reports them.
  int registers = 0;
  int spill_bytes = 0;
  int shared_bytes = 0;

  int dynamic_shared_bytes = 0;   ///< Any at all needs a plan of version 2.
  std::vector<InPlace> in_place;  ///< Only in CompiledKernel::in_place_variants.
};

/// A key compiled for one architecture.
struct CompiledKernel {
  std::string kind;  ///< The schedule, such as "elementwise" or "row_reduction".
  std::vector<Variant> variants;
  std::string source;
  std::string ptx;
  std::string cubin;
  /// Functions of the same source that write only what differs from an input. The runtime takes
  /// the first whose conditions hold and whose `in_place` inputs are dead, else one of `variants`.
  std::vector<Variant> in_place_variants;
};

struct Launch {
  struct Argument {
    uint64_t value = 0;
    int bytes = 8;
  };

  const Variant* variant = nullptr;
  int64_t blocks = 0;
  std::array<int64_t, 2> threads = {1, 1};
  std::vector<Argument> arguments;
};

/// The first variant whose conditions hold.
const Variant& choose_variant(const std::vector<Variant>& variants, const Bindings& key_symbols);

/// Throws InputError for a pointer that is not aligned.
Launch prepare_launch(const Variant& variant, const Bindings& key_symbols,
                      const std::vector<uint64_t>& pointers);

}  // namespace graphc

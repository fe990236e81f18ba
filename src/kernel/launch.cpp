#include "kernel/launch.h"

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace graphc {
namespace {

uint64_t scalar_value(const ScalarArgument& scalar, const Bindings& symbols) {
  const auto value = static_cast<uint64_t>(symbols.evaluate(scalar.value));
  if (scalar.kind == ScalarArgument::Kind::value) return value;
  if (value == 0) return 0;
  const auto shift = static_cast<uint64_t>(std::bit_width(value - 1));
  if (scalar.kind == ScalarArgument::Kind::divide_shift) return shift;
  const __uint128_t excess = (__uint128_t{1} << shift) - value;
  return static_cast<uint64_t>((excess << scalar.bits) / value + 1);
}

}  // namespace

const Variant& choose_variant(const std::vector<Variant>& variants, const Bindings& key_symbols) {
  Bindings symbols = key_symbols;
  for (const Variant& variant : variants) {
    if (std::all_of(variant.conditions.begin(), variant.conditions.end(),
                    [&](const Constraint& condition) { return satisfy(condition, symbols); })) {
      return variant;
    }
  }
  throw InputError("no variant of a kernel fits these sizes");
}

Launch prepare_launch(const Variant& variant, const Bindings& key_symbols,
                      const std::vector<uint64_t>& pointers) {
  Launch launch{
      &variant,
      key_symbols.evaluate(variant.blocks),
      {key_symbols.evaluate(variant.threads[0]), key_symbols.evaluate(variant.threads[1])}};
  for (const uint64_t pointer : pointers) {
    if (pointer % pointer_alignment != 0) {
      throw InputError("argument {} of {} is not aligned to {} bytes", launch.arguments.size(),
                       variant.function, pointer_alignment);
    }
    launch.arguments.push_back({pointer, 8});
  }
  for (const ScalarArgument& scalar : variant.scalars) {
    const uint64_t value = scalar_value(scalar, key_symbols);
    launch.arguments.push_back({scalar.bits == 32 ? value & 0xffffffff : value, scalar.bits / 8});
  }
  return launch;
}

}  // namespace graphc

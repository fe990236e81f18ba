#include "launch/launch.h"

#include <algorithm>

#include "launch/scalars.h"
#include "support/error.h"

namespace graphc {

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
    launch.arguments.push_back(
        {scalar_bits(scalar, key_symbols.evaluate(scalar.value)), scalar.bits / 8});
  }
  return launch;
}

}  // namespace graphc

// setp, set and testp.
#include <bit>
#include <cmath>
#include <functional>
#include <vector>

#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/rounding.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

Value compare_integers(Instruction& in, Type type) {
  const Value a = read_integer(in, 1, type);
  const Value b = read_integer(in, 2, type);
  if (in.take("eq")) return in.apply(on_bits<2>(a.wide, std::equal_to()), {a, b});
  if (in.take("ne")) return in.apply(on_bits<2>(a.wide, std::not_equal_to()), {a, b});
  const Operation less = on_integers<2>(type, std::less());
  const Operation at_most = on_integers<2>(type, std::less_equal());
  const auto take = [&](std::string_view name, std::string_view unsigned_name) {
    return in.take(name) || (!type.is_signed() && in.take(unsigned_name));
  };
  if (take("lt", "lo")) return in.apply(less, {a, b});
  if (take("gt", "hi")) return in.apply(less, {b, a});
  if (take("le", "ls")) return in.apply(at_most, {a, b});
  if (take("ge", "hs")) return in.apply(at_most, {b, a});
  in.refuse();
}

/// `element` says which half of a packed type.
Value compare_floats(Instruction& in, Type type, int element = 0) {
  const bool flushes = type == f32 && in.take("ftz");
  const auto read = [&](size_t index) {
    Value value = in.read(index, type);
    if (type.packed) value = piece(in.builder(), value, 16, element);
    value = widen_to_float(in.builder(), value, type.element());
    return flushes ? flush_subnormal(in.builder(), value) : value;
  };
  const Value a = read(1);
  const Value b = read(2);
  const Operation equal = on_floats<2>(a.wide, std::equal_to());
  const Operation differ = on_floats<2>(a.wide, [](auto x, auto y) { return x < y || y < x; });
  const Operation less = on_floats<2>(a.wide, std::less());
  const Operation at_most = on_floats<2>(a.wide, std::less_equal());
  const Operation unordered =
      on_floats<2>(a.wide, [](auto x, auto y) { return std::isunordered(x, y); });

  struct Relation {
    std::string_view name;
    std::string_view opposite;
    const Operation& operation;
    bool swapped;
  };
  const Relation relations[] = {
      {"eq", "neu", equal, false},      {"ne", "equ", differ, false},  {"lt", "geu", less, false},
      {"gt", "leu", less, true},        {"le", "gtu", at_most, false}, {"ge", "ltu", at_most, true},
      {"nan", "num", unordered, false},
  };
  for (const Relation& relation : relations) {
    const std::string_view taken = in.take_any({relation.name, relation.opposite});
    if (taken.empty()) continue;
    const Value holds =
        in.apply(relation.operation, {relation.swapped ? b : a, relation.swapped ? a : b});
    return taken == relation.name ? holds : logical_not(in.builder(), holds);
  }
  in.refuse();
}

/// The comparison, combined with a third operand if the instruction has one.
Value compare(Instruction& in) {
  const Type type = in.take_type();
  if (type.packed) in.refuse();
  const Value holds = type.is_float() ? compare_floats(in, type) : compare_integers(in, type);
  const auto combine = [&](auto logic) {
    return in.apply(on_type<2, uint32_t>(logic), {holds, in.read(3, pred)});
  };
  if (in.take("and")) return combine(std::bit_and());
  if (in.take("or")) return combine(std::bit_or());
  if (in.take("xor")) return combine(std::bit_xor());
  return holds;
}

/// setp on pairs of 16-bit floats, which gives a predicate for each half.
void compare_pairs(Instruction& in) {
  const Type type = in.take_type();
  const std::vector<ptx::Operand>& destinations = in.operand(0).elements;
  if (destinations.size() != 2) in.refuse();
  Instruction again = in;
  const Value low = compare_floats(again, type, 0);
  const Value high = compare_floats(in, type, 1);
  in.write(destinations[0], low);
  in.write(destinations[1], high);
}

Value compare_to_number(Instruction& in) {
  const Type result = in.take_type();
  if (result.bits != 32 || result.packed) in.refuse();
  const uint32_t truth = result == f32 ? std::bit_cast<uint32_t>(1.0F) : ~0U;
  return select(in.builder(), compare(in), in.constant(truth), in.constant(0));
}

Value classify(Instruction& in) {
  const Type type = in.take_type();
  if (type != f32 && type != f64) in.refuse();
  const auto test = [&](auto property) {
    return in.apply(on_floats<1>(type.is_wide(), property), {in.read(1, type)});
  };
  if (in.take("finite")) return test([](auto x) { return std::isfinite(x); });
  if (in.take("infinite")) return test([](auto x) { return std::isinf(x); });
  if (in.take("number")) return test([](auto x) { return !std::isnan(x); });
  if (in.take("notanumber")) return test([](auto x) { return std::isnan(x); });
  in.refuse();
}

}  // namespace

bool decode_comparison(Instruction& in) {
  if (in.opcode() == "setp" && (in.has("f16x2") || in.has("bf16x2"))) {
    compare_pairs(in);
  } else if (in.opcode() == "setp") {
    in.write(0, compare(in));
  } else if (in.opcode() == "set") {
    in.write(0, compare_to_number(in));
  } else if (in.opcode() == "testp") {
    in.write(0, classify(in));
  } else {
    return false;
  }
  return true;
}

}  // namespace graphc::emulator

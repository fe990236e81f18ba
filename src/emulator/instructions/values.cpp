#include "emulator/instructions/values.h"

#include "emulator/instructions/lanewise.h"

namespace graphc::emulator {
namespace {

template <typename From, typename To, typename Through = To>
Operation cast() {
  return lanewise<From>([](From value) { return To{static_cast<Through>(value)}; });
}

}  // namespace

Value resize(Builder& builder, Value value, bool wide, bool is_signed) {
  if (value.wide == wide) return value;
  if (!wide) return builder.apply(cast<uint64_t, uint32_t>(), {value});
  return builder.apply(is_signed ? cast<int32_t, int64_t>() : cast<uint32_t, uint64_t>(), {value});
}

Value extend(Builder& builder, Value value, Type type) {
  if (type.bits != 8 && type.bits != 16) return value;
  if (!type.is_signed()) {
    return builder.apply(on_type<2, uint32_t>(std::bit_and()),
                         {value, builder.constant((1U << type.bits) - 1, false)});
  }
  return builder.apply(
      type.bits == 8 ? cast<int32_t, int32_t, int8_t>() : cast<int32_t, int32_t, int16_t>(),
      {value});
}

Value read_integer(Instruction& in, size_t index, Type type) {
  return extend(in.builder(), in.read(index, type), type);
}

Value logical_not(Builder& builder, Value predicate) {
  return builder.apply(lanewise<uint32_t>([](uint32_t holds) { return holds ^ 1; }), {predicate});
}

Value select(Builder& builder, Value predicate, Value if_true, Value if_false) {
  const auto choose = [](uint32_t holds, auto a, auto b) { return holds != 0 ? a : b; };
  return builder.apply(if_true.wide ? lanewise<uint32_t, uint64_t, uint64_t>(choose)
                                    : lanewise<uint32_t, uint32_t, uint32_t>(choose),
                       {predicate, if_true, if_false});
}

Value piece(Builder& builder, Value whole, int bits, int index) {
  if (index == 0) return resize(builder, {whole.row, whole.wide}, false, false);
  const auto shift_down = [](auto value, auto by) { return static_cast<uint32_t>(value >> by); };
  return builder.apply(on_bits<2>(whole.wide, shift_down),
                       {whole, builder.constant(static_cast<uint64_t>(bits) * index, whole.wide)});
}

Value join(Builder& builder, Value low, Value high, int bits) {
  const auto words = [](uint32_t a, uint32_t b) { return a | uint64_t{b} << 32; };
  const auto halves = [](uint32_t a, uint32_t b) { return (a & 0xffff) | b << 16; };
  const auto bytes = [](uint32_t a, uint32_t b) { return (a & 0xff) | b << 8; };
  if (bits == 32) return builder.apply(on_type<2, uint32_t>(words), {low, high});
  return builder.apply(bits == 16 ? on_type<2, uint32_t>(halves) : on_type<2, uint32_t>(bytes),
                       {low, high});
}

void map_elements(Instruction& in, Type type, size_t count,
                  const std::function<Value(std::span<Value>)>& compute) {
  std::vector<Value> sources(count);
  for (size_t i = 0; i < count; ++i) sources[i] = in.read(i + 1, type);
  if (!type.packed) return in.write(0, compute(sources));

  const int bits = type.element().bits;
  const auto compute_element = [&](int index) {
    std::vector<Value> elements = sources;
    for (Value& element : elements) element = piece(in.builder(), element, bits, index);
    return compute(elements);
  };
  const Value low = compute_element(0);
  in.write(0, join(in.builder(), low, compute_element(1), bits));
}

}  // namespace graphc::emulator

// Integer arithmetic. It wraps, and 16-bit operands are extended and computed in 32 bits.
#include <functional>

#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

template <typename T>
T wrapping_negation(T value) {
  return static_cast<T>(-static_cast<std::make_unsigned_t<T>>(value));
}

// PTX leaves division by zero unspecified and does not trap. Here both results are all ones.
constexpr auto quotient = []<typename T>(T a, T b) -> T {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == T(-1) ? wrapping_negation(a) : a / b;
};

constexpr auto remainder = []<typename T>(T a, T b) -> T {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == T(-1) ? 0 : a % b;
};

constexpr auto high_product = []<typename T>(T a, T b) {
  using Signed = std::conditional_t<sizeof(T) == 4, int64_t, __int128_t>;
  using Unsigned = std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>;
  using Double = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;
  return static_cast<T>(Double{a} * b >> (8 * sizeof(T)));
};

std::optional<Operation> simple_operation(std::string_view opcode, Type type) {
  const bool wide = type.is_wide();
  if (opcode == "add") return on_bits<2>(wide, std::plus());
  if (opcode == "sub") return on_bits<2>(wide, std::minus());
  if (opcode == "neg") return on_bits<1>(wide, std::negate());
  if (opcode == "min") return on_integers<2>(type, [](auto a, auto b) { return a < b ? a : b; });
  if (opcode == "max") return on_integers<2>(type, [](auto a, auto b) { return a < b ? b : a; });
  if (opcode == "div") return on_integers<2>(type, quotient);
  if (opcode == "rem") return on_integers<2>(type, remainder);
  if (opcode != "abs") return std::nullopt;
  return on_bits<1>(wide, [](auto a) { return a >> (8 * sizeof a - 1) != 0 ? -a : a; });
}

Value multiply(Instruction& in, Type type, std::string_view part) {
  const Value a = read_integer(in, 1, type);
  const Value b = read_integer(in, 2, type);
  if (part == "wide" && type.bits != 16) {
    const auto signed_product = [](int32_t x, int32_t y) { return int64_t{x} * y; };
    const auto unsigned_product = [](uint32_t x, uint32_t y) { return uint64_t{x} * y; };
    return in.apply(type.is_signed() ? on_type<2, int32_t>(signed_product)
                                     : on_type<2, uint32_t>(unsigned_product),
                    {a, b});
  }
  if (part == "hi" && type.bits != 16) return in.apply(on_integers<2>(type, high_product), {a, b});
  const Value product = in.apply(on_bits<2>(type.is_wide(), std::multiplies()), {a, b});
  return part == "hi" ? piece(in.builder(), product, 16, 1) : product;
}

/// Writes a + b or a - b, taking and leaving the carry flag as the instruction asks.
void add_with_carry(Instruction& in, Value a, Value b, bool subtract) {
  const auto sum = [](auto x, auto y, auto carry) { return x + y + carry; };
  const auto carries = [](auto x, auto y, auto carry) {
    return x + y < x || x + y + carry < carry;
  };
  const auto difference = [](auto x, auto y, auto borrow) { return x - y - borrow; };
  const auto borrows = [](auto x, auto y, auto borrow) { return x < y || x - y < borrow; };

  const bool wide = a.wide;
  const Value flag = in.names().carry();
  const Value carry_in =
      in.opcode().ends_with('c') ? resize(in.builder(), flag, wide, false) : in.constant(0, wide);
  const Value carry_out =
      in.apply(subtract ? on_bits<3>(wide, borrows) : on_bits<3>(wide, carries), {a, b, carry_in});
  in.write(0, in.apply(subtract ? on_bits<3>(wide, difference) : on_bits<3>(wide, sum),
                       {a, b, carry_in}));
  if (in.take("cc")) in.builder().assign(flag, carry_out);
}

void multiply_add(Instruction& in, Type type) {
  const std::string_view part = in.take_required({"lo", "hi", "wide"});
  const Value product = multiply(in, type, part);
  const Value addend = in.read(3, product.wide ? b64 : b32);
  if (in.opcode() == "madc" || in.has("cc")) return add_with_carry(in, product, addend, false);
  in.write(0, in.apply(on_bits<2>(product.wide, std::plus()), {product, addend}));
}

/// dp4a adds the products of four bytes of each operand to a third. dp2a takes two halves of the
/// first, and the low or high two bytes of the second.
void dot_product(Instruction& in, Type a_type) {
  const Type b_type = in.take_type();
  if (a_type.bits != 32 || b_type.bits != 32 || b_type.is_float()) in.refuse();
  const int terms = in.opcode() == "dp4a" ? 4 : 2;
  const int first_byte = terms == 2 && in.take_required({"lo", "hi"}) == "hi" ? 2 : 0;
  const auto factor = [&](size_t operand, Type type, int bits, int position) {
    type.bits = bits;
    return extend(in.builder(), piece(in.builder(), in.read(operand, b32), bits, position), type);
  };
  Value sum = in.read(3, b32);
  for (int i = 0; i < terms; ++i) {
    const Value a = factor(1, a_type, 32 / terms, i);
    const Value b = factor(2, b_type, 8, first_byte + i);
    const Value product = in.apply(on_bits<2>(false, std::multiplies()), {a, b});
    sum = in.apply(on_bits<2>(false, std::plus()), {sum, product});
  }
  in.write(0, sum);
}

}  // namespace

bool decode_integer_arithmetic(Instruction& in, Type type) {
  if (type.kind != Type::signed_integer && type.kind != Type::unsigned_integer) return false;
  const std::string_view opcode = in.opcode();
  const bool uses_carry = in.has("cc") || opcode == "addc" || opcode == "subc" || opcode == "madc";
  if (uses_carry && type.element().bits < 32) return false;

  if (opcode == "mul" && !type.packed) {
    in.write(0, multiply(in, type, in.take_required({"lo", "hi", "wide"})));
  } else if ((opcode == "mad" || opcode == "madc") && !type.packed) {
    multiply_add(in, type);
  } else if (opcode == "dp2a" || opcode == "dp4a") {
    dot_product(in, type);
  } else if (uses_carry && (opcode.starts_with("add") || opcode.starts_with("sub"))) {
    add_with_carry(in, in.read(1, type), in.read(2, type), opcode.starts_with("sub"));
  } else if (const std::optional<Operation> operation = simple_operation(opcode, type.element())) {
    if (opcode == "div" || opcode == "rem") ++in.builder().work().integer_divisions;
    map_elements(in, type, operation->source_count, [&](std::span<Value> sources) {
      for (Value& source : sources) source = extend(in.builder(), source, type.element());
      return in.builder().apply(*operation, sources);
    });
  } else {
    return false;
  }
  return true;
}

}  // namespace graphc::emulator

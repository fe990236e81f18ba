// Logic, shifts and bit fields.
#include <bit>
#include <functional>

#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"
#include "emulator/instructions/values.h"

namespace graphc::emulator {
namespace {

template <typename T>
constexpr uint32_t width = 8 * sizeof(T);

// Unlike those of C++, these shifts are defined for any amount.
constexpr auto shift_left = []<typename T>(T value, uint32_t by) -> T {
  return by < width<T> ? value << by : 0;
};

constexpr auto shift_right = []<typename T>(T value, uint32_t by) -> T {
  if constexpr (std::is_signed_v<T>) {
    return value >> (by < width<T> ? by : width<T> - 1);
  } else {
    return by < width<T> ? value >> by : 0;
  }
};

constexpr auto extract_field = []<typename T>(T value, uint32_t start, uint32_t length) -> T {
  length &= 0xff;
  if (length == 0) return 0;
  const uint32_t above = length < width<T> ? width<T> - length : 0;
  return static_cast<T>(shift_right(value, start & 0xff) << above) >> above;
};

constexpr auto insert_field = []<typename T>(T field, T base, uint32_t start, uint32_t length) {
  const T mask = shift_left(T(shift_left(T{1}, length & 0xff) - 1), start & 0xff);
  return (base & ~mask) | (shift_left(field, start & 0xff) & mask);
};

constexpr auto reverse_bits = []<typename T>(T value) {
  T reversed = 0;
  for (uint32_t bit = 0; bit < width<T>; ++bit) reversed = reversed << 1 | (value >> bit & 1);
  return reversed;
};

/// The position of the highest bit that differs from the sign, or -1.
constexpr auto highest_bit = []<typename T>(T value) {
  if constexpr (std::is_signed_v<T>) value = value < 0 ? ~value : value;
  return static_cast<int32_t>(std::bit_width(static_cast<std::make_unsigned_t<T>>(value))) - 1;
};

constexpr auto permute_bytes = [](uint32_t low, uint32_t high, uint32_t selectors) {
  const auto picked = [&](int index) {
    const uint32_t selector = selectors >> 4 * index;
    const uint32_t byte = ((selector & 4) != 0 ? high : low) >> 8 * (selector & 3) & 0xff;
    return ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * index;
  };
  return picked(0) | picked(1) | picked(2) | picked(3);
};

constexpr auto look_up_logic = [](uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (int row = 0; row < 8; ++row) {
    const uint32_t matches = (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    result |= (table >> row & 1) != 0 ? matches : 0;
  }
  return result;
};

Operation funnel_shift(Instruction& in) {
  const bool left = in.take_required({"l", "r"}) == "l";
  const bool wraps = in.take_required({"wrap", "clamp"}) == "wrap";
  const auto choose = [&](auto amount) {
    using Amount = decltype(amount);
    const auto to_left = [](uint32_t low, uint32_t high, uint32_t by) {
      return static_cast<uint32_t>((uint64_t{high} << 32 | low) << Amount()(by) >> 32);
    };
    const auto to_right = [](uint32_t low, uint32_t high, uint32_t by) {
      return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> Amount()(by));
    };
    return left ? on_type<3, uint32_t>(to_left) : on_type<3, uint32_t>(to_right);
  };
  if (wraps) return choose([](uint32_t by) { return by & 31; });
  return choose([](uint32_t by) { return by < 32 ? by : 32; });
}

Operation find_bit(Instruction& in, Type type) {
  if (!in.take("shiftamt")) return on_integers<1>(type, highest_bit);
  return on_integers<1>(type, []<typename T>(T value) {
    const int32_t position = highest_bit(value);
    return position < 0 ? position : static_cast<int32_t>(width<T>) - 1 - position;
  });
}

std::optional<Operation> logic_or_shift(std::string_view opcode, Type type) {
  const bool wide = type.is_wide();
  if (opcode == "and") return on_bits<2>(wide, std::bit_and());
  if (opcode == "or") return on_bits<2>(wide, std::bit_or());
  if (opcode == "xor") return on_bits<2>(wide, std::bit_xor());
  if (opcode == "not") {
    return type == pred ? lanewise<uint32_t>(std::logical_not()) : on_bits<1>(wide, std::bit_not());
  }
  if (opcode == "shl") {
    return wide ? lanewise<uint64_t, uint32_t>(shift_left) : on_type<2, uint32_t>(shift_left);
  }
  if (opcode != "shr") return std::nullopt;
  return for_integer_type(type, []<typename T>(T) { return lanewise<T, uint32_t>(shift_right); });
}

std::optional<Operation> word_operation(Instruction& in, Type type) {
  const std::string_view opcode = in.opcode();
  const bool wide = type.is_wide();
  if (opcode == "popc") return on_bits<1>(wide, [](auto a) { return std::popcount(a); });
  if (opcode == "clz") return on_bits<1>(wide, [](auto a) { return std::countl_zero(a); });
  if (opcode == "brev") return on_bits<1>(wide, reverse_bits);
  if (opcode == "bfind") return find_bit(in, type);
  if (opcode == "bfe") {
    return for_integer_type(
        type, []<typename T>(T) { return lanewise<T, uint32_t, uint32_t>(extract_field); });
  }
  if (opcode == "bfi") {
    return wide ? lanewise<uint64_t, uint64_t, uint32_t, uint32_t>(insert_field)
                : on_type<4, uint32_t>(insert_field);
  }
  if (wide) return std::nullopt;
  if (opcode == "prmt") return on_type<3, uint32_t>(permute_bytes);
  if (opcode == "lop3") return on_type<4, uint32_t>(look_up_logic);
  if (opcode == "shf") return funnel_shift(in);
  return std::nullopt;
}

}  // namespace

bool decode_bitwise(Instruction& in, Type type) {
  std::optional<Operation> operation = logic_or_shift(in.opcode(), type);
  if (!operation && type.bits >= 32) operation = word_operation(in, type);
  if (!operation || type.packed) return false;

  std::vector<Value> sources(operation->source_count);
  for (size_t i = 0; i < sources.size(); ++i) {
    const bool is_bit_count = type.is_wide() && (operation->wide_sources >> i & 1) == 0;
    sources[i] = in.read(i + 1, is_bit_count ? u32 : type);
  }
  // Only a right shift brings down the bits above a 16-bit value.
  if (in.opcode() == "shr") sources[0] = extend(in.builder(), sources[0], type);
  in.write(0, in.builder().apply(*operation, sources));
  return true;
}

}  // namespace graphc::emulator

#include "emulator/instructions/memory_handlers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "emulator/execute/address_spaces.h"
#include "emulator/instructions/lanewise.h"
#include "support/narrow_float.h"

namespace graphc::emulator {
namespace {

/// What a row holds for an element of that type in memory.
template <typename Element>
using InRow = std::conditional_t<sizeof(Element) == 8, uint64_t, uint32_t>;

template <typename Element>
Request request_for(const Step& step, const WarpState& warp, Access access, Element* data,
                    int count) {
  return {.access = access,
          .addresses = warp.row<uint64_t>(step.sources[0]),
          .lanes = warp.active,
          .bytes = static_cast<uint32_t>(count * sizeof(Element)),
          .data = reinterpret_cast<std::byte*>(data)};
}

/// Calls `pair(element in memory order, element in its row)` for all lanes and elements.
template <typename Element, int Count, typename Pair>
void pair_elements(Element* data, const Row* rows, const WarpState& warp, Pair pair) {
  [&]<size_t... I>(std::index_sequence<I...>) {
    InRow<Element>* const in_rows[] = {warp.row<InRow<Element>>(rows[I])...};
    each_lane_independently(
        [=](int lane) { (pair(data[lane * Count + int{I}], in_rows[I][lane]), ...); });
  }
  (std::make_index_sequence<Count>());
}

template <typename Element, int Count>
void load(const Step& step, WarpState& warp) {
  alignas(64) Element data[warp_size * Count];
  if (warp.active != all_lanes) std::fill_n(data, warp_size * Count, Element{});
  warp.memory->transfer(step.space, request_for(step, warp, Access::load, data, Count), warp);
  pair_elements<Element, Count>(data, step.results.data(), warp,
                                [](Element loaded, auto& in_row) { in_row = loaded; });
}

template <typename Element, int Count>
void store(const Step& step, WarpState& warp) {
  alignas(64) Element data[warp_size * Count];
  pair_elements<Element, Count>(data, &step.sources[1], warp, [](Element& stored, auto in_row) {
    stored = static_cast<Element>(in_row);
  });
  warp.memory->transfer(step.space, request_for(step, warp, Access::store, data, Count), warp);
}

template <typename Element, int Count>
Handler mover(Access access) {
  return access == Access::load ? vectorised<load<Element, Count>>()
                                : vectorised<store<Element, Count>>();
}

template <typename Element>
Handler mover(Access access, size_t count) {
  if (count == 1) return mover<Element, 1>(access);
  return count == 2 ? mover<Element, 2>(access) : mover<Element, 4>(access);
}

/// `update` gives the new value from the old one and the instruction's two operands.
template <typename T, typename Update>
void update_atomically(const Step& step, WarpState& warp) {
  std::array<T, warp_size> data{};
  std::array<InRow<T>, warp_size> old_values{};
  const auto operand = [&](int index, int lane) {
    const InRow<T> bits = warp.row<InRow<T>>(step.sources[index])[lane];
    if constexpr (std::is_floating_point_v<T>) return std::bit_cast<T>(bits);
    return static_cast<T>(bits);
  };
  Request request = request_for(step, warp, Access::atomic_load, data.data(), 1);
  warp.memory->count(step.space, request);
  for_each_lane(warp.active, [&](int lane) {
    request.lanes = LaneMask{1} << lane;
    request.access = Access::atomic_load;
    warp.memory->transfer_uncounted(step.space, request, warp);
    std::memcpy(&old_values[lane], &data[lane], sizeof(T));
    data[lane] = static_cast<T>(Update()(data[lane], operand(1, lane), operand(2, lane)));
    request.access = Access::atomic_store;
    warp.memory->transfer_uncounted(step.space, request, warp);
  });
  std::copy(old_values.begin(), old_values.end(), warp.row<InRow<T>>(step.results[0]));
}

template <typename T, typename Update>
Handler atomic(Update) {
  return update_atomically<T, Update>;
}

template <typename Update>
Handler bitwise_atomic(Type type, Update update) {
  return type.is_wide() ? atomic<uint64_t>(update) : atomic<uint32_t>(update);
}

template <typename Update>
Handler ordering_atomic(Type type, Update update) {
  if (!type.is_signed()) return bitwise_atomic(type, update);
  return type.is_wide() ? atomic<int64_t>(update) : atomic<int32_t>(update);
}

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }

Handler float_addition(Instruction& in, Type type, Space space) {
  const auto add = [](auto old, auto x, auto) { return old + x; };
  if (type == f64) return atomic<double>(add);
  if (type == f32) {
    if (space == Space::shared) return atomic<float>(add);
    return atomic<float>(
        [](float old, float x, float) { return flushed(flushed(old) + flushed(x)); });
  }
  in.take_required({"noftz"});
  if (type.kind == Type::bfloat) {
    return atomic<uint16_t>([](uint16_t old, uint16_t x, uint16_t) {
      return float_to_bfloat16(bfloat16_to_float(old) + bfloat16_to_float(x));
    });
  }
  return atomic<uint16_t>([](uint16_t old, uint16_t x, uint16_t) {
    return float_to_half(half_to_float(old) + half_to_float(x));
  });
}

}  // namespace

Handler load_or_store(Access access, Type type, size_t count) {
  switch (type.bits) {
    case 8: return mover<uint8_t>(access, count);
    case 16: return mover<uint16_t>(access, count);
    case 32: return mover<uint32_t>(access, count);
    default: return mover<uint64_t>(access, count);
  }
}

Handler take_atomic_update(Instruction& in, Type type, Space space) {
  if (type.is_float() && !type.packed && in.take("add")) return float_addition(in, type, space);
  if (type.is_float() || type.packed || type.bits < 32) in.refuse();
  const auto bitwise = [&](auto update) { return bitwise_atomic(type, update); };
  const auto ordering = [&](auto update) { return ordering_atomic(type, update); };
  if (in.take("add")) return bitwise([](auto old, auto x, auto) { return old + x; });
  if (in.take("and")) return bitwise([](auto old, auto x, auto) { return old & x; });
  if (in.take("or")) return bitwise([](auto old, auto x, auto) { return old | x; });
  if (in.take("xor")) return bitwise([](auto old, auto x, auto) { return old ^ x; });
  if (in.take("exch")) return bitwise([](auto, auto x, auto) { return x; });
  if (in.take("cas")) return bitwise([](auto old, auto x, auto y) { return old == x ? y : old; });
  if (in.take("inc")) return bitwise([](auto old, auto x, auto) { return old >= x ? 0 : old + 1; });
  if (in.take("min")) return ordering([](auto old, auto x, auto) { return std::min(old, x); });
  if (in.take("max")) return ordering([](auto old, auto x, auto) { return std::max(old, x); });
  in.take_required({"dec"});
  return bitwise([](auto old, auto x, auto) { return old == 0 || old > x ? x : old - 1; });
}

}  // namespace graphc::emulator

#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "emulator/decode/builder.h"
#include "emulator/execute/vectorised.h"
#include "emulator/execute/warp_state.h"
#include "emulator/ptx/type.h"

namespace graphc::emulator {

template <typename Function, typename... Sources>
struct LaneLoop {
  using Returned = std::invoke_result_t<Function, Sources...>;
  using Result = std::conditional_t<std::is_same_v<Returned, bool>, uint32_t, Returned>;
  static_assert(sizeof(Result) >= 4 && ((sizeof(Sources) >= 4) && ...));

  static void over_rows(Result* result, const Sources*... sources) {
    // The result may be one of the sources, but no lane depends on another.
    each_lane_independently([&](int lane) { result[lane] = Function()(sources[lane]...); });
  }

  template <size_t... I>
  static void execute(const Step& step, WarpState& warp) {
    over_rows(warp.row<Result>(step.results[0]), warp.row<Sources>(step.sources[I])...);
  }

  template <size_t... I>
  static Operation operation(std::index_sequence<I...>) {
    return {vectorised<execute<I...>>(), sizeof(Result) == 8, sizeof...(I),
            (((sizeof(Sources) / 8) << I) | ...)};
  }
};

/// The operation that calls a captureless `Function` in each lane. It runs in idle lanes too, so it
/// must be safe for any bits. A bool result makes a predicate.
template <typename... Sources, typename Function>
Operation lanewise(Function) {
  return LaneLoop<Function, Sources...>::operation(std::index_sequence_for<Sources...>());
}

/// lanewise() for `Count` sources of one type.
template <int Count, typename T, typename... Sources, typename Function>
Operation on_type(Function function) {
  if constexpr (sizeof...(Sources) == Count) {
    return lanewise<Sources...>(function);
  } else {
    return on_type<Count, T, T, Sources...>(function);
  }
}

template <int Count, typename Function>
Operation on_bits(bool wide, Function function) {
  return wide ? on_type<Count, uint64_t>(function) : on_type<Count, uint32_t>(function);
}

template <int Count, typename Function>
Operation on_integers(Type type, Function function) {
  if (!type.is_signed()) return on_bits<Count>(type.is_wide(), function);
  return type.is_wide() ? on_type<Count, int64_t>(function) : on_type<Count, int32_t>(function);
}

template <int Count, typename Function>
Operation on_floats(bool wide, Function function) {
  return wide ? on_type<Count, double>(function) : on_type<Count, float>(function);
}

/// Calls `choose` with a zero of the C++ type in which integers of `type` are computed.
template <typename Choose>
Operation for_integer_type(Type type, Choose choose) {
  if (type.is_signed()) return type.is_wide() ? choose(int64_t{}) : choose(int32_t{});
  return type.is_wide() ? choose(uint64_t{}) : choose(uint32_t{});
}

}  // namespace graphc::emulator

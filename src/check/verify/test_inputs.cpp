#include "check/verify/test_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/seeded.h"
#include "tensor/limits.h"

namespace graphc {
namespace {

using Reals = InputRange::Reals;

double draw_real(Reals reals, Random& random) {
  constexpr std::array<double, 4> ties = {-1, 0.5, 1, 2};
  constexpr std::array<double, 4> few_bits = {-2, -1, 1, 2};
  if (reals == Reals::between_0_and_1) return random.real(0.05, 0.95);
  if (reals == Reals::above_1) return random.real(1.1, 3);
  if (reals == Reals::zero_or_one) return static_cast<double>(random.integer(0, 1));
  if (reals == Reals::few_bits) return few_bits[random.bits() % few_bits.size()];
  if (reals == Reals::mostly_positive && !random.one_in(3)) return random.real(0.05, 0.95);
  const int64_t kind = random.integer(0, 15);
  if (kind < 2) return ties[random.bits() % ties.size()];
  return kind == 2 ? random.real(-7, 7) : random.real(-2, 2);
}

int64_t draw_integer(const InputRange& range, int64_t position, Random& random) {
  if (range.layers > 0) {
    const double share = (static_cast<double>(position % range.layers) + random.real(0.2, 1.2)) /
                         static_cast<double>(range.layers);
    return std::min<int64_t>(std::llround(share * static_cast<double>(range.items)), range.items);
  }
  if (range.index_limit > 0 && range.has_stray_indices && position % 2 == 0) {
    // An op may count a negative index from the end, so the first is outside in either reading.
    const int64_t limit = range.index_limit;
    return position == 0 ? limit : random.pick<int64_t>({limit, -1, -limit - 1, limit + 1000});
  }
  if (range.index_limit > 0) return random.integer(0, range.index_limit - 1);
  if (range.reals == Reals::zero_or_one) return random.integer(0, 1);
  return random.integer(range.reals < Reals::between_0_and_1 ? -4 : 1, 11);
}

}  // namespace

reference::Cell TestInput::at(int64_t position) const {
  Random random(Random(seed + static_cast<uint64_t>(position) * 0xd1342543de82ef95).bits());
  if (is_float(dtype)) {
    return reference::real_cell(round_to(dtype, range.scale * draw_real(range.reals, random)));
  }
  if (dtype == DType::boolean) return reference::integer_cell(random.integer(0, 1));
  return reference::integer_cell(wrap_to(dtype, draw_integer(range, position, random)));
}

void TestInput::fill(Tensor& part, int64_t first) const {
  for (int64_t i = 0, count = part.element_count(); i < count; ++i) {
    if (is_float(dtype)) {
      part.set_real(i, at(first + i).real);
    } else {
      part.set_integer(i, at(first + i).integer);
    }
  }
}

Tensor draw_test_input(const InputRange& range, DType dtype, std::vector<int64_t> dims,
                       uint64_t seed) {
  check_shape_limits(dims);
  Tensor tensor = Tensor::zeros(dtype, std::move(dims));
  TestInput{range, dtype, seed}.fill(tensor, 0);
  return tensor;
}

}  // namespace graphc

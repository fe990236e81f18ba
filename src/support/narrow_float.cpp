#include "support/narrow_float.h"

#include <Eigen/Core>

namespace graphc {

using Eigen::numext::bit_cast;

float half_to_float(uint16_t bits) { return static_cast<float>(bit_cast<Eigen::half>(bits)); }

uint16_t float_to_half(float value) { return bit_cast<uint16_t>(Eigen::half(value)); }

float bfloat16_to_float(uint16_t bits) {
  return static_cast<float>(bit_cast<Eigen::bfloat16>(bits));
}

uint16_t float_to_bfloat16(float value) { return bit_cast<uint16_t>(Eigen::bfloat16(value)); }

}  // namespace graphc

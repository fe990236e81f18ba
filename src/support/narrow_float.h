#pragma once

#include <cstdint>

namespace graphc {

// Conversions between float and the bits of the 16-bit formats. Narrowing rounds to nearest even.
float half_to_float(uint16_t bits);
uint16_t float_to_half(float value);
float bfloat16_to_float(uint16_t bits);
uint16_t float_to_bfloat16(float value);

}  // namespace graphc

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace graphc {

/// Element types. `opaque` stands for all that graphc cannot compute with (complex, float8,
/// strings, tensor arrays): an op that touches one is left out.
enum class DType : uint8_t { boolean, i8, u8, i16, i32, i64, f16, bf16, f32, f64, opaque };

/// Paddle's spelling: "bool", "int8", "float32", ...
std::string_view dtype_name(DType dtype);
std::optional<DType> dtype_from_name(std::string_view name);

/// Bytes per element; 0 for `opaque`.
int dtype_size(DType dtype);

constexpr bool is_float(DType dtype) { return dtype >= DType::f16 && dtype <= DType::f64; }
constexpr bool is_narrow_float(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }
constexpr bool is_integer(DType dtype) { return dtype >= DType::i8 && dtype <= DType::i64; }

/// The value nearest to `value` that a floating-point `dtype` holds.
double round_to(DType dtype, double value);
/// `value` wrapped into the range of an integer `dtype`; for `boolean`, whether it is non-zero.
int64_t wrap_to(DType dtype, int64_t value);
/// A float cast to an integer `dtype` as a GPU does it: towards zero, NaN to 0, saturating at 32
/// bits (64 for int64), and then wrapped. For `boolean`, whether it is non-zero.
int64_t truncate_to(DType dtype, double value);

}  // namespace graphc

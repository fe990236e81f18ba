#pragma once

#include <optional>
#include <vector>

#include "runtime/model.h"

// From a step and a run's sizes to what the device is given. These throw InputError.
namespace graphc {

inline uint64_t bytes_of(const Buffer& buffer, const Sizes& sizes) {
  return static_cast<uint64_t>(sizes.element_count(buffer.shape)) * dtype_size(buffer.dtype);
}

/// Checks that a view has as many elements as its buffer.
void check_view(const Plan& plan, const View& view, const Sizes& sizes);
void check_input_views(const Plan& plan, const Step& step, const Sizes& sizes);

/// Gives `key_sizes` the values of the symbols of a kernel step's key.
void bind_key_sizes(const Plan& plan, const Step& step, const Sizes& sizes, Sizes& key_sizes);
bool suits(const Variant& variant, Sizes& key_sizes);
const Variant& choose_variant(const std::vector<Variant>& variants, Sizes& key_sizes);

/// Fills in all but the pointers. Returns false if the grid is empty.
bool fill_kernel_command(const Model& model, const Step& step, const Variant& variant,
                         const Sizes& key_sizes, Command& command);

/// None if there is nothing to multiply, so that the result is empty or zero.
std::optional<GemmArguments> gemm_arguments(const Model& model, const Step& step,
                                            const Sizes& sizes);

}  // namespace graphc

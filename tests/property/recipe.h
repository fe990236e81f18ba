#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "codegen/generate.h"
#include "fusion/fusion_options.h"

namespace graphc::property {

/// A random program as plain data. Every recipe gives a valid program, so any part of one can be
/// simplified without regard to the rest.
struct Recipe {
  struct Extent {
    int64_t value = 1;
    bool is_symbolic = false;
  };

  struct Instruction {
    enum class Mode : uint8_t {
      compute,
      bypass,    ///< Gives its first operand.
      as_input,  ///< Gives a new input of the type that it would compute.
    };

    uint64_t seed = 0;  ///< Decides the op and its attributes.
    /// Earlier values: 0 is the first input, and i + 1 is the result of instruction i.
    std::array<size_t, 2> operands = {};
    Mode mode = Mode::compute;
    bool is_denied = false;
  };

  uint64_t seed = 0;
  DType dtype = DType::f32;
  std::vector<Extent> shape;    ///< Of the first input.
  bool has_symbols = false;     ///< Whether any input may have symbolic dims.
  bool has_extremes = false;    ///< Whether inputs hold NaN, infinities and huge integers.
  bool has_parameters = false;  ///< Whether some inputs are constant parameters instead.
  bool is_tuned = false;  ///< Whether each kernel takes any of its candidates, as with --tuning.
  std::vector<Instruction> instructions;
  std::vector<size_t> outputs;
  FusionOptions fusion;
  CodegenOptions codegen;
};

Recipe draw_recipe(uint64_t seed);

/// With the config that the recipe chooses for this key.
CodegenOptions codegen_options(const Recipe& recipe, const Key& key);

/// Each differs from `recipe` by one simplification. The boldest come first.
std::vector<Recipe> simpler_recipes(const Recipe& recipe);

/// The options that differ from their defaults.
std::string describe_options(const Recipe& recipe);

}  // namespace graphc::property

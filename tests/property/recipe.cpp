#include "recipe.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "runtime/seeded.h"

namespace graphc::property {
namespace {

using Mode = Recipe::Instruction::Mode;

constexpr std::array<std::pair<const char*, bool FusionOptions::*>, 10> switches = {
    {{"producers", &FusionOptions::producers},
     {"reductions", &FusionOptions::reductions},
     {"recompute", &FusionOptions::recompute},
     {"siblings", &FusionOptions::siblings},
     {"side_by_side", &FusionOptions::side_by_side},
     {"matmul_layouts", &FusionOptions::matmul_layouts},
     {"split_reductions", &FusionOptions::split_reductions},
     {"attention", &FusionOptions::attention},
     {"setup_steps", &FusionOptions::setup_steps},
     {"channels_last", &FusionOptions::channels_last}}};

constexpr std::array precision_names = {"declared", "tf32", "float16", "bfloat16"};

/// One axis, usually the last, is around a vector, a warp, a block or the limit of a schedule.
std::vector<Recipe::Extent> draw_shape(Random& random, bool has_symbols) {
  const std::vector<int64_t> long_extents = {
      8,   12,  16,  24,   31,   32,   33,   48,   64,   65,   96,    100,   127,   128,  200,
      256, 257, 384, 511,  768,  1000, 1023, 1024, 1025, 2048, 2049,  4096,  5003,  8200, 16384,
      36,  40,  72,  1536, 3000, 49,   196,  130,  520,  17,   16388, 33000, 40001, 70000};
  const std::vector<int64_t> short_extents = {1, 1, 2, 2, 3, 3,  4,  4,  5,
                                              6, 7, 8, 8, 9, 16, 33, 64, 70};

  std::vector<Recipe::Extent> shape(
      random.pick<size_t>({0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5}));
  if (shape.empty()) return shape;
  const size_t long_axis = random.one_in(3) ? random.bits() % shape.size() : shape.size() - 1;
  int64_t elements = 1;
  if (!random.one_in(5)) elements = shape[long_axis].value = random.pick(long_extents);
  const int64_t most = std::max<int64_t>(3 * elements, 20'000);
  for (Recipe::Extent& extent : shape) {
    const int64_t drawn = random.pick(short_extents);
    if (extent.value == 1 && elements * drawn <= most) elements *= extent.value = drawn;
    extent.is_symbolic = has_symbols && !random.one_in(3);
  }
  if (random.one_in(25)) shape[random.bits() % shape.size()].value = 0;
  return shape;
}

/// Mostly the latest values, which makes chains with some forks and joins.
size_t draw_operand(Random& random, size_t values) {
  return random.one_in(3) ? random.bits() % values : values - 1;
}

void draw_precision(Random& random, Recipe& recipe) {
  recipe.fusion.precision = recipe.codegen.arch == "sm_75"
                                ? Precision::float16
                                : random.pick<Precision>({Precision::tf32, Precision::float16,
                                                          Precision::float16, Precision::bfloat16});
  recipe.codegen.dynamic_shared = true;
  if (!random.one_in(4)) return;
  for (size_t op = 0; op < recipe.instructions.size(); ++op) {
    recipe.fusion.keeps_float32.push_back(random.one_in(4));
  }
}

template <typename Change>
void add_changed(std::vector<Recipe>& recipes, Recipe recipe, const Change& change) {
  change(recipe);
  recipes.push_back(std::move(recipe));
}

void add_fewer_ops(std::vector<Recipe>& recipes, const Recipe& recipe) {
  const size_t count = recipe.instructions.size();
  for (size_t kept = 1; kept < count; ++kept) {
    add_changed(recipes, recipe, [&](Recipe& changed) {
      changed.instructions.resize(kept);
      std::erase_if(changed.outputs, [&](size_t output) { return output >= kept; });
      changed.outputs.push_back(kept);
    });
  }
  for (size_t i = 0; i < recipe.outputs.size() && recipe.outputs.size() > 1; ++i) {
    add_changed(recipes, recipe, [&](Recipe& changed) {
      changed.outputs.erase(changed.outputs.begin() + static_cast<ptrdiff_t>(i));
    });
  }
  for (const Mode mode : {Mode::as_input, Mode::bypass}) {
    for (size_t i = count; i-- > 0;) {
      if (recipe.instructions[i].mode != Mode::compute) continue;
      add_changed(recipes, recipe, [&](Recipe& changed) { changed.instructions[i].mode = mode; });
    }
  }
}

void add_plainer_options(std::vector<Recipe>& recipes, const Recipe& recipe) {
  for (size_t i = 0; i < recipe.instructions.size(); ++i) {
    if (!recipe.instructions[i].is_denied) continue;
    add_changed(recipes, recipe,
                [&](Recipe& changed) { changed.instructions[i].is_denied = false; });
  }
  if (!describe_options(recipe).empty()) {
    add_changed(recipes, recipe, [](Recipe& changed) {
      changed.fusion = {};
      changed.codegen = {};
      changed.is_tuned = false;
    });
  }
  if (recipe.has_parameters) {
    add_changed(recipes, recipe, [](Recipe& changed) { changed.has_parameters = false; });
  }
  if (recipe.has_symbols) {
    add_changed(recipes, recipe, [](Recipe& changed) { changed.has_symbols = false; });
  }
  if (recipe.has_extremes) {
    add_changed(recipes, recipe, [](Recipe& changed) { changed.has_extremes = false; });
  }
  if (recipe.dtype != DType::f32) {
    add_changed(recipes, recipe, [](Recipe& changed) { changed.dtype = DType::f32; });
  }
}

void add_smaller_shapes(std::vector<Recipe>& recipes, const Recipe& recipe) {
  for (size_t axis = 0; axis < recipe.shape.size(); ++axis) {
    const Recipe::Extent extent = recipe.shape[axis];
    if (recipe.has_symbols && extent.is_symbolic) {
      add_changed(recipes, recipe,
                  [&](Recipe& changed) { changed.shape[axis].is_symbolic = false; });
    }
    for (const int64_t smaller : {int64_t{2}, extent.value / 8, extent.value / 2}) {
      if (smaller < 1 || smaller >= extent.value) continue;
      add_changed(recipes, recipe, [&](Recipe& changed) { changed.shape[axis].value = smaller; });
    }
  }
}

}  // namespace

Recipe draw_recipe(uint64_t seed) {
  Random random(random_stream(seed, 0));
  Recipe recipe{seed};
  recipe.dtype = random.one_in(2) ? DType::f32 : static_cast<DType>(random.integer(0, 9));
  recipe.has_symbols = random.integer(0, 4) < 2;
  recipe.shape = draw_shape(random, recipe.has_symbols);

  const bool has_filter = random.one_in(6);
  for (size_t values = 1, count = random.integer(1, 10); values <= count; ++values) {
    recipe.instructions.push_back({random.bits(),
                                   {draw_operand(random, values), random.bits() % values},
                                   Mode::compute,
                                   has_filter && random.one_in(4)});
  }
  const size_t last = recipe.instructions.size();
  for (size_t value = 0; value <= last; ++value) {
    const bool is_used = std::any_of(
        recipe.instructions.begin(), recipe.instructions.end(),
        [&](const Recipe::Instruction& instruction) { return instruction.operands[0] == value; });
    if (!is_used || random.one_in(8)) recipe.outputs.push_back(value);
  }

  if (random.one_in(4)) {
    for (const auto& each : switches) recipe.fusion.*each.second = !random.one_in(3);
  }
  if (random.one_in(4)) recipe.codegen.block_size = random.pick<int>({64, 128, 512});
  if (random.one_in(3)) {
    recipe.codegen.arch = random.pick<std::string>({"sm_75", "sm_75", "sm_80", "sm_80", "sm_120"});
  }
  if (random.one_in(10)) recipe.fusion.products = Products::library;
  recipe.codegen.fast_math = random.one_in(12);
  recipe.has_extremes = !recipe.codegen.fast_math && random.one_in(3);
  recipe.has_parameters = random.one_in(3);
  recipe.is_tuned = random.one_in(4);
  if (random.one_in(3)) draw_precision(random, recipe);
  return recipe;
}

CodegenOptions codegen_options(const Recipe& recipe, const Key& key) {
  CodegenOptions options = recipe.codegen;
  if (recipe.is_tuned)
    options.config = Random(recipe.seed + key.digest.low).pick(candidates(key, options));
  return options;
}

std::vector<Recipe> simpler_recipes(const Recipe& recipe) {
  std::vector<Recipe> recipes;
  add_fewer_ops(recipes, recipe);
  add_plainer_options(recipes, recipe);
  add_smaller_shapes(recipes, recipe);
  return recipes;
}

std::string describe_options(const Recipe& recipe) {
  std::string text;
  for (const auto& [name, member] : switches) {
    if (!(recipe.fusion.*member)) text += fmt::format(" {}=off", name);
  }
  if (recipe.fusion.products == Products::library) text += " products=library";
  if (recipe.fusion.precision != Precision::declared) {
    text +=
        fmt::format(" precision={}", precision_names[static_cast<size_t>(recipe.fusion.precision)]);
  }
  for (size_t op = 0; op < recipe.fusion.keeps_float32.size(); ++op) {
    if (recipe.fusion.keeps_float32[op]) text += fmt::format(" keep_float32=#{}", op);
  }
  if (recipe.is_tuned) text += " tuned";
  const CodegenOptions usual;
  const CodegenOptions& codegen = recipe.codegen;
  if (codegen.arch != usual.arch) text += " arch=" + codegen.arch;
  if (codegen.block_size != usual.block_size)
    text += fmt::format(" block_size={}", codegen.block_size);
  return codegen.fast_math ? text + " fast_math" : text;
}

}  // namespace graphc::property

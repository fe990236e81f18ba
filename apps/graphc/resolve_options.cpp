#include <algorithm>
#include <set>

#include "common_flags.h"
#include "driver/precision.h"
#include "support/environment.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

Strategy resolve_strategy(const Arguments& arguments, BuildLog& log) {
  Strategy strategy;
  strategy.filter.allowed = parse_op_list(environment("FLAGS_allow_cinn_ops"));
  strategy.filter.denied = parse_op_list(environment("FLAGS_deny_cinn_ops"));
  if (arguments.has("--strategy")) log.warn(read_strategy(arguments.text("--strategy"), strategy));

  if (arguments.has("--allow-ops")) {
    strategy.filter.allowed = parse_op_list(join(arguments.all("--allow-ops"), ";"));
  }
  if (arguments.has("--deny-ops")) {
    strategy.filter.denied = parse_op_list(join(arguments.all("--deny-ops"), ";"));
  }
  if (arguments.has("--eligible")) {
    strategy.filter.cinn_deny_list = arguments.text("--eligible") == "cinn";
  }
  if (arguments.has("--products")) {
    strategy.fusion.products =
        arguments.text("--products") == "library" ? Products::library : Products::generated;
  }
  if (arguments.has("--precision")) {
    strategy.fusion.precision = parse_precision(arguments.text("--precision"));
  }
  if (arguments.has("--keep-float32")) {
    strategy.keep_float32 = parse_op_list(join(arguments.all("--keep-float32"), ";"));
  }
  if (arguments.has("--fast-math")) strategy.fast_math = true;
  return strategy;
}

std::vector<std::string> parse_architectures(const std::vector<std::string>& given) {
  std::vector<std::string> names = split(join(given, ","), ",; ");
  if (names.empty()) throw InputError("--arch needs an architecture, such as sm_90");
  // By length first, so that sm_100 follows sm_90.
  std::sort(names.begin(), names.end(), [](const std::string& a, const std::string& b) {
    return std::pair(a.size(), a) < std::pair(b.size(), b);
  });
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

ShapeOverride parse_shape(const std::string& text) {
  const size_t equals = text.rfind('=');
  const std::string dims = equals == std::string::npos ? "" : text.substr(equals + 1);
  const bool has_gap = dims.starts_with(',') || dims.find(",,") != std::string::npos;
  if (equals == std::string::npos || equals == 0 || has_gap) {
    throw InputError("--shape takes NAME=DIMS, such as x=1,3,224,224 or x=N,3,H,W, not '{}'",
                     printable(text));
  }
  return {text.substr(0, equals), split(dims, ", []()")};
}

/// In name order: the order of the flags means nothing.
std::vector<ShapeOverride> parse_shapes(const std::vector<std::string>& given) {
  std::map<std::string, ShapeOverride> by_input;
  for (const std::string& text : given) {
    const ShapeOverride shape = parse_shape(text);
    if (by_input.try_emplace(shape.input, shape).first->second.dims != shape.dims) {
      throw InputError("--shape gives '{}' two different shapes", printable(shape.input));
    }
  }
  std::vector<ShapeOverride> shapes;
  for (const auto& [input, shape] : by_input) shapes.push_back(shape);
  return shapes;
}

CacheOptions resolve_cache(const Arguments& arguments) {
  CacheOptions cache = cache_options_from_environment();
  cache.enabled =
      !arguments.has("--no-cache") && environment_switch("FLAGS_enable_cinn_compile_cache", true);
  cache.directory = expand_home(arguments.text("--cache-dir", cache.directory));
  if (arguments.has("--cache-max-size")) {
    cache.max_bytes = parse_size(arguments.text("--cache-max-size"), "--cache-max-size");
  }
  if (arguments.has("--cache-read-only")) cache.read_only = true;
  cache.remote.url = arguments.text("--remote-cache", cache.remote.url);
  cache.require_cached = arguments.has("--require-cached");
  if (cache.require_cached && !cache.enabled) {
    throw InputError(
        "--require-cached needs the cache, which {} turns off",
        arguments.has("--no-cache") ? "--no-cache" : "FLAGS_enable_cinn_compile_cache");
  }
  return cache;
}

RunOptions resolve_run(const Arguments& arguments) {
  RunOptions run;
  std::set<std::string> names;
  for (const std::string& text : arguments.all("--input")) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) {
      throw InputError("--input takes NAME=FILE.npy, not '{}'", printable(text));
    }
    const std::string name = text.substr(0, equals);
    if (!names.insert(name).second) throw InputError("--input gives '{}' twice", printable(name));
    run.inputs.emplace_back(name, text.substr(equals + 1));
  }
  run.random_inputs = arguments.has("--random-inputs");
  run.seed = static_cast<uint64_t>(arguments.integer("--seed", 0));
  run.params = arguments.text("--params");
  run.save_params = arguments.text("--save-params");
  run.device = arguments.text("--device");
  if (arguments.has("--steps")) run.steps = arguments.integer("--steps", 1, 1);
  return run;
}

}  // namespace

Options resolve_options(const Arguments& arguments, BuildLog& log) {
  constexpr int most_jobs = 4096;
  Options options;
  options.architectures_given = arguments.has("--arch");
  if (options.architectures_given) {
    options.architectures = parse_architectures(arguments.all("--arch"));
  }
  options.shapes = parse_shapes(arguments.all("--shape"));
  options.strategy = resolve_strategy(arguments, log);
  if (arguments.has("--tuning")) options.tuning = read_tuning(arguments.text("--tuning"));
  options.jobs = static_cast<int>(arguments.integer("--jobs", 0, 1, most_jobs));
  options.cache = resolve_cache(arguments);
  options.run = resolve_run(arguments);
  return options;
}

}  // namespace graphc::cli

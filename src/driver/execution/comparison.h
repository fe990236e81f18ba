#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/execution/target.h"
#include "support/json_writer.h"

namespace graphc {

/// What `run --compare` found.
struct Comparison {
  /// A later one is worse.
  enum class Verdict : uint8_t { agrees, strays, overflows };

  struct Output {
    std::string name;
    /// For floats, the largest difference over the largest reference value. For others, the share
    /// of elements that differ. 1 if the shapes differ.
    double error = 0;
    double tolerance = 0;
    double cosine = 1;
    int64_t overflows = 0;  ///< Infinities and NaNs where the reference has numbers.

    Verdict verdict() const;
  };

  /// An op whose rounding spoils the outputs.
  struct Culprit {
    size_t number = 0;
    std::string op;
    std::string layer;
    std::string selector;  ///< What names it for --keep-float32.
    Verdict verdict = Verdict::strays;
  };

  std::vector<Output> outputs;
  /// In the program's order. Each was found with those before it kept in float32.
  std::vector<Culprit> culprits;
  bool is_cured = false;  ///< The outputs agree once all the culprits are kept in float32.
  bool blames_precision = false;

  Verdict verdict() const;
};

/// With the tolerance that suits the precision and the dtype.
Comparison::Output compare_output(const Tensor& actual, const Tensor& expected,
                                  Precision precision);

/// Runs a plan as the user's run was: with the same inputs, weights and seed.
using Rerun = std::function<std::vector<Tensor>(Plan plan, Device* device)>;

/// Compares a run's `outputs` with those of the unfused program at its declared precision. If they
/// disagree, it looks for the first op that must stay in float32, by rounding fewer and fewer.
Comparison compare_with_reference(const std::string& model, const Target& target, Options options,
                                  const std::vector<Tensor>& outputs, const Rerun& rerun);

std::string to_text(const Comparison& comparison);
void write_fields(JsonWriter& json, const Comparison& comparison);

}  // namespace graphc

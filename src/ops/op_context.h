#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "graph/values.h"
#include "ops/op_table.h"
#include "program/program.h"

namespace graphc {

/// Thrown for a form of an op that graphc does not handle. The op is then left out, with this
/// text as the reason. An op that cannot be right is an InputError instead.
class Unsupported : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void unsupported(const std::string& why) { throw Unsupported(why); }

/// What a value of the program is lowered to: one tensor, those of a tuple, or none if absent.
using Tensors = std::vector<Value>;

/// What the pass over the whole program does for one op, and knows about it.
struct OpSetting {
  std::function<Value()> random_stream;
  std::function<bool(const Dim&, const Dim&, bool, std::string_view)> guess_at_least;
  /// For each operand whose dtype the file declares wrongly, the declared dtype and the real one.
  std::map<DType, DType> misdeclared_dtypes;
  bool only_feeds_outputs = false;
};

/// What a lowering sees of its op. Operands and results are numbered as in PIR.
///
/// Arithmetic on float16 and bfloat16 happens in float32, and `set` rounds each result once, to
/// its declared dtype. So fusion never moves a rounding.
class OpContext {
public:
  OpContext(Builder& builder, const Program& program, const Op& op, const OpRow& row,
            std::vector<Tensors> operands, std::vector<bool> used_results, OpSetting setting);

  Builder& builder() const { return builder_; }
  /// The row's name, so `add` for `add_` too.
  const std::string& name() const { return row_.name; }
  const Attributes& attributes() const { return op_.attributes; }
  /// For the few ops whose meaning has changed. docs/releases.md lists them.
  bool saved_before(Release release) const { return program_.release < release; }
  /// Whether it stands where Paddle's exporter puts a `scale` by 1: last before an output.
  bool may_be_exporters_copy() const;

  /// Whether a filter leaves it out.
  bool is_filtered_out() const { return builder_.graph().ops[op_.source].is_filtered_out; }

  // Operands.

  size_t operand_count() const { return operands_.size(); }
  bool has(size_t operand) const;
  /// Throws InputError if it is absent.
  Value tensor(size_t operand) const;
  /// An empty Value if it is absent.
  Value optional_tensor(size_t operand) const;
  /// The tensors of a tuple; a list of one for a tensor; none if it is absent.
  Tensors tensors(size_t operand) const;

  // Operands that serve as attributes: a tensor or a tuple of scalars or, where the operand is
  // absent, the attribute of the given name.

  /// What is not known from constants and shapes is read at run time. Empty if both are absent.
  std::vector<Dim> dims(size_t operand, std::string_view attribute) const;
  /// The op is unsupported unless these are constants. Empty if both are absent.
  std::vector<int64_t> integers(size_t operand, std::string_view attribute) const;
  int64_t integer(size_t operand, std::string_view attribute,
                  std::optional<int64_t> fallback = {}) const;
  double real(size_t operand, std::string_view attribute,
              std::optional<double> fallback = {}) const;
  /// A rank-0 tensor of `dtype`, which need not be a constant.
  Value scalar(size_t operand, std::string_view attribute, DType dtype,
               std::optional<double> fallback = {}) const;

  /// The dtype that an attribute names, or `fallback` if it is absent or undefined.
  DType dtype_attribute(std::string_view attribute, DType fallback) const;

  /// An int64 scalar that differs for each op, seed, step and iteration of a loop.
  Value random_stream() const { return setting_.random_stream(); }

  /// Whether `a >= b`, for a choice that no arithmetic on dims can spell. If that is not known yet,
  /// the answer is `likely` and the plan checks it (shape/guess.h). `subject` goes into the
  /// message: "whether axis 0 is 1".
  bool guess_at_least(const Dim& a, const Dim& b, bool likely, std::string_view subject) const {
    return setting_.guess_at_least(a, b, likely, subject);
  }
  bool guess_equal(const Dim& a, const Dim& b, bool likely, std::string_view subject) const {
    return guess_at_least(0, max(a - b, b - a), likely, subject);
  }

  // Results. One that is left unset must be unused.

  size_t result_count() const { return results_.size(); }
  /// Whether the op has this result at all. Unwanted gradients, for one, are absent.
  bool has_result(size_t result) const;
  /// Whether anything reads it, or it overwrites an operand.
  bool is_used(size_t result) const;
  /// Throws InputError if the result is absent.
  const ValueType& declared(size_t result) const;
  DType result_dtype(size_t result = 0) const { return declared(result).dtype; }

  /// Casts to the declared dtype. Does nothing if the result is absent.
  void set(size_t result, Value value);
  void set(size_t result, const Tensors& tuple);
  void set(Value value) { set(0, value); }
  /// For the few results that Paddle declares with one dtype and computes in another.
  void set_despite_declaration(size_t result, Value value);

  /// For an op whose kernel in Paddle may give another shape than Paddle's shape rule declares.
  void doubt_declared_shapes() { doubts_declared_shapes_ = true; }
  bool doubts_declared_shapes() const { return doubts_declared_shapes_; }

  /// Adds a `call` that the runtime finds by `name`, with the row's class as its reason, and
  /// returns its results for `set`.
  Tensors step(std::string name, Attributes attributes, const Tensors& operands,
               const std::vector<ResultType>& results) const;

  const std::vector<Tensors>& results() const { return results_; }

private:
  Value as_declared(Value x, const ValueType& type) const;

  Builder& builder_;
  const Program& program_;
  const Op& op_;
  const OpRow& row_;
  std::vector<Tensors> operands_;
  std::vector<bool> used_results_;
  OpSetting setting_;
  std::vector<Tensors> results_;
  bool doubts_declared_shapes_ = false;
};

}  // namespace graphc

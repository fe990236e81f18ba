#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tensor/attributes.h"

namespace graphc::testing {

/// Writes a small program as `paddle.jit.save` would.
///
///     PirWriter pir;
///     pir.output(pir.op("relu", {pir.input("x", {-1, 64})}));
///     pir.save(folder / "model.json");
class PirWriter {
public:
  struct Type {
    std::vector<int64_t> dims;
    std::string dtype = "float32";
  };
  struct Value {
    int id = 0;
    Type type;
  };
  using NamedAttributes = std::vector<Attributes::Entry>;

  /// Values are numbered from `first_id`.
  explicit PirWriter(int first_id = 1) : next_id_(first_id) {}

  Value input(const std::string& name, std::vector<int64_t> dims, std::string dtype = "float32");
  void output(const Value& value);

  /// An op whose result has the type of its first operand.
  Value op(const std::string& name, const std::vector<Value>& operands,
           const NamedAttributes& attributes = {});
  Value op(const std::string& name, const std::vector<Value>& operands,
           const NamedAttributes& attributes, const Type& result);

  Value full(double value, std::vector<int64_t> dims = {1}, const std::string& dtype = "float32");
  /// A `full_int_array`, as PIR passes axes and shapes.
  Value integers(const std::vector<int64_t>& values);
  /// `x * factor`, with the factor from a `full`.
  Value scale(const Value& x, double factor);
  /// An `if`. Each arm adds its ops to this writer and returns what it yields.
  Value branch(const Value& condition, const std::function<Value()>& if_true,
               const std::function<Value()>& if_false);

  std::string text() const;
  /// Returns `path`.
  std::string save(const std::string& path) const;

private:
  std::string region(const std::function<Value()>& body);
  Value append(const std::string& name, const std::vector<Value>& operands,
               const NamedAttributes& attributes, const Type& result, const std::string& regions);

  std::vector<std::string> ops_;
  int next_id_;
  int64_t output_count_ = 0;
};

}  // namespace graphc::testing

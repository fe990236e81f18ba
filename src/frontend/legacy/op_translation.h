#pragma once

#include <string_view>
#include <vector>

#include "frontend/legacy/op_writer.h"
#include "frontend/legacy/program_desc.h"

namespace graphc::legacy {

/// An op's input slot with the values that its variables hold; `no_value` where one holds none.
struct BoundInput {
  std::string_view slot;
  std::vector<ValueId> values;
  bool taken = false;
};

/// An op's output slot with its variables' declared types, and the values to store in them.
struct BoundOutput {
  std::string_view slot;
  std::vector<ValueType> types;
  /// Empty until the translation gives them. `no_value` leaves a variable as it is.
  std::vector<ValueId> values;
  bool is_weight = false;
};

/// One legacy op on its way to PIR ops. It notes each input, attribute and output that the
/// translation looks at, so that `check_nothing_ignored` can refuse the op for any other.
/// A refusal is an InputError, whose message becomes the reason for leaving the op out.
class OpTranslation : public OpWriter {
public:
  OpTranslation(const OpWriter& writer, const Attributes& attributes,
                std::vector<BoundInput> inputs, std::vector<BoundOutput> outputs)
      : OpWriter(writer),
        attributes_(attributes),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)) {}

  bool has_input(std::string_view slot) const;
  ValueId input(std::string_view slot);
  std::vector<ValueId> inputs(std::string_view slot);
  /// Makes later reads of the slot see `value`.
  void replace_input(std::string_view slot, ValueId value);
  void skip_input(std::string_view slot);

  bool has_attribute(std::string_view name) const { return attributes_.has(name); }
  /// All attributes, with `name` noted as handled.
  const Attributes& take(std::string_view name);
  bool flag(std::string_view name, bool fallback = false) {
    return take(name).flag(name, fallback);
  }
  int64_t integer(std::string_view name, int64_t fallback) {
    return take(name).integer(name, fallback);
  }
  double real(std::string_view name, double fallback) { return take(name).real(name, fallback); }
  std::string text(std::string_view name, std::string_view fallback = "") {
    return take(name).text(name, fallback);
  }
  Ints integers(std::string_view name) { return take(name).integers(name); }
  /// The dtype that an attribute gives by number, or `fallback` if it is missing or negative.
  DType dtype_attribute(std::string_view name, DType fallback);
  /// Makes later reads of the attribute see `value`.
  void replace_attribute(std::string_view name, Attribute value);

  /// Null if the op has no such slot.
  BoundOutput* find_output(std::string_view slot);
  ValueType declared_type(std::string_view slot);
  /// Does nothing if the op has no such slot.
  void set_output(std::string_view slot, ValueId value);
  /// What the slot was last set to; `no_value` if the op does not have it.
  ValueId output(std::string_view slot);
  const std::vector<BoundOutput>& outputs() const { return outputs_; }

  void expect_no_outputs() { needs_outputs_ = false; }
  void check_nothing_ignored() const;

private:
  BoundInput* find_input(std::string_view slot);

  Attributes attributes_;
  std::vector<std::string> taken_attributes_;
  std::vector<BoundInput> inputs_;
  std::vector<BoundOutput> outputs_;
  bool needs_outputs_ = true;
};

}  // namespace graphc::legacy

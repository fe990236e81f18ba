#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ops/lower_program.h"

namespace graphc::testing {

/// Builds a Program op by op. Results are float32 unless a type says otherwise.
class ProgramMaker {
public:
  using Values = std::vector<ValueId>;
  using NamedAttributes = std::vector<Attributes::Entry>;

  static ValueType type(std::vector<int64_t> dims, DType dtype = DType::f32) {
    return {ValueType::Kind::tensor, dtype, std::move(dims)};
  }

  ValueId input(const std::string& name, const ValueType& type) {
    return program.inputs.emplace_back(NamedValue{name, new_value(type)}).value;
  }
  ValueId parameter(const std::string& name, const ValueType& type) {
    return program.parameters.emplace_back(NamedValue{name, new_value(type)}).value;
  }
  void output(ValueId value) { program.outputs.push_back({"output", value}); }

  Values ops(const std::string& name, const Values& operands, const std::vector<ValueType>& results,
             const NamedAttributes& attributes = {}, std::vector<OpBlock> blocks = {}) {
    Op op{name, operands,          {},
          {},   std::move(blocks), static_cast<int32_t>(program.source_ops.size())};
    program.source_ops.push_back({name, name, "/Net/"});
    for (const ValueType& result : results) op.results.push_back(new_value(result));
    for (const auto& [key, value] : attributes) op.attributes.set(key, value);
    return current_->ops.emplace_back(std::move(op)).results;
  }
  ValueId op(const std::string& name, const Values& operands, const ValueType& result,
             const NamedAttributes& attributes = {}) {
    return ops(name, operands, {result}, attributes)[0];
  }
  /// The result is declared like the first operand.
  ValueId op(const std::string& name, const Values& operands) {
    return op(name, operands, ValueType(program.types[operands[0]]));
  }
  ValueId full(double value, const ValueType& result) {
    return op("full", {}, result, {{"shape", result.dims}, {"value", value}});
  }

  /// `body` takes the block's arguments, adds its ops, and returns its yields.
  OpBlock block(const std::vector<ValueType>& arguments,
                const std::function<Values(const Values&)>& body) {
    OpBlock block;
    for (const ValueType& argument : arguments) block.arguments.push_back(new_value(argument));
    OpBlock* const outer = std::exchange(current_, &block);
    block.yields = body(block.arguments);
    current_ = outer;
    return block;
  }

  LoweredProgram lower(const LoweringOptions& options = {}) const {
    return lower_program(program, options);
  }
  /// Lowers with the ops of these names denied.
  Graph lower_without(const std::vector<std::string>& names) const {
    LoweringOptions options;
    for (const SourceOp& op : program.source_ops) {
      const bool is_denied = std::find(names.begin(), names.end(), op.name) != names.end();
      options.exclusions.emplace_back(is_denied ? "denied" : "");
    }
    return lower(options).graph;
  }

  Program program;

private:
  ValueId new_value(const ValueType& type) {
    program.types.push_back(type);
    return static_cast<ValueId>(program.types.size() - 1);
  }

  OpBlock* current_ = &program.body;
};

}  // namespace graphc::testing

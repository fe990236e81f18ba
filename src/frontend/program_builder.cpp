#include "frontend/program_builder.h"

#include "frontend/implicit_outputs.h"
#include "program/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {

ValueId ProgramBuilder::add_value(ValueType type) {
  if (program_.types.size() == max_values) {
    throw InputError("the program has too many values; the limit is {}", max_values);
  }
  program_.types.push_back(std::move(type));
  return static_cast<ValueId>(program_.types.size() - 1);
}

int32_t ProgramBuilder::add_source_op(SourceOp op) {
  if (program_.source_ops.size() == max_ops) {
    throw InputError("the program has too many ops; the limit is {}", max_ops);
  }
  program_.source_ops.push_back(std::move(op));
  return static_cast<int32_t>(program_.source_ops.size() - 1);
}

ValueId ProgramBuilder::declare(std::map<std::string, ValueId>& names, const std::string& name,
                                ValueType type) {
  const auto known = names.find(name);
  if (known == names.end()) return names[name] = add_value(std::move(type));
  const ValueType& earlier = program_.types[known->second];
  if (earlier.dtype != type.dtype || earlier.dims != type.dims) {
    throw InputError("'{}' is declared twice, with different types", printable(name));
  }
  return known->second;
}

ValueId ProgramBuilder::add_input(const std::string& name, ValueType type) {
  const bool is_new = !inputs_.contains(name);
  const ValueId value = declare(inputs_, name, std::move(type));
  if (is_new) program_.inputs.push_back({name, value});
  return value;
}

ValueId ProgramBuilder::add_parameter(const std::string& name, ValueType type) {
  return declare(parameters_, name, std::move(type));
}

void ProgramBuilder::add_output(int64_t column, std::string name, ValueId value) {
  outputs_.emplace(column, NamedValue{std::move(name), value});
}

Program ProgramBuilder::finish(OpBlock body) {
  // A weights file is in ascending order of name, which is the map's order.
  for (const auto& [name, value] : parameters_) program_.parameters.push_back({name, value});
  for (const auto& [name, value] : updates_) program_.updates.push_back({name, value});
  for (auto& [column, output] : outputs_) program_.outputs.push_back(std::move(output));
  program_.body = std::move(body);
  if (outputs_.empty()) {
    for (const ValueId value : implicit_outputs(program_)) {
      const auto name = names_.find(value);
      program_.outputs.push_back({name != names_.end()
                                      ? std::string(name->second)
                                      : fmt::format("output_{}", program_.outputs.size()),
                                  value});
    }
  }
  return std::move(program_);
}

}  // namespace graphc

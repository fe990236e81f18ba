#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "program/program.h"

namespace graphc {

/// Collects what both readers find, enforces the limits, and puts the lists in their final order.
class ProgramBuilder {
public:
  explicit ProgramBuilder(ProgramFormat format) { program_.format = format; }

  Release release() const { return program_.release; }
  void set_release(Release release) { program_.release = release; }

  ValueId add_value(ValueType type);
  const ValueType& type(ValueId value) const { return program_.types[value]; }
  size_t value_count() const { return program_.types.size(); }
  void forget_values_from(size_t count) { program_.types.resize(count); }
  /// The name that the value gets if it becomes an implicit output. It must outlive the builder.
  void name_value(ValueId value, std::string_view name) { names_.emplace(value, name); }

  int32_t add_source_op(SourceOp op);

  // A name that is declared again means the same value.
  ValueId add_input(const std::string& name, ValueType type);
  ValueId add_parameter(const std::string& name, ValueType type);
  bool has_parameter(const std::string& name) const { return parameters_.contains(name); }

  void add_output(int64_t column, std::string name, ValueId value);
  bool has_outputs() const { return !outputs_.empty(); }
  void set_update(const std::string& parameter, ValueId value) { updates_[parameter] = value; }

  /// A program that fetches nothing gets its implicit outputs.
  Program finish(OpBlock body);

private:
  ValueId declare(std::map<std::string, ValueId>& names, const std::string& name, ValueType type);

  Program program_;
  std::map<std::string, ValueId> inputs_;
  std::map<std::string, ValueId> parameters_;
  std::map<std::string, ValueId> updates_;
  std::unordered_map<ValueId, std::string_view> names_;
  std::multimap<int64_t, NamedValue> outputs_;
};

}  // namespace graphc

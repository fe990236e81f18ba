#include "program_text.h"

#include <fmt/format.h>

#include <functional>
#include <map>
#include <stdexcept>

#include "frontend/read_program.h"
#include "tensor/tensor.h"

namespace graphc::testing {
namespace {

std::string attribute_text(const Attribute& attribute) {
  return std::visit(
      []<typename Held>(const Held& held) {
        if constexpr (std::is_arithmetic_v<Held> || std::is_same_v<Held, std::string>) {
          return fmt::format("{}", held);
        } else {
          return fmt::format("[{}]", fmt::join(held, ", "));
        }
      },
      attribute);
}

void for_each_op(const OpBlock& block, const std::function<void(const Op&)>& visit) {
  for (const Op& op : block.ops) {
    visit(op);
    for (const OpBlock& nested : op.blocks) for_each_op(nested, visit);
  }
}

class ExpressionPrinter {
public:
  explicit ExpressionPrinter(const Program& program) {
    names_[no_value] = "_";
    for (const NamedValue& input : program.inputs) names_[input.value] = input.name;
    for (const NamedValue& parameter : program.parameters) names_[parameter.value] = parameter.name;
    for_each_op(program.body, [&](const Op& op) {
      for (size_t i = 0; i < op.results.size(); ++i) producers_[op.results[i]] = {&op, i};
      for (const OpBlock& block : op.blocks) {
        for (size_t i = 0; i < block.arguments.size(); ++i) {
          names_[block.arguments[i]] = fmt::format("${}", i);
        }
      }
    });
  }

  std::string text(ValueId value) const {
    if (names_.contains(value)) return names_.at(value);
    const auto [op, index] = producers_.at(value);
    if (op->name == "full" || op->name == "full_int_array") {
      return attribute_text(*op->attributes.find("value"));
    }
    if (op->name == "builtin.combine") return fmt::format("<{}>", list(op->operands));
    std::string call = fmt::format("{}({})", op->name, list(op->operands));
    for (const OpBlock& block : op->blocks) call += fmt::format("{{{}}}", list(block.yields));
    return index == 0 ? call : fmt::format("{}#{}", call, index);
  }

private:
  std::string list(const std::vector<ValueId>& values) const {
    std::vector<std::string> texts;
    for (const ValueId value : values) texts.push_back(text(value));
    return fmt::format("{}", fmt::join(texts, ", "));
  }

  std::map<ValueId, std::string> names_;
  std::map<ValueId, std::pair<const Op*, size_t>> producers_;
};

}  // namespace

Program parse_program(const std::string& bytes) { return read_program({"model", bytes}); }

std::string expressions(const Program& program) {
  const ExpressionPrinter printer(program);
  std::vector<std::string> lines;
  for (const NamedValue& output : program.outputs) lines.push_back(printer.text(output.value));
  for (const NamedValue& update : program.updates) {
    lines.push_back(update.name + " = " + printer.text(update.value));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

const Op& find_op(const Program& program, const std::string& name) {
  const Op* found = nullptr;
  for_each_op(program.body, [&](const Op& op) {
    if (found == nullptr && op.name == name) found = &op;
  });
  if (found == nullptr) throw std::runtime_error("the program has no op " + name);
  return *found;
}

std::string full_text(const Program& program) {
  std::string text;
  for (const ValueType& type : program.types) {
    text += fmt::format("{}{} ", dtype_name(type.dtype), format_dims(type.dims));
  }
  for (const auto* list : {&program.inputs, &program.parameters, &program.outputs}) {
    for (const NamedValue& named : *list) text += fmt::format("\n{}={}", named.name, named.value);
  }
  for_each_op(program.body, [&](const Op& op) {
    text += fmt::format("\n{} = {}({})", fmt::join(op.results, ","), op.name,
                        fmt::join(op.operands, ","));
    for (const auto& [name, value] : op.attributes.entries()) {
      text += fmt::format(" {}={}", name, attribute_text(value));
    }
  });
  return text;
}

}  // namespace graphc::testing

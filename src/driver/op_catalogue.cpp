#include "driver/op_catalogue.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/legacy_names.h"
#include "ops/op_table.h"
#include "support/json_writer.h"
#include "support/text.h"

namespace graphc {
namespace {

std::map<std::string, std::string> pir_names_of_legacy_ops() {
  std::map<std::string, std::string> names;
  for (const std::string& legacy : legacy_op_names()) {
    names[legacy] = pir_name_of_legacy_op(legacy).value_or(legacy);
  }
  return names;
}

int64_t count_of_class(const std::vector<CataloguedOp>& ops, OpClass op_class) {
  return std::count_if(ops.begin(), ops.end(), [&](const CataloguedOp& op) {
    return op.op_class == op_class_name(op_class);
  });
}

}  // namespace

std::vector<CataloguedOp> op_catalogue() {
  const OpTable table = make_op_table();
  std::map<std::string, std::vector<std::string>> legacy_names;
  for (const auto& [legacy, pir_name] : pir_names_of_legacy_ops()) {
    if (const OpRow* row = table.find(pir_name)) legacy_names[row->name].push_back(legacy);
  }
  std::vector<CataloguedOp> ops;
  for (const auto& [name, row] : table.rows()) {
    ops.push_back({name, std::string(op_class_name(row.op_class)), legacy_names[name]});
  }
  return ops;
}

OpVocabulary op_vocabulary() {
  // The program's structure has no rows, but Paddle users do name it in their lists.
  OpVocabulary vocabulary{{"data", "feed", "fetch", "if", "while"}, pir_names_of_legacy_ops()};
  const OpTable table = make_op_table();
  for (const auto& entry : table.rows()) vocabulary.pir_names.insert(entry.first);
  return vocabulary;
}

std::string catalogue_text(const std::vector<CataloguedOp>& ops) {
  size_t width = 0;
  for (const CataloguedOp& op : ops) width = std::max(width, op.name.size());
  std::string text = fmt::format("{:<{}}  {:<7}  legacy names\n", "op", width, "class");
  for (const CataloguedOp& op : ops) {
    std::string line =
        fmt::format("{:<{}}  {:<7}  {}", op.name, width, op.op_class, join(op.legacy_names, ", "));
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string catalogue_json(const std::vector<CataloguedOp>& ops) {
  return write_json([&](JsonWriter& json) {
    json.field("schema", 1);
    json.key("ops").rows(ops, [&](const CataloguedOp& op) {
      json.field("name", op.name);
      json.field("class", op.op_class);
      json.field("legacy_names", op.legacy_names);
    });
  });
}

std::string catalogue_markdown(const std::vector<CataloguedOp>& ops) {
  std::string page = fmt::format(
      R"(# Ops

<!-- Generated: build/graphc ops --markdown > docs/ops.md -->

graphc knows these {} ops, under their PIR names. A row also serves the op's in-place form, whose
name ends in `_`. Any other op is left out as `unsupported`: the rest of the program still compiles,
and `run` names the op. [Filters](filters.md) take the names in either column.

| Class | Ops | What graphc does with them |
|---|---|---|
| fusible | {} | Lowers them to primitives, which generated kernels compute |
| library | {} | Generates [product kernels](products.md), or on request keeps a step for a vendor library. Deformable convolutions and recurrent layers always stay steps |
| host | {} | Keeps each as a step and counts it as unfused, with host code so that the program runs |

| Op | Class | Legacy names |
|---|---|---|
)",
      ops.size(), count_of_class(ops, OpClass::fusible), count_of_class(ops, OpClass::library),
      count_of_class(ops, OpClass::host));
  for (const CataloguedOp& op : ops) {
    const std::string legacy =
        op.legacy_names.empty() ? "" : "`" + join(op.legacy_names, "`, `") + "`";
    page += fmt::format("| `{}` | {} | {} |\n", op.name, op.op_class, legacy);
  }
  return page;
}

}  // namespace graphc

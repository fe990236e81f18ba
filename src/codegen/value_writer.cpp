#include "codegen/value_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/scalar_code.h"
#include "kernel/index_map.h"
#include "kernel/size_estimate.h"
#include "shape/terms.h"

namespace graphc {
namespace {

/// Named after the node's number in the key.
std::string stem_of(NodeId id) { return fmt::format("v{}", id); }

}  // namespace

ValueWriter::ValueWriter(const Function& function, FunctionWriter& writer)
    : function_(function), writer_(writer) {}

Code ValueWriter::value(NodeId id, const Dim& position) {
  while (node(id).prim == Prim::reshape) id = node(id).operands[0];
  const Node& wanted = node(id);
  if (wanted.prim == Prim::constant) return {constant_code(wanted.dtype, wanted.bits)};
  // Code that asks an empty tensor for an element never runs.
  if (std::find(wanted.shape.begin(), wanted.shape.end(), Dim(0)) != wanted.shape.end()) {
    return {constant_code(wanted.dtype, 0)};
  }
  if (const Code* known = writer_.scope().find(id, position)) return *known;

  std::optional<Code> code = from_row_pass(id, position);
  if (!code) code = compute(id, position);
  return writer_.scope().known[{id, position}] = *code;
}

/// What a row's pass need not compute for each piece: values of the whole row, and values that an
/// earlier pass had, which then stay in registers.
std::optional<Code> ValueWriter::from_row_pass(NodeId id, const Dim& position) {
  if (!pass_ || &writer_.scope() != pass_->body) return std::nullopt;
  if ((position == pass_->row || position == 0) && writer_.level_of(position) == Level::shared &&
      provably_at_least(pass_->split->row_count(), element_count(node(id).shape))) {
    Scope& body = writer_.move_to(*pass_->kernel);
    const Code code = value(id, position);
    writer_.move_to(body);
    return code;
  }
  // Moved values are cheap to move again, from whatever is kept beneath them.
  const Family family = family_of(node(id).prim);
  if (position != pass_->position || family == Family::generator ||
      node(id).prim == Prim::broadcast) {
    return std::nullopt;
  }
  for (size_t pass = 0; pass < pass_->earlier.size(); ++pass) {
    const auto found = pass_->earlier[pass]->known.find({id, position});
    if (found == pass_->earlier[pass]->known.end()) continue;
    if (!kept_.contains(id)) kept_[id] = keep(id, pass, found->second);
    kept_[id].last_pass = pass_->earlier.size();
    return kept_[id].code;
  }
  return std::nullopt;
}

/// Goes back to an earlier pass, and has it save `code` for each of its pieces.
ValueWriter::Kept ValueWriter::keep(NodeId id, size_t pass, const Code& code) {
  Scope& earlier = *pass_->earlier[pass];
  const int lanes = earlier.lanes;
  const std::string declaration =
      fmt::format("{} kept{}[{}]{};", register_type(node(id).dtype), id, pass_->pieces,
                  lanes > 1 ? fmt::format("[{}]", lanes) : "");
  pass_->kernel->before.insert(pass_->kernel->before.begin(), {declaration});

  const Code kept{fmt::format("kept{}[k]{}", id, lanes > 1 ? "[l]" : ""),
                  lanes > 1 ? Level::array : Level::shared};
  (lanes > 1 ? earlier.in_lanes : earlier.before)
      .push_back({fmt::format("{} = {};", kept.text, code.text)});
  return {kept, pass_->pieces * lanes * std::max(1, dtype_size(node(id).dtype) / 4), pass};
}

int ValueWriter::kept_registers() const {
  std::map<size_t, int> after_pass;
  int most = 0;
  for (const auto& [id, kept] : kept_) {
    for (size_t pass = kept.first_pass; pass < kept.last_pass; ++pass) {
      most = std::max(most, after_pass[pass] += kept.registers);
    }
  }
  return most;
}

Code ValueWriter::compute(NodeId id, const Dim& position) {
  const Node& wanted = node(id);
  switch (family_of(wanted.prim)) {
    case Family::external: return load(id, position);
    case Family::elementwise: return elementwise(id, position);
    case Family::movement: return moved(id, position);
    case Family::reduction:
    case Family::scan: return serial_reduction(id, position);
    default: break;
  }
  if (wanted.prim == Prim::size) return {"(long long)" + writer_.parameter(wanted.dims[0], 64)};
  const Code index = writer_.index(coordinate(position, wanted.shape, wanted.ints[0]));
  return writer_.define(stem_of(id), "long long", index);
}

/// Where the lanes' elements start, if they are neighbours and aligned.
std::optional<Dim> ValueWriter::vector_start(const Dim& position) {
  const int lanes = writer_.scope().lanes;
  if (lanes == 1) return std::nullopt;
  const Dim start = position - writer_.lane(lanes);
  const bool aligned = writer_.level_of(start) == Level::shared && exact_quotient(start, lanes);
  return aligned ? std::optional(start) : std::nullopt;
}

Code ValueWriter::load(NodeId id, const Dim& position) {
  const Node& input = node(id);
  const auto number =
      std::find(function_.inputs.begin(), function_.inputs.end(), id) - function_.inputs.begin();
  if (const std::optional<Dim> start = vector_start(position)) {
    ++load_counts_.vector;
    const int lanes = writer_.scope().lanes;
    const std::string type = fmt::format("Vector<{}, {}>", storage_type(input.dtype), lanes);
    const Code vector = writer_.define(
        stem_of(id), type.c_str(),
        {fmt::format("load_vector<{}>(&in{}[{}])", lanes, number, writer_.index(*start).text)});
    return {loaded_code(input.dtype, vector.text + ".lane[l]"), Level::array};
  }

  const Code index = writer_.index(position);
  if (index.level != Level::shared) {
    ++load_counts_.scattered;
    const Shape swept = pass_ ? Shape{pass_->split->row_count(), pass_->split->row_length()}
                              : node(function_.outputs[0]).shape;
    if (2 * estimated_elements(input.shape) >= estimated_elements(swept))
      ++load_counts_.scattered_large;
  }
  const std::string element = fmt::format("in{}[{}]", number, index.text);
  return writer_.define(stem_of(id), register_type(input.dtype),
                        {loaded_code(input.dtype, element), index.level});
}

Code ValueWriter::elementwise(NodeId id, const Dim& position) {
  const Node& result = node(id);
  std::vector<std::string> operands;
  Level level = Level::shared;
  for (const NodeId operand : result.operands) {
    Code code = value(operand, position);
    level = std::max(level, code.level);
    operands.push_back(std::move(code.text));
  }
  const DType dtype = node(result.operands.back()).dtype;
  const std::string expression = result.prim == Prim::cast
                                     ? cast_code(dtype, result.dtype, operands[0])
                                     : arithmetic_code(result.prim, dtype, operands);
  return writer_.define(stem_of(id), register_type(result.dtype), {expression, level});
}

void ValueWriter::store(size_t output, const Dim& position) {
  const NodeId id = function_.outputs[output];
  const Code code = value(id, position);
  const std::optional<Dim> start = vector_start(position);
  if (!start) {
    const Code index = writer_.index(position);
    writer_.add(fmt::format("out{}[{}] = {};", output, index.text, code.text),
                std::max(index.level, code.level));
    return;
  }
  const std::string name = writer_.unique_name(fmt::format("result{}", output));
  writer_.add(
      fmt::format("Vector<{}, {}> {};", storage_type(node(id).dtype), writer_.scope().lanes, name));
  writer_.add(fmt::format("{}.lane[l] = {};", name, code.text), Level::lane);
  const std::string index = writer_.index(*start).text;
  writer_.scope().after.push_back(
      {fmt::format("store_vector(&out{}[{}], {});", output, index, name)});
}

}  // namespace graphc

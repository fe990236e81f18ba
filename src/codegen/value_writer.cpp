#include "codegen/value_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/scalar_code.h"
#include "kernel/index_map.h"
#include "kernel/size_estimate.h"
#include "support/error.h"

namespace graphc {
namespace {

/// Named after the node's number in the key.
std::string stem_of(NodeId id) { return fmt::format("v{}", id); }

bool is_widened_half(const Function& function, NodeId id) {
  const Node* node = &function.nodes[id];
  while (node->prim == Prim::reshape || node->prim == Prim::broadcast)
    node = &function.nodes[node->operands[0]];
  return node->prim == Prim::cast && function.nodes[node->operands[0]].dtype == DType::f16;
}

}  // namespace

Expr input_pointer(const Function& function, size_t input) {
  return Expr({.type = storage_type(function.nodes[function.inputs[input]].dtype),
               .text = fmt::format("in{}", input),
               .is_pointer = true,
               .is_read_only = true});
}

Expr output_pointer(const Function& function, size_t output) {
  return Expr({.type = storage_type(function.nodes[function.outputs[output]].dtype),
               .text = fmt::format("out{}", output),
               .is_pointer = true});
}

ValueWriter::ValueWriter(const Function& function, FunctionWriter& writer)
    : function_(function), writer_(writer) {}

Expr ValueWriter::value(NodeId id, const Dim& position) {
  while (node(id).prim == Prim::reshape) id = node(id).operands[0];
  const Node& wanted = node(id);
  if (wanted.prim == Prim::constant) return constant_code(wanted.dtype, wanted.bits);
  // Code that asks an empty tensor for an element never runs.
  if (std::find(wanted.shape.begin(), wanted.shape.end(), Dim(0)) != wanted.shape.end()) {
    return constant_code(wanted.dtype, 0);
  }
  if (const Expr* known = writer_.scope().find(id, position)) return *known;

  std::optional<Expr> code = source_ != nullptr ? source_->provide(id, position) : std::nullopt;
  if (!code) code = compute(id, position);
  return writer_.scope().known[{id, position}] = *code;
}

Expr ValueWriter::compute(NodeId id, const Dim& position) {
  switch (family_of(node(id).prim)) {
    case Family::external: return load(id, position);
    case Family::generator: return generated(id, position);
    case Family::elementwise:
      return node(id).prim == Prim::check_index ? checked(id, position) : elementwise(id, position);
    case Family::movement: return moved(id, position);
    case Family::reduction:
    case Family::scan: return serial_reduction(id, position);
    case Family::ordering:
      return node(id).prim == Prim::sort ? serial_sort(id, position) : searched(id, position);
    case Family::scatter: return scattered(id, position);
    case Family::fault: throw InputError("faults must be a key's last nodes and its last outputs");
    case Family::product: return serial_product(id, position);
    case Family::step: break;
  }
  throw InternalError("a kernel cannot compute {}", prim_name(node(id).prim));
}

Expr ValueWriter::generated(NodeId id, const Dim& position) {
  const Node& wanted = node(id);
  if (wanted.prim == Prim::size) {
    return ir::cast(ir::Type::i64, writer_.parameter(wanted.dims[0], 64));
  }
  ensure(wanted.prim == Prim::iota, "each generator has code");
  return writer_.define(stem_of(id), ir::Type::i64,
                        writer_.index(coordinate(position, wanted.shape, wanted.ints[0])));
}

std::optional<Dim> ValueWriter::vector_start(const Dim& position) {
  const int lanes = writer_.scope().lanes;
  if (lanes == 1) return std::nullopt;
  if (source_ != nullptr) {
    if (auto known = source_->aligned_start(position)) return known;
  }
  const Dim start = position - writer_.lane(lanes);
  const bool aligned = writer_.level_of(start) == Level::shared && exact_quotient(start, lanes);
  return aligned ? std::optional(start) : std::nullopt;
}

Expr ValueWriter::load(NodeId id, const Dim& position) {
  const Node& input = node(id);
  const auto& inputs = function_.inputs;
  const Expr pointer =
      input_pointer(function_, std::find(inputs.begin(), inputs.end(), id) - inputs.begin());
  if (const std::optional<Dim> start = vector_start(position)) {
    ++load_counts_.vector;
    const Expr vector = writer_.define(
        stem_of(id),
        load_vector(address_of(pointer[writer_.index(*start)]), writer_.scope().lanes));
    return loaded_code(input.dtype, vector_lane(vector, ir::lane_index()));
  }

  const Expr index = writer_.index(position);
  if (index->level != Level::shared) {
    ++load_counts_.scattered;
    const Shape swept =
        source_ != nullptr ? source_->swept_shape() : node(function_.outputs[0]).shape;
    if (2 * estimated_elements(input.shape) >= estimated_elements(swept))
      ++load_counts_.scattered_large;
  }
  return writer_.define(stem_of(id), register_type(input.dtype),
                        loaded_code(input.dtype, pointer[index]));
}

Expr ValueWriter::before_widening(NodeId id, Dim position) {
  for (; node(id).prim != Prim::cast; id = node(id).operands[0]) {
    if (node(id).prim == Prim::broadcast) position = source_position(id, position);
  }
  return value(node(id).operands[0], position);
}

/// Float32 has over twice float16's digits, so rounding to the one and then the other gives the
/// same bits as one float16 instruction.
std::optional<Expr> ValueWriter::half_arithmetic(const Node& cast, const Dim& position) {
  const Node& wide = node(cast.operands[0]);
  const auto is_half = [&](NodeId id) { return is_widened_half(function_, id); };
  if (cast.dtype != DType::f16 || wide.dtype != DType::f32 ||
      (wide.prim != Prim::add && wide.prim != Prim::sub && wide.prim != Prim::mul) ||
      !std::ranges::all_of(wide.operands, is_half))
    return std::nullopt;
  return ir::call(
      wide.prim == Prim::add   ? ir::Intrinsic::add_halves
      : wide.prim == Prim::sub ? ir::Intrinsic::subtract_halves
                               : ir::Intrinsic::multiply_halves,
      ir::Type::u16,
      {before_widening(wide.operands[0], position), before_widening(wide.operands[1], position)});
}

Expr ValueWriter::elementwise(NodeId id, const Dim& position) {
  const Node& result = node(id);
  if (result.prim == Prim::cast) {
    if (const auto code = half_arithmetic(result, position))
      return writer_.define(stem_of(id), *code);
  }
  std::vector<Expr> operands;
  operands.reserve(result.operands.size());
  for (const NodeId operand : result.operands) operands.push_back(value(operand, position));
  const DType dtype = node(result.operands.back()).dtype;
  return writer_.define(stem_of(id), register_type(result.dtype),
                        result.prim == Prim::cast ? cast_code(dtype, result.dtype, operands[0])
                                                  : arithmetic_code(result.prim, dtype, operands));
}

void ValueWriter::store(size_t output, const Dim& position) {
  write_out(output, position, value(function_.outputs[output], position));
}

void ValueWriter::write_out(size_t output, const Dim& position, const Expr& code) {
  const Expr pointer = output_pointer(function_, output);
  const std::optional<Dim> start = vector_start(position);
  if (!start) {
    writer_.assign(pointer[writer_.index(position)], code);
    return;
  }
  const Expr vector =
      writer_.declare_vector(fmt::format("result{}", output), pointer->type, writer_.scope().lanes);
  writer_.assign(vector_lane(vector, ir::lane_index()), code);
  const Expr address = address_of(pointer[writer_.index(*start)]);
  writer_.scope().after.push_back(
      {ir::Call{ir::call(ir::Intrinsic::store_vector, ir::Type::none, {address, vector})}});
}

}  // namespace graphc

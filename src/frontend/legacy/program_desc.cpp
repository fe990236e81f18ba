#include "frontend/legacy/program_desc.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "frontend/element_types.h"
#include "frontend/legacy/inert_attributes.h"
#include "frontend/legacy/message_counts.h"
#include "program/limits.h"
#include "program_desc.pb.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::legacy {
namespace {

enum AttributeKind {
  int_kind,
  float_kind,
  string_kind,
  ints_kind,
  floats_kind,
  strings_kind,
  bool_kind,
  bools_kind,
  block_kind,
  long_kind,
  blocks_kind,
  longs_kind,
  doubles_kind,
  variable_kind,
  variables_kind,
  double_kind,
  scalar_kind,
  scalars_kind
};

enum ScalarKind { bool_scalar = 1, long_scalar, double_scalar };

enum VariableKind {
  dense_tensor = 7,
  selected_rows = 8,
  feed_holder = 9,
  fetch_holder = 10,
  tensor_array = 13,
  reader = 15,
  raw = 17
};

template <typename Element, typename Repeated>
std::vector<Element> to_vector(const Repeated& repeated) {
  return {repeated.begin(), repeated.end()};
}

std::optional<Attribute> scalar_value(const proto::Scalar& scalar) {
  switch (scalar.kind()) {
    case bool_scalar: return scalar.bool_value();
    case long_scalar: return scalar.long_value();
    case double_scalar: return scalar.double_value();
    default: return std::nullopt;
  }
}

std::optional<Attribute> scalar_values(const proto::Attr& attribute) {
  std::vector<int64_t> integers;
  std::vector<double> reals;
  for (const proto::Scalar& scalar : attribute.scalars()) {
    if (!scalar_value(scalar)) return std::nullopt;
    if (scalar.kind() == double_scalar) {
      reals.push_back(scalar.double_value());
    } else {
      integers.push_back(scalar.kind() == bool_scalar ? scalar.bool_value() : scalar.long_value());
      reals.push_back(static_cast<double>(integers.back()));
    }
  }
  if (integers.size() == reals.size()) return integers;
  return reals;
}

std::optional<Attribute> attribute_value(const proto::Attr& attribute) {
  switch (attribute.kind()) {
    case int_kind: return int64_t{attribute.int_value()};
    case float_kind: return double{attribute.float_value()};
    case string_kind: return attribute.string_value();
    case ints_kind: return to_vector<int64_t>(attribute.ints());
    case floats_kind: return to_vector<double>(attribute.floats());
    case strings_kind: return to_vector<std::string>(attribute.strings());
    case bool_kind: return attribute.bool_value();
    case bools_kind: return to_vector<int64_t>(attribute.bools());
    case long_kind: return attribute.long_value();
    case longs_kind: return to_vector<int64_t>(attribute.longs());
    case doubles_kind: return to_vector<double>(attribute.doubles());
    case double_kind: return attribute.double_value();
    case scalar_kind: return scalar_value(attribute.scalar());
    case scalars_kind: return scalar_values(attribute);
    default: return std::nullopt;
  }
}

void add_slot(std::vector<Slot>& slots, const std::string& name,
              std::vector<std::string> variables) {
  std::replace(variables.begin(), variables.end(), std::string("@EMPTY@"), std::string());
  const auto is_named = [](const std::string& variable) { return !variable.empty(); };
  if (std::any_of(variables.begin(), variables.end(), is_named)) {
    slots.push_back({name, std::move(variables)});
  }
}

void add_attribute(LegacyOp& op, const proto::Attr& attribute) {
  const std::string& name = attribute.name();
  if (name == "struct_name" || name == "op_namescope") {
    if (attribute.string_value().size() > 1) op.layer_path = attribute.string_value();
  } else if (is_inert_attribute(name)) {
    return;
  } else if (attribute.kind() == block_kind && name == "sub_block") {
    op.sub_block = attribute.block();
  } else if (op.type == "pylayer" && name == "blocks" && !attribute.blocks().empty()) {
    op.sub_block = attribute.blocks(0);  // A second one is the backward function.
  } else if (attribute.kind() == variable_kind) {
    add_slot(op.inputs, name, {attribute.variable()});
  } else if (attribute.kind() == variables_kind) {
    add_slot(op.inputs, name, to_vector<std::string>(attribute.variables()));
  } else if (std::optional<Attribute> value = attribute_value(attribute)) {
    op.attributes.set(name, std::move(*value));
  } else {
    op.unreadable_attribute = name;
  }
}

LegacyOp decode_op(const proto::OpDesc& desc) {
  LegacyOp op{desc.type()};
  for (const proto::Slot& slot : desc.inputs()) {
    add_slot(op.inputs, slot.name(), to_vector<std::string>(slot.variables()));
  }
  for (const proto::Slot& slot : desc.outputs()) {
    add_slot(op.outputs, slot.name(), to_vector<std::string>(slot.variables()));
  }
  for (const proto::Attr& attribute : desc.attrs()) add_attribute(op, attribute);
  return op;
}

ValueType tensor_type(const proto::TensorDesc& desc) {
  const auto element = element_type_of_code(desc.element_type());
  ValueType type{ValueType::Kind::tensor, element ? element->dtype() : DType::opaque};
  for (const int64_t dim : desc.dims()) type.dims.push_back(std::max<int64_t>(dim, -1));
  return type;
}

Variable decode_variable(const proto::VarDesc& desc) {
  const int kind = desc.type().kind();
  Variable variable{desc.name(), {ValueType::Kind::other}};
  if (kind == dense_tensor) variable.type = tensor_type(desc.type().dense_tensor().tensor());
  // Sparse rows, the gradient of a sparse embedding, hold the same numbers as the dense tensor.
  if (kind == selected_rows) variable.type = tensor_type(desc.type().selected_rows());
  if (kind == tensor_array) {
    variable.type = {ValueType::Kind::list, tensor_type(desc.type().tensor_array().tensor()).dtype};
  }
  variable.type.exact = false;
  variable.is_weight = desc.persistable() && kind != feed_holder && kind != fetch_holder &&
                       kind != reader && kind != raw;
  variable.is_declared_input = desc.need_check_feed();
  return variable;
}

/// The library does not say where parsing failed, so this walks over the outermost fields.
[[noreturn]] void throw_parse_error(std::string_view bytes) {
  constexpr uint32_t length_delimited = 2;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  int field_start = 0;
  for (uint32_t tag = 0; ((tag = stream.ReadTag()) & 7) == length_delimited;) {
    uint64_t length = 0;
    if (!stream.ReadVarint64(&length) || length > bytes.size() - stream.CurrentPosition()) {
      throw InputError(
          "it is cut off: it ends at offset {}, inside a field that starts at offset {}",
          bytes.size(), field_start);
    }
    const char* payload = bytes.data() + stream.CurrentPosition();
    const bool is_block = tag >> 3 == proto::ProgramDesc::kBlocksFieldNumber;
    if (is_block && !proto::BlockDesc().ParseFromArray(payload, static_cast<int>(length))) break;
    stream.Skip(static_cast<int>(length));
    field_start = stream.CurrentPosition();
  }
  throw InputError("it is not a valid ProgramDesc: the field at offset {} is damaged", field_start);
}

/// Sets each block's parent from the ops. Paddle appends a block after the one that owns it.
void link_blocks(std::vector<LegacyBlock>& blocks) {
  std::vector<int> depths(blocks.size(), 0);
  for (int index = 0; index < std::ssize(blocks); ++index) {
    for (const LegacyOp& op : blocks[index].ops) {
      if (!op.sub_block) continue;
      const int child = *op.sub_block;
      if (child < 0 || child >= std::ssize(blocks)) {
        throw InputError(
            "block {}: '{}' runs block {}, but the file has {} blocks; it may be cut off", index,
            printable(op.type), child, blocks.size());
      }
      if (child <= index || blocks[child].parent >= 0) {
        throw InputError(
            "block {}: '{}' runs block {}, so the blocks form a cycle or share a child", index,
            printable(op.type), child);
      }
      blocks[child].parent = index;
      depths[child] = depths[index] + 1;
      if (depths[child] > max_block_depth) {
        throw InputError("it is nested too deeply; the limit is {} nested blocks", max_block_depth);
      }
    }
  }
}

/// A development build writes 0, and Paddle 1.5 or older nothing. Both count as the last release
/// whose own format this was.
Release release_of(const proto::ProgramDesc& desc) {
  const int64_t number = desc.version().number();
  return number > 0 ? Release{number / 1'000'000, number / 1000 % 1000} : Release{2, 6};
}

}  // namespace

LegacyProgram decode_program_desc(std::string_view bytes) {
  check_message_counts(bytes);
  google::protobuf::Arena arena;
  auto* desc = google::protobuf::Arena::CreateMessage<proto::ProgramDesc>(&arena);
  if (!desc->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) throw_parse_error(bytes);
  if (desc->blocks().empty()) throw InputError("it is not a Paddle program: it holds no block");

  std::vector<LegacyBlock> blocks;
  for (const proto::BlockDesc& source : desc->blocks()) {
    LegacyBlock& block = blocks.emplace_back();
    block.variables.reserve(source.vars().size());
    block.ops.reserve(source.ops().size());
    for (const proto::VarDesc& var : source.vars()) block.variables.push_back(decode_variable(var));
    for (const proto::OpDesc& op : source.ops()) block.ops.push_back(decode_op(op));
  }
  link_blocks(blocks);
  return {std::move(blocks), release_of(*desc)};
}

const Slot* find_slot(const std::vector<Slot>& slots, std::string_view name) {
  const auto found =
      std::find_if(slots.begin(), slots.end(), [&](const Slot& slot) { return slot.name == name; });
  return found == slots.end() ? nullptr : &*found;
}

}  // namespace graphc::legacy

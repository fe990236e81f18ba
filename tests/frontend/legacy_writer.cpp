#include "legacy_writer.h"

#include "frontend/element_types.h"
#include "program_desc.pb.h"
#include "support/text.h"

namespace graphc::testing {
namespace {

constexpr int dense_tensor_kind = 7;

void write_slots(const std::string& text, google::protobuf::RepeatedPtrField<proto::Slot>& slots) {
  for (const std::string& spelled : split(text, " ")) {
    const std::vector<std::string> words = split(spelled, "=,");
    proto::Slot* slot = slots.Add();
    slot->set_name(words[0]);
    for (size_t i = 1; i < words.size(); ++i) slot->add_variables(words[i]);
  }
}

/// Sets the value, and returns Paddle's number for its kind.
int write_value(const Attribute& value, proto::Attr& attribute) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    attribute.set_block(static_cast<int>(*integer));
    attribute.set_long_value(*integer);
    return attribute.name() == "sub_block" ? 8 : 9;
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (text->starts_with('&')) attribute.set_variable(text->substr(1));
    attribute.set_string_value(*text);
    return attribute.has_variable() ? 13 : 2;
  }
  if (const auto* real = std::get_if<double>(&value)) {
    attribute.set_float_value(static_cast<float>(*real));
    return 1;
  }
  if (const auto* flag = std::get_if<bool>(&value)) {
    attribute.set_bool_value(*flag);
    return 6;
  }
  for (const int64_t element : std::get<std::vector<int64_t>>(value)) attribute.add_longs(element);
  return 11;
}

}  // namespace

void LegacyWriter::declare(const std::string& name, std::vector<int64_t> dims, DType dtype) {
  blocks_[open_.back()].variables.push_back({name, std::move(dims), dtype, false});
}

void LegacyWriter::input(const std::string& name, std::vector<int64_t> dims, DType dtype) {
  declare(name, std::move(dims), dtype);
  // Paddle puts each new feed op first.
  auto& ops = blocks_[0].ops;
  ops.insert(ops.begin(), {"feed", "X=feed", "Out=" + name, {{"col", input_count_++}}});
}

void LegacyWriter::weight(const std::string& name, std::vector<int64_t> dims) {
  blocks_[0].variables.push_back({name, std::move(dims), DType::f32, true});
}

void LegacyWriter::output(const std::string& name) {
  blocks_[0].ops.push_back({"fetch", "X=" + name, "Out=fetch", {{"col", output_count_++}}});
}

bool LegacyWriter::is_declared(const std::string& name) const {
  for (const int64_t block : open_) {
    for (const Variable& variable : blocks_[block].variables) {
      if (variable.name == name) return true;
    }
  }
  return false;
}

void LegacyWriter::op(const std::string& type, const std::string& inputs,
                      const std::string& outputs, const NamedAttributes& attributes) {
  for (const std::string& slot : split(outputs, " ")) {
    for (const std::string& name : split(slot.substr(slot.find('=')), "=,")) {
      if (!is_declared(name)) declare(name, {-1, -1});
    }
  }
  blocks_[open_.back()].ops.push_back({type, inputs, outputs, attributes});
}

void LegacyWriter::begin_block() {
  open_.push_back(std::ssize(blocks_));
  blocks_.emplace_back();
}

int64_t LegacyWriter::end_block() {
  const int64_t index = open_.back();
  open_.pop_back();
  return index;
}

std::string LegacyWriter::bytes() const {
  proto::ProgramDesc program;
  for (const Block& block : blocks_) {
    proto::BlockDesc* block_desc = program.add_blocks();
    block_desc->set_index(program.blocks_size() - 1);
    for (const Variable& variable : block.variables) {
      proto::VarDesc* desc = block_desc->add_vars();
      desc->set_name(variable.name);
      desc->set_persistable(variable.persistable);
      desc->mutable_type()->set_kind(dense_tensor_kind);
      proto::TensorDesc* tensor = desc->mutable_type()->mutable_dense_tensor()->mutable_tensor();
      tensor->set_element_type(element_type_code(variable.dtype));
      for (const int64_t dim : variable.dims) tensor->add_dims(dim);
    }
    for (const WrittenOp& op : block.ops) {
      proto::OpDesc* desc = block_desc->add_ops();
      desc->set_type(op.type);
      write_slots(op.inputs, *desc->mutable_inputs());
      write_slots(op.outputs, *desc->mutable_outputs());
      for (const auto& [name, value] : op.attributes) {
        proto::Attr* attribute = desc->add_attrs();
        attribute->set_name(name);
        attribute->set_kind(write_value(value, *attribute));
      }
    }
  }
  return program.SerializeAsString();
}

}  // namespace graphc::testing

#include "frontend/legacy/op_translation.h"

#include <algorithm>

#include "frontend/element_types.h"
#include "frontend/legacy/inert_attributes.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc::legacy {
namespace {

template <typename Slots>
auto* find_named(Slots& slots, std::string_view name) {
  const auto found = std::find_if(slots.begin(), slots.end(),
                                  [&](const auto& bound) { return bound.slot == name; });
  return found == slots.end() ? nullptr : &*found;
}

}  // namespace

BoundInput* OpTranslation::find_input(std::string_view slot) { return find_named(inputs_, slot); }

bool OpTranslation::has_input(std::string_view slot) const {
  const BoundInput* bound = find_named(inputs_, slot);
  return bound != nullptr && bound->values[0] != no_value;
}

std::vector<ValueId> OpTranslation::inputs(std::string_view slot) {
  BoundInput* bound = find_input(slot);
  if (bound == nullptr || std::count(bound->values.begin(), bound->values.end(), no_value) > 0) {
    throw InputError("input '{}' is missing", slot);
  }
  bound->taken = true;
  return bound->values;
}

ValueId OpTranslation::input(std::string_view slot) {
  const std::vector<ValueId> values = inputs(slot);
  if (values.size() != 1) throw InputError("input '{}' must be one tensor", slot);
  return values[0];
}

void OpTranslation::replace_input(std::string_view slot, ValueId value) {
  BoundInput* bound = find_input(slot);
  if (bound == nullptr) bound = &inputs_.emplace_back();
  *bound = {slot, {value}, true};
}

void OpTranslation::skip_input(std::string_view slot) {
  if (BoundInput* bound = find_input(slot)) bound->taken = true;
}

const Attributes& OpTranslation::take(std::string_view name) {
  taken_attributes_.emplace_back(name);
  return attributes_;
}

DType OpTranslation::dtype_attribute(std::string_view name, DType fallback) {
  const int64_t code = integer(name, -1);
  if (code < 0) return fallback;
  const auto type = element_type_of_code(code);
  if (!type || type->dtype() == DType::opaque) {
    throw InputError("attribute '{}' names a dtype that graphc cannot compute with", name);
  }
  return type->dtype();
}

void OpTranslation::replace_attribute(std::string_view name, Attribute value) {
  take(name);
  attributes_.set(name, std::move(value));
}

BoundOutput* OpTranslation::find_output(std::string_view slot) {
  return find_named(outputs_, slot);
}

ValueType OpTranslation::declared_type(std::string_view slot) {
  const BoundOutput* bound = find_output(slot);
  if (bound == nullptr) throw InputError("output '{}' is missing", slot);
  return bound->types[0];
}

void OpTranslation::set_output(std::string_view slot, ValueId value) {
  BoundOutput* bound = find_output(slot);
  if (bound == nullptr) return;
  if (value != no_value && bound->types.size() != 1) {
    throw InputError("output '{}' must be one tensor", slot);
  }
  bound->values.assign(bound->types.size(), value);
}

ValueId OpTranslation::output(std::string_view slot) {
  const BoundOutput* bound = find_output(slot);
  return bound == nullptr || bound->values.empty() ? no_value : bound->values[0];
}

void OpTranslation::check_nothing_ignored() const {
  if (outputs_.empty() && needs_outputs_) throw InputError("it has no outputs");
  for (const BoundInput& bound : inputs_) {
    if (!bound.taken) throw InputError("input '{}' is not supported", printable(bound.slot));
  }
  for (const auto& [name, value] : attributes_.entries()) {
    if (std::count(taken_attributes_.begin(), taken_attributes_.end(), name) == 0 &&
        !is_neutral_attribute(name, value)) {
      throw InputError("attribute '{}' is not supported", printable(name));
    }
  }
  for (const BoundOutput& bound : outputs_) {
    if (bound.values.empty()) {
      throw InputError("output '{}' is not supported", printable(bound.slot));
    }
  }
}

}  // namespace graphc::legacy

#pragma once

#include <string_view>

#include "tensor/attributes.h"

namespace graphc::legacy {

/// Whether the attribute cannot change any op's result: it picks a kernel or a device, or is a note
/// left by a tool.
bool is_inert_attribute(std::string_view name);

/// Whether an attribute that a translation did not look at is switched off: false, empty, or the
/// value at which it does nothing.
bool is_neutral_attribute(std::string_view name, const Attribute& value);

}  // namespace graphc::legacy

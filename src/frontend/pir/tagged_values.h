#pragma once

#include <optional>

#include "program/program.h"
#include "support/json_reader.h"

namespace graphc {

// PIR JSON writes each type and attribute as a tag under "#" and a payload under "D".

/// Empty for the tag NULL, the type of a result that is not produced.
std::optional<ValueType> read_pir_type(JsonValue tagged);

/// Empty for what an Attribute cannot hold, such as a complex number or a list of lists.
std::optional<Attribute> read_pir_attribute(JsonValue tagged);

}  // namespace graphc

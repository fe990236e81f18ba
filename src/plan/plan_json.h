#pragma once

#include "plan/plan.h"
#include "support/json_reader.h"
#include "support/json_writer.h"

namespace graphc {

/// The version of plan.json, whose schema is in docs/bundle.md.
inline constexpr int plan_format_version = 1;

// The writers add fields to the object that `json` has open. A kernel's source, PTX and cubin are
// not in its JSON. The readers check what they read, and throw InputError.

/// The kind and the variants.
void write_kernel_fields(JsonWriter& json, const CompiledKernel& kernel);
CompiledKernel read_kernel_fields(JsonValue object);

/// Each group has a kernel for every architecture; a plan that is not compiled has neither.
void write_plan_fields(JsonWriter& json, const Plan& plan);
Plan read_plan_fields(JsonValue object);

}  // namespace graphc

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/plan.h"
#include "support/json_reader.h"
#include "support/json_writer.h"

// The schema is in docs/bundle.md. A kernel's source, PTX and cubin are not in the JSON.
namespace graphc {

inline constexpr std::string_view plan_format_name = "graphc-plan";
/// The version of a plan that needs nothing newer.
inline constexpr int plan_format_version = 1;
inline constexpr int newest_plan_version = 2;

/// Adds the kind and the variants to the object that `json` has open.
void write_kernel_fields(JsonWriter& json, const CompiledKernel& kernel);
/// Throws InputError.
CompiledKernel read_kernel_fields(JsonValue object);

/// Adds the plan to the object that `json` has open. Each group has a kernel for every
/// architecture; a plan that is not compiled has neither.
void write_plan_fields(JsonWriter& json, const Plan& plan);
/// Throws InputError unless the plan passes validate_plan.
Plan read_plan_fields(JsonValue object);

// The same, as whole documents.
std::string plan_to_json(const Plan& plan);
Plan parse_plan(std::string_view text);

/// The top-level fields in which two plans differ.
std::vector<std::string> differing_fields(const Plan& a, const Plan& b);

}  // namespace graphc

#pragma once

#include "kernel/key.h"
#include "plan/plan.h"

// A plan holds keys and `evaluate` bodies as text. These give them back to the compiler.
namespace graphc {

GroupKey to_group_key(const Key& key);

/// Keeps the stored text, even if this version of graphc would print it otherwise.
/// Throws InputError.
Key key_of(const PlanGroup& group);

/// Throws InputError unless each text parses, and has the operands of the steps that use it.
void check_plan_functions(const Plan& plan);

}  // namespace graphc

#pragma once

#include "plan/json_values.h"
#include "plan/plan.h"

// The words that the writer and the reader of plan.json share.
namespace graphc {

inline constexpr EnumNames<Step::Kind, 8> step_kinds = {
    {"kernel", "gemm", "call", "evaluate", "branch", "loop", "read", "check"}};
inline constexpr EnumNames<PlanOp::Class, 5> op_classes = {
    {"fused", "folded", "library", "unfused", "control"}};
inline constexpr EnumNames<ScalarArgument::Kind, 3> scalar_kinds = {
    {"value", "divide_multiplier", "divide_shift"}};

}  // namespace graphc

#include "frontend/pir/signatures.h"

#include <fmt/core.h>

#include <string_view>
#include <vector>

namespace graphc {
namespace {

/// Until 3.2, the operands were x, bias, residual, weight, the norm's own bias, 1 / rms and dy.
void respell_rms_norm_grad(Op& op, const ProgramBuilder& program) {
  const std::vector<ValueId> old = op.operands;
  op.operands = {old[0], old[3], old[5], old[6]};
  if (old[0] == no_value || old[1] != no_value || old[2] != no_value || old[4] != no_value) {
    op.refusal = "it has a bias or a residual";
    return;
  }
  const std::vector<int64_t>& dims = program.type(old[0]).dims;
  const int64_t axis = op.attributes.integer("begin_norm_axis");
  if (axis < 0 || axis >= std::ssize(dims)) {
    op.refusal = "its first axis is out of range";
    return;
  }
  op.attributes.set("normalized_shape", std::vector<int64_t>(dims.begin() + axis, dims.end()));
}

void respell_older_form(Op& op, const ProgramBuilder& program) {
  const size_t count = op.operands.size();
  if (op.name == "rms_norm" && count == 5) op.name = "fused_rms_norm_quant";
  if (op.name == "rms_norm_grad" && count == 7) respell_rms_norm_grad(op, program);
  // 3.0 did not pass the bias.
  if (op.name == "instance_norm_grad" && count == 5) {
    op.operands.insert(op.operands.begin() + 2, no_value);
  }
}

/// A program that is written by hand may leave off the last, optional operands of a short list.
/// In a gradient or a long list, it is likelier that one is missing from the middle.
bool may_be_shortened(std::string_view name, size_t count) {
  return count <= 5 && name.find("_grad") == name.npos;
}

}  // namespace

void settle_signature(Op& op, const ProgramBuilder& program) {
  respell_older_form(op, program);
  const std::optional<size_t> expected = operand_count_of(op.name);
  const size_t count = op.operands.size();
  if (!expected || count == *expected) return;
  if (count < *expected && may_be_shortened(op.name, *expected)) return;
  op.refusal =
      fmt::format("it has {} operands, and graphc knows it only with {}", count, *expected);
}

}  // namespace graphc

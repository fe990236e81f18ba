#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tensor/attributes.h"
#include "tensor/dtype.h"

namespace graphc {

/// An index into Program::types.
using ValueId = int32_t;
/// An omitted optional operand, or a result that the op does not produce.
inline constexpr ValueId no_value = -1;

/// A value's type as the file declares it.
struct ValueType {
  /// A `list` is Paddle's tensor array, which grows during a run. It has a dtype, but no dims.
  enum class Kind : uint8_t { tensor, tuple, list, other };

  Kind kind = Kind::tensor;
  DType dtype = DType::opaque;
  std::vector<int64_t> dims;        ///< -1 is unknown.
  std::vector<ValueType> elements;  ///< Of a tuple.
  /// False where the dims are only a hint, as in legacy files, whose declared shapes are often
  /// stale. Lowering reports a disagreement only with exact dims.
  bool exact = true;
};

struct Op;

struct OpBlock {
  std::vector<ValueId> arguments;
  std::vector<Op> ops;  ///< In execution order. May use any value of an enclosing block.
  std::vector<ValueId> yields;
};

/// One op under its PIR name without the dialect, with PIR's operand and result order. A trailing
/// `_` marks a write in place. `combine`, `split` and `slice` of the builtin dialect are named
/// `builtin.combine` and so on, and a custom op is `custom_op.NAME`.
///
/// `if` has a condition and two blocks. `while` has a condition and then the loop values; its block
/// takes the loop values and yields the next condition and then the next values.
struct Op {
  std::string name;
  std::vector<ValueId> operands;
  std::vector<ValueId> results;
  Attributes attributes;
  std::vector<OpBlock> blocks;
  /// An index into Program::source_ops. One legacy op may become several ops that share it.
  int32_t source = 0;
  /// Why the op must be left out although its name may be known; empty if it need not be.
  std::string refusal;
};

/// An op as the file spells it: the unit of filters, counts and messages.
struct SourceOp {
  std::string name;
  /// The PIR op that it stands for, which a filter may also name. For PIR files, `name`.
  std::string pir_name;
  std::string layer_path;  ///< Such as "/Net/Linear/"; often empty.
};

struct NamedValue {
  std::string name;
  ValueId value = no_value;
};

enum class ProgramFormat : uint8_t { pir, program_desc };

/// A release of Paddle, such as {2, 6}.
using Release = std::pair<int64_t, int64_t>;
/// The release whose ops the lowerings describe, unless they ask for another.
inline constexpr Release newest_release = {3, 3};

/// A Paddle program in SSA form. Inputs, parameters and outputs are lists here, not ops.
/// Readers guarantee that each value is defined once, before its uses and in a visible block.
struct Program {
  ProgramFormat format = ProgramFormat::pir;
  Release release = newest_release;  ///< The one that saved it, as near as the file tells.
  std::vector<ValueType> types;
  std::vector<SourceOp> source_ops;
  std::vector<NamedValue> inputs;
  /// All persistable values, used or not, in the order of the weights file.
  std::vector<NamedValue> parameters;
  std::vector<NamedValue> outputs;  ///< In the order of `col`.
  /// Parameters that a legacy program writes again, with their last value. In PIR the ops that
  /// work in place say the same.
  std::vector<NamedValue> updates;
  OpBlock body;
};

}  // namespace graphc

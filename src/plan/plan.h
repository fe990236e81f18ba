#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/gemm.h"
#include "launch/launch.h"
#include "support/digest.h"
#include "tensor/attributes.h"
#include "tensor/tensor.h"

namespace graphc {

/// An index into Plan::buffers. A buffer is dense and row-major, and one step writes it.
using BufferId = int32_t;
inline constexpr BufferId no_buffer = -1;

struct Buffer {
  DType dtype = DType::opaque;
  Shape shape;
};

/// All of a buffer, under a shape with as many elements.
struct View {
  BufferId buffer = no_buffer;
  Shape shape;
};

/// An int32[1] output in which a kernel stores 1 if it meets an index out of range, and which it
/// otherwise leaves alone. No step reads it.
struct IndexFault {
  int32_t output = 0;  ///< A position in Step::outputs.
  int32_t op = -1;     ///< An index into Plan::ops, or -1 for the step's last op.
  Dim size;            ///< The extent that the index must stay within, in the plan's symbols.
};

struct Step;

/// Its steps may read the buffers and use the symbols of enclosing blocks.
struct StepBlock {
  std::vector<BufferId> arguments;  ///< A loop's values.
  std::vector<Symbol> binds;        ///< As Step::binds, from the arguments on each iteration.
  std::vector<Step> steps;
  std::vector<View> yields;
};

struct Step {
  enum class Kind : uint8_t {
    kernel,    ///< Launches Plan::groups[group], with `symbols`.
    gemm,      ///< Inputs A and B, output C.
    call,      ///< The op `name` with `attributes`: host code, or an op that cannot be run.
    evaluate,  ///< The reference evaluator runs `text`, whose dims are in the plan's symbols.
    branch,    ///< Input: the condition. Two blocks, whose yields become the outputs.
    loop,      ///< Inputs: the condition and the first values. The block yields the next of each.
    read,      ///< Binds `binds` to the elements of its input.
    check,     ///< Satisfies `constraints`, in order.
  };

  Kind kind = Kind::kernel;
  std::vector<View> inputs;
  std::vector<BufferId> outputs;
  /// Symbols that this step gives a value. Except in a `read`, each is a dim of an output's shape
  /// and takes the extent that the tensor turns out to have.
  std::vector<Symbol> binds;
  std::vector<int32_t> ops;  ///< Indices into Plan::ops of the ops that it computes, in run order.

  int32_t group = -1;
  int32_t subgraph = -1;
  std::vector<Dim> symbols;  ///< The value of each of its group's symbols.

  Gemm gemm;
  std::string name;
  /// False for a `call` that graphc could not lower, whatever host code shares its name.
  bool is_supported = true;
  Attributes attributes;
  std::string text;
  std::vector<StepBlock> blocks;
  std::vector<Constraint> constraints;

  /// A kernel outside all blocks that reads only constants, parameters that are never updated and
  /// the outputs of other such steps. It need run only once for each set of weights.
  bool is_setup = false;
  /// For the launch that splitting a sum adds: the size of the pieces, which pass through memory.
  std::optional<Dim> split_bytes;
  std::vector<IndexFault> faults;
  std::optional<Dim> bytes;  ///< What a kernel moves, where that is not all of its operands.
};

/// A group's key. Only the compiler reads the text, so a runtime outlives new primitives.
struct GroupKey {
  std::string text;
  Digest digest;  ///< Of `text`.
  std::vector<Symbol> symbols;
};

/// A unique group.
struct PlanGroup {
  GroupKey key;
  int uses = 0;
  /// One for each of Plan::architectures, once compiled.
  std::vector<CompiledKernel> kernels;
};

/// What became of an op of the source program.
struct PlanOp {
  enum class Class : uint8_t { fused, folded, library, unfused, control };

  std::string name;
  std::string layer_path;
  Class op_class = Class::folded;
  std::string reason;  ///< For library and unfused ops.
  std::string detail;
};

struct NamedView {
  std::string name;
  View view;
};

struct PlanConstant {
  BufferId buffer = no_buffer;
  Tensor tensor;
};

/// A compiled program: all that is needed to run it, apart from its weights.
struct Plan {
  int version = 1;  ///< 2 if a runtime that ignores the newer fields would go wrong.
  std::vector<std::string> architectures;
  std::vector<Buffer> buffers;
  /// Each dim of an input or a parameter is a constant or one symbol, which it binds.
  std::vector<NamedView> inputs;
  std::vector<NamedView> parameters;  ///< All of them, in the order of the weights file.
  std::vector<PlanConstant> constants;
  /// An int64 scalar that the runtime derives from the seed and the step; no_buffer if unused.
  BufferId generator = no_buffer;
  std::vector<Step> steps;
  std::vector<NamedView> outputs;
  /// What the named parameter or input holds after a run.
  std::vector<NamedView> updates;
  /// Whether a buffer's memory may serve another once its last reader has run.
  bool reuse_buffers = true;

  std::vector<PlanGroup> groups;  ///< In the order of first use.
  std::vector<PlanOp> ops;
  int subgraph_count = 0;
  /// What the fused ops would move with one kernel each.
  Dim unfused_bytes;
};

}  // namespace graphc

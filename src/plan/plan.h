#pragma once

#include <string>
#include <vector>

#include "graph/function.h"
#include "kernel/gemm.h"
#include "kernel/key.h"
#include "kernel/launch.h"
#include "program/attributes.h"
#include "program/tensor.h"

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
    evaluate,  ///< The reference evaluator runs `function`, whose dims are in the plan's symbols.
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
  std::vector<Dim> symbols;  ///< The value of each of symbols_of(key).

  Gemm gemm;
  std::string name;
  Attributes attributes;
  Function function;
  std::vector<StepBlock> blocks;
  std::vector<Constraint> constraints;
};

/// A unique group.
struct PlanGroup {
  Key key;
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

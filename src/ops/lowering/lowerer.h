#pragma once

#include <map>
#include <string>
#include <vector>

#include "ops/lower_program.h"
#include "ops/lowering/environment.h"
#include "ops/lowering/program_facts.h"
#include "ops/lowering/shape_cache.h"

namespace graphc {

/// One pass over a program, for one choice of input shapes. lowerer.cpp has the pass and plain
/// ops, left_out.cpp the ops that stay whole, and control_flow.cpp `if` and `while`.
class Lowerer {
public:
  Lowerer(const Program& program, const LoweringOptions& options, const OpTable& table,
          const ProgramFacts& facts);

  /// `shapes` are those of the inputs and then of the parameters.
  LoweredProgram run(const std::vector<Shape>& shapes);

private:
  using Results = std::vector<Tensors>;

  struct Checkpoint {
    Builder::Checkpoint graph;
    Environment::Mark values;
    size_t traffic = 0;
    size_t warnings = 0;
    int shape_cache_hits = 0;
    int depth = 0;
    Value iteration;
  };
  Checkpoint checkpoint() const;
  void roll_back(const Checkpoint& checkpoint);

  void declare_inputs(const std::vector<Shape>& shapes);
  void record_updates();

  void lower_ops(const OpBlock& block);
  void lower_op(const Op& op);
  bool lower_tuple_op(const Op& op);
  void lower_with_row(const Op& op, const OpRow& row);
  Results apply_row(const Op& op, const OpRow& row);
  std::vector<bool> used_results(const Op& op, const OpRow& row) const;
  void bind_results(const Op& op, const std::vector<InPlaceWrite>& writes, const Results& results);
  void record_traffic(const Op& op, const Results& results);
  Tensors operand_tensors(const Op& op) const;
  Value random_stream(const Op& op);
  /// Such as "op 'add' in layer /Net/Linear/".
  std::string describe(const Op& op) const;

  void record_forward_shapes(const Op& op, const Results& results);
  /// A shape for each tensor of each result, an absent result counting as one.
  std::optional<std::vector<Shape>> cached_gradient_shapes(const Op& op);
  void compare_with_cache(const Op& op, const Results& results);

  std::string exclusion_of(const Op& op) const;
  Results lower_excluded(const Op& op, const OpRow& row, const std::string& reason);
  void lower_unsupported(const Op& op, const std::string& detail);

  /// What attempts at a loop's body have shown. It only grows, so that attempts are few even
  /// where loops nest.
  struct LoopFacts {
    struct Carried {
      std::optional<std::pair<DType, int>> dtype_and_rank;  ///< Replaces a placeholder's.
      std::vector<bool> varies;                             ///< For each axis.

      /// Notes how the value that the body yields differs from the one that it took.
      void learn(Value argument, Value next);
      bool operator==(const Carried&) const = default;
    };
    std::vector<Carried> carried;  ///< The op's loop values, then those of `written`.
    Environment::Cells written;    ///< Outer cells that the body overwrites.
    bool draws_random_numbers = false;
    bool trusts_first_shapes = true;

    bool operator==(const LoopFacts&) const = default;
  };
  struct Arm {
    BlockId block = 0;
    Tensors yields;
    std::map<Environment::CellId, Value> written;
  };

  Value condition_of(ValueId value);
  void lower_if(const Op& op);
  Arm lower_arm(const OpBlock& block, const Tensors& other_yields);
  void lower_while(const Op& op);
  bool try_loop(const Op& op, LoopFacts& facts);
  Tensors first_loop_values(const Op& op, LoopFacts& facts);

  const Program& program_;
  const LoweringOptions& options_;
  const OpTable& table_;
  const ProgramFacts& facts_;

  Builder builder_;
  Environment values_;
  ShapeCache shape_cache_;
  int shape_cache_hits_ = 0;
  std::vector<std::string> warnings_;
  std::vector<std::pair<int32_t, Dim>> traffic_;  ///< Source ops, with bytes that they move.

  /// Paddle declared a wrong shape for some op, and derived later declarations from it.
  bool declared_shapes_are_stale_ = false;

  int depth_ = 0;  ///< The number of `if` and `while` ops around the current op.
  std::map<const Op*, LoopFacts> loops_;
  /// Tells the iterations of the enclosing loops apart; empty where nothing needs that.
  Value iteration_;
  int random_draws_ = 0;
  std::map<const Op*, uint64_t> salts_;
  std::map<uint64_t, uint64_t> salt_uses_;
};

}  // namespace graphc

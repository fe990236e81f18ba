#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/lower_program.h"
#include "ops/lowering/environment.h"
#include "ops/lowering/program_facts.h"
#include "ops/lowering/shape_cache.h"
#include "ops/lowering/tensor_list.h"

namespace graphc {

/// One pass over a program, for one choice of input shapes. lowerer.cpp has the pass and plain
/// ops, left_out.cpp the ops that stay whole, control_flow.cpp the ops that have blocks, and
/// list_ops.cpp those on lists.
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
  bool guess_at_least(const Op& op, const Dim& a, const Dim& b, bool likely,
                      std::string_view subject);
  OpSetting setting_of(const Op& op);
  /// Whether Paddle derived the op's declared shapes from one that was wrong.
  bool inherits_wrong_shape(const Op& op) const;
  /// Such as "op 'add' in layer /Net/Linear/".
  std::string describe(const Op& op) const;

  void record_forward_shapes(const Op& op, const Results& results);
  /// The declared type of each tensor of each result, or one null for an absent result.
  std::vector<const ValueType*> gradient_types(const Op& op) const;
  void compare_with_cache(const Op& op, const Results& results);

  std::string exclusion_of(const Op& op) const;
  Results lower_excluded(const Op& op, const OpRow& row, const std::string& reason);
  void lower_unsupported(const Op& op, const std::string& detail);

  bool is_list(ValueId value) const;
  ListFacts& facts_of_list(ValueId list);
  void note_element(ValueId list, Value element);
  Dim list_index(const Op& op, size_t operand, std::string_view attribute);
  bool lower_list_op(const Op& op);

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
    /// Outer cells that the body overwrites. Those of the lists that it uses come first.
    Environment::Cells written;
    size_t list_cells = 0;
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
  /// One tensor for each value, or two for a list.
  Tensors carried_tensors(std::span<const ValueId> values) const;
  /// Deals `tensors` out to `values`, as many to each as its model has. Returns the rest.
  Tensors define_like(std::span<const ValueId> values, std::span<const ValueId> models,
                      const Tensors& tensors);
  void lower_in_line(const Op& op, const OpBlock& block);
  void lower_pylayer(const Op& op);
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

  /// Values that may list the dims of a tensor whose shape Paddle declared wrongly.
  std::set<ValueId> doubtful_sizes_;
  int32_t input_symbol_count_ = 0;
  Bindings example_;  ///< The inputs' symbols at LoweringOptions::example_sizes.
  /// By family. Like LoopFacts, it outlives the attempts that are rolled back.
  std::map<ValueId, ListFacts> lists_;

  int depth_ = 0;  ///< The number of `if` and `while` ops around the current op.
  std::map<const Op*, LoopFacts> loops_;
  /// Tells the iterations of the enclosing loops apart; empty where nothing needs that.
  Value iteration_;
  int random_draws_ = 0;
  std::map<const Op*, uint64_t> salts_;
  std::map<uint64_t, uint64_t> salt_uses_;
};

}  // namespace graphc

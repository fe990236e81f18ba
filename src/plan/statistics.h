#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace graphc {

/// Visits steps in order, with a step's blocks right after it.
void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visit);

/// Such as "float32[S0, 64]".
std::string describe_type(const Plan& plan, const View& view);
/// The names of the program's ops that a step computes.
std::vector<std::string> op_names(const Plan& plan, const Step& step);
/// Each name once, in order, such as "add, multiply x2, relu". Past `most` names it says how many
/// more there are.
std::string describe_ops(const std::vector<std::string>& names, size_t most = SIZE_MAX);

/// For each group, the first step that launches it.
std::vector<const Step*> first_launches(const Plan& plan);
/// The size of each input that a kernel step reads and each output that it writes, unless the step
/// gives its own figure.
Dim bytes_moved(const Plan& plan, const Step& step);

/// The ops that share a name and a reason for staying out of kernels.
struct LeftOutOps {
  std::string op;
  std::string reason;
  int64_t count = 0;
};

inline constexpr int64_t nominal_dim = 128;

/// Their sum. If it has more terms than a Dim can hold, its value at the nominal sizes instead.
Dim add_up_bytes(const Plan& plan, const std::vector<Dim>& bytes);

/// Each loop body and both arms of a branch count once.
struct PlanStatistics {
  // Ops, apart from control flow.
  int64_t fused = 0;
  int64_t folded = 0;
  int64_t library = 0;
  int64_t unfused = 0;
  std::vector<LeftOutOps> left_out;  ///< By name.

  int64_t subgraphs = 0;
  int64_t unique_groups = 0;
  int64_t launches = 0;  ///< Without the setup steps, as are the bytes.
  int64_t setup_launches = 0;
  int64_t split_launches = 0;  ///< Those among `launches` that splitting a sum adds.

  struct Bytes {
    int64_t fused = 0;
    int64_t unfused = 0;  ///< With one kernel for each op.
  };
  std::optional<Bytes> bytes;         ///< Unless a dim is unknown.
  int64_t nominal_split_traffic = 0;  ///< The part of `nominal_bytes` that is pieces of sums.
  /// With every unknown dim at `nominal_dim`. Absent only if that overflows.
  std::optional<Bytes> nominal_bytes;

  int64_t total_ops() const { return fused + folded + library + unfused; }
};

PlanStatistics statistics_of(const Plan& plan);

}  // namespace graphc

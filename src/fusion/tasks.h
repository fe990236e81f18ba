#pragma once

#include <optional>
#include <vector>

#include "fusion/cut_points.h"
#include "kernel/axis_split.h"

namespace graphc {

using TaskId = int32_t;

/// How a task reads a stored value.
struct Read {
  enum class Kind : uint8_t {
    in_place,  ///< Each element where the task computes the element at the same position.
    spread,    ///< Each element over a row of `split`.
    other,
  };

  NodeId node = no_node;
  Kind kind = Kind::other;
  AxisSplit split;
};

/// The unit that grouping moves: a cut point with all that is computed for it, or a step.
struct Task {
  enum class Kind : uint8_t { elementwise, reduction, scan, sort, product, interpreted, step };

  Kind kind = Kind::step;
  BlockId block = root_block;
  /// The cut point or the step. An interpreted region has all its cut points here.
  std::vector<NodeId> roots;
  /// The primitives that it computes. Tasks that recompute a node each list it.
  std::vector<NodeId> members;
  std::vector<Read> reads;
  /// The tasks of its own block that must run first, including those that its blocks wait for.
  std::vector<TaskId> predecessors;
  /// It runs once, when the weights are loaded, and never shares a launch with one that does not.
  bool is_setup = false;

  bool is_compiled() const { return kind != Kind::step && kind != Kind::interpreted; }
};

struct Tasks {
  std::vector<Task> all;  ///< Each after its predecessors.
  /// By node: the task that gives it, or -1 for inputs, literals and what is not a cut point.
  std::vector<TaskId> of_node;
};

Tasks make_tasks(const Graph& graph, const LiveOrder& order, const Regions& regions,
                 const CutPoints& cuts);

}  // namespace graphc

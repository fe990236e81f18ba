#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

class OpContext;

enum class OpClass : uint8_t {
  fusible,  ///< Becomes primitives that kernels compute.
  library,  ///< A matrix product or a convolution: a step for a vendor library.
  host,     ///< Stays a step, but has host code, so that programs with it run.
};

/// "fusible", "library" or "host".
std::string_view op_class_name(OpClass op_class);

/// The result that becomes the new contents of an operand. Both may be tuples.
struct InPlaceWrite {
  int result = 0;
  int operand = 0;
};

using Lowering = std::function<void(OpContext&)>;

/// All that graphc knows about one op.
struct OpRow {
  std::string name;
  OpClass op_class = OpClass::fusible;
  /// What the op overwrites when its name ends in `_`. Absent operands and results are skipped.
  std::vector<InPlaceWrite> writes;
  Lowering lower;
};

class OpTable {
public:
  /// Adds a fusible op. The row for `x` also serves `x_`.
  void add(std::string name, Lowering lower, std::vector<InPlaceWrite> writes = {{0, 0}});
  void add(std::string name, OpClass op_class, Lowering lower,
           std::vector<InPlaceWrite> writes = {{0, 0}});

  /// Null for an unknown op.
  const OpRow* find(std::string_view name) const;
  const std::map<std::string, OpRow, std::less<>>& rows() const { return rows_; }

private:
  std::map<std::string, OpRow, std::less<>> rows_;
};

/// Every op that graphc knows. `if`, `while` and the tuple ops are structure, and have no row.
OpTable make_op_table();

}  // namespace graphc

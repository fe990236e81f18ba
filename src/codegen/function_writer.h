#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "codegen/ir/stmt.h"
#include "launch/launch.h"

namespace graphc {

using ir::Expr;
using ir::Level;

/// Nothing stands for a test that always holds.
inline bool differs_by_lane(const Expr& test) { return test && test->level != Level::shared; }

/// Builds the body of one `__global__` function: scopes, names and index arithmetic. It collects
/// the integer parameters that the arithmetic turns out to need.
class FunctionWriter {
public:
  /// Indices are unsigned numbers of `index_bits` bits, and each true value has its top bit clear.
  explicit FunctionWriter(int index_bits);

  ir::Type index_type() const { return index_bits_ == 32 ? ir::Type::u32 : ir::Type::u64; }
  int index_bits() const { return index_bits_; }

  // Scopes. A header is a For or an If.

  ir::Scope& scope() { return *current_; }
  /// Makes `scope` current, and returns the one that was.
  ir::Scope& move_to(ir::Scope& scope);
  /// Opens a scope ahead of the current loop over lanes, with a loop of its own if `lanes` > 1.
  void open(ir::Stmt::What header, int lanes = 1);
  void open_if(const Expr& condition, int lanes = 1) { open(ir::If{condition}, lanes); }
  void open_braces(int lanes = 1) { open(ir::If{}, lanes); }
  /// Opens a loop from 0 up to `end`, and returns its variable.
  Expr open_loop(const std::string& stem, const Expr& end, int unroll = ir::For::unroll_all,
                 int lanes = 1);
  /// Opens a scope inside the current loop over lanes.
  void open_in_lane(ir::Stmt::What header);
  /// Opens a scope that stands nowhere until it is given to place(). What the current scope gains
  /// meanwhile comes before it.
  [[nodiscard]] ir::Stmt open_unplaced(ir::Stmt::What header, int lanes = 1);
  void place(ir::Stmt statement) { current_->before.push_back(std::move(statement)); }
  void close() { current_ = current_->parent; }

  // Statements. Each goes into the loop over lanes, unless its level is `shared` or there is none.

  void add(ir::Stmt::What statement, Level level = Level::shared);
  /// Its level is at least `least`.
  void assign(const Expr& target, const Expr& value, Level least = Level::shared);
  void call(ir::Intrinsic intrinsic, std::vector<Expr> operands);
  void barrier() { add(ir::Barrier{}); }

  /// A variable that is yet to be declared: `stem`, with a number if that is taken.
  Expr new_name(const std::string& stem, ir::Type type, Level level = Level::shared);
  /// Declares a constant of the value's type.
  Expr define(const std::string& stem, const Expr& value, Level least = Level::shared);
  Expr define(const std::string& stem, ir::Type type, const Expr& value,
              Level least = Level::shared);
  /// Declares a variable or an array ahead of the loop over lanes.
  Expr declare(const std::string& stem, ir::Type type, const Expr& initial = {},
               std::vector<int> extents = {});
  /// Declares variables of the type of `like`, which may be a vector or a pointer.
  Expr declare_like(const std::string& stem, const ir::ExprNode& like, const Expr& initial = {},
                    std::vector<int> extents = {});
  Expr declare_vector(const std::string& stem, ir::Type type, int lanes);
  Expr declare_shared(const std::string& stem, ir::Type type, std::vector<int> extents,
                      int alignment = 0);
  /// As bytes. A function has at most one.
  Expr declare_dynamic_shared(int bytes, int alignment);
  int dynamic_shared_bytes() const { return dynamic_shared_bytes_; }
  int shared_bytes() const { return shared_bytes_; }

  // Indices.

  /// The variable of the loops over `lanes` lanes; 0 if there is just one.
  Dim lane(int lanes);
  /// Treats `value` as a variable in [0, extent). The caller makes that true wherever it is used.
  Dim variable(const Expr& value, const Dim& extent);
  size_t variable_count() const { return variables_.size(); }
  /// Declares such a variable.
  Dim define_variable(const std::string& stem, const Expr& value, const Dim& extent);
  /// `index`, or a variable for it where the algebra cannot see that it is below `extent`.
  Dim known_below(const Dim& index, const Dim& extent);
  /// `lane` if it has a variable of the lane loop, else `array` if it has the lane, else `shared`.
  Level level_of(const Dim& index) const;
  /// Declares the quotients and remainders that it needs, and gives the rest as an expression.
  Expr index(const Dim& index);
  /// The parameter that holds an index-free `value`.
  Expr parameter(const Dim& value, int bits,
                 ScalarArgument::Kind kind = ScalarArgument::Kind::value);

  const std::vector<ScalarArgument>& scalars() const { return scalars_; }
  const std::vector<Expr>& scalar_variables() const { return scalar_variables_; }
  const std::vector<ir::SharedArray>& shared_arrays() const { return shared_; }
  std::shared_ptr<const ir::Scope> body() const { return root_; }

private:
  ir::Stmt enter(ir::Stmt::What header, int lanes, bool in_lane_loop);
  Expr name_like(const std::string& stem, const ir::ExprNode& like, Level level);
  Expr term_code(const Term& term);
  Expr atom_code(const AtomPointer& atom);
  Expr division_code(const Atom& atom);

  int index_bits_;
  std::shared_ptr<ir::Scope> root_;
  ir::Scope* current_;
  std::map<std::string, int> name_counts_;
  std::vector<Expr> variables_;  ///< By index symbol.
  std::map<int, Dim> lanes_;
  std::map<std::pair<std::string, Dim>, Dim> bounded_;  ///< By a variable's name and extent.
  std::vector<ScalarArgument> scalars_;
  std::vector<Expr> scalar_variables_;
  std::vector<ir::SharedArray> shared_;
  int shared_bytes_ = 0;
  int dynamic_shared_bytes_ = 0;
};

}  // namespace graphc

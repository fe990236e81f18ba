#pragma once

#include <string>
#include <vector>

#include "codegen/scope.h"
#include "kernel/launch.h"

namespace graphc {

/// Writes the body of one `__global__` function: scopes, names and index arithmetic. It collects
/// the integer parameters that the arithmetic turns out to need.
class FunctionWriter {
public:
  using Level = Code::Level;

  /// Indices are unsigned numbers of `index_bits` bits, and each true value has its top bit clear.
  explicit FunctionWriter(int index_bits);

  const char* index_type() const { return index_bits_ == 32 ? "unsigned" : "unsigned long long"; }
  int index_bits() const { return index_bits_; }

  // Scopes and statements.

  Scope& scope() { return *current_; }
  /// Makes `scope` current, and returns the one that was.
  Scope& move_to(Scope& scope);
  /// Opens a scope ahead of the current loop over lanes, with a loop of its own if `lanes` > 1.
  void open(std::string header, int lanes = 1);
  /// Opens a scope inside the current loop over lanes.
  void open_in_lane(std::string header);
  void close() { current_ = current_->parent; }

  /// Adds a statement in the loop over lanes, unless `level` is `shared` or there is no loop.
  void add(std::string statement, Level level = Level::shared);
  /// `stem`, with a number if it is taken.
  std::string unique_name(const std::string& stem);
  /// Declares a constant, in the loop over lanes if its expression is not shared by them.
  Code define(const std::string& stem, const char* type, const Code& expression);

  // Indices.

  /// The variable of the loops over `lanes` lanes; 0 if there is just one.
  Dim lane(int lanes);
  /// Treats `name` as a variable in [0, extent). The caller makes that true wherever it is used.
  Dim variable(const Code& name, const Dim& extent);
  /// Declares such a variable.
  Dim define_variable(const std::string& stem, const Code& expression, const Dim& extent);
  /// `lane` if it has a variable of the lane loop, else `array` if it has the lane, else `shared`.
  Level level_of(const Dim& index) const;
  /// Declares the quotients and remainders that it needs, and gives the rest as an expression.
  Code index(const Dim& index);
  /// The name of a parameter that holds an index-free `value`.
  std::string parameter(const Dim& value, int bits,
                        ScalarArgument::Kind kind = ScalarArgument::Kind::value);

  /// Declares a `__shared__` array such as "float tile[32][33]".
  void declare_shared(const std::string& declaration, int bytes);
  int shared_bytes() const { return shared_bytes_; }

  const std::vector<ScalarArgument>& scalars() const { return scalars_; }
  const std::vector<std::string>& scalar_names() const { return scalar_names_; }
  std::string body() const;

private:
  void open_scope(std::string header, int lanes, bool in_lane_loop);
  std::string term_text(const Term& term);
  std::string atom_text(const AtomPointer& atom);
  std::string division_text(const Atom& atom);
  std::string operand_text(const Dim& index);

  int index_bits_;
  std::unique_ptr<Scope> root_;
  Scope* current_;
  std::map<std::string, int> name_counts_;
  std::vector<Code> variables_;  ///< By index symbol.
  std::map<int, Dim> lanes_;
  std::vector<ScalarArgument> scalars_;
  std::vector<std::string> scalar_names_;
  std::string shared_declarations_;
  int shared_bytes_ = 0;
};

}  // namespace graphc

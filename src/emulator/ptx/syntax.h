#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/ptx/type.h"

// A PTX module as it is written. Every view points into its text.
namespace graphc::emulator::ptx {

struct Operand {
  enum Kind {
    name,     ///< `%r1`, `!%p1` or `table+8`
    integer,  ///< `-3`
    real32,   ///< `0f3F800000`
    real64,   ///< `0d3FF0000000000000` or `1.0`
    address,  ///< `[%rd1+8]`; the base is the one element
    list,     ///< `{a, b}`, `(a, b)` or `a|b`
  };

  Kind kind = name;
  std::string_view text;  ///< A name's spelling.
  uint64_t bits = 0;      ///< A literal's value, or the offset after a name.
  bool negated = false;
  std::vector<Operand> elements;
};

/// An instruction, or a label if `mnemonic` is empty.
struct Statement {
  int line = 0;
  size_t scope = 0;
  std::string_view label;
  std::optional<Operand> guard;
  std::string_view mnemonic;
  std::vector<Operand> operands;
};

enum class Storage { reg, param, local, shared, global, branch_targets };

struct Declaration {
  int line = 0;
  Storage storage = Storage::reg;
  Type type;
  std::string_view name;
  uint64_t numbered = 0;        ///< `%r<9>` declares nine registers, from %r0.
  uint64_t elements = 1;        ///< 0 for an array without a size.
  std::vector<Operand> values;  ///< The initialiser, or the labels of a branch table.

  uint64_t bytes() const { return elements * type.bytes(); }
};

/// What one pair of braces declares.
struct Scope {
  std::optional<size_t> parent;
  std::vector<Declaration> declarations;
};

struct Function {
  int line = 0;
  std::string_view name;
  bool is_entry = false;
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  std::vector<uint64_t> most_threads;      ///< The extents after .maxntid.
  std::vector<uint64_t> required_threads;  ///< The extents after .reqntid.
  std::vector<Scope> scopes;
  std::vector<Statement> body;
};

struct Module {
  std::optional<int> capability;  ///< The number in `.target sm_80`.
  std::vector<Declaration> variables;
  std::vector<Function> functions;  ///< Those with a body.

  const Function* find(std::string_view name) const;
};

/// Throws Violation.
Module parse(std::string_view text);

}  // namespace graphc::emulator::ptx

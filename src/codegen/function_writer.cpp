#include "codegen/function_writer.h"

#include <algorithm>
#include <utility>

#include "shape/terms.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {

FunctionWriter::FunctionWriter(int index_bits)
    : index_bits_(index_bits), root_(std::make_unique<Scope>()), current_(root_.get()) {}

Scope& FunctionWriter::move_to(Scope& scope) { return *std::exchange(current_, &scope); }

void FunctionWriter::open_scope(std::string header, int lanes, bool in_lane_loop) {
  auto body = std::make_unique<Scope>(Scope{current_, lanes, in_lane_loop});
  auto& statements = in_lane_loop ? current_->in_lanes : current_->before;
  current_ = body.get();
  statements.push_back({std::move(header), std::move(body)});
}

void FunctionWriter::open(std::string header, int lanes) {
  open_scope(std::move(header), lanes, false);
}

void FunctionWriter::open_in_lane(std::string header) {
  open_scope(std::move(header), 1, current_->lanes > 1);
}

void FunctionWriter::add(std::string statement, Level level) {
  const bool in_lanes = level != Level::shared && current_->lanes > 1;
  (in_lanes ? current_->in_lanes : current_->before).push_back({std::move(statement)});
}

std::string FunctionWriter::unique_name(const std::string& stem) {
  const int count = ++name_counts_[stem];
  return count == 1 ? stem : fmt::format("{}_{}", stem, count);
}

Code FunctionWriter::define(const std::string& stem, const char* type, const Code& expression) {
  const std::string name = unique_name(stem);
  add(fmt::format("const {} {} = {};", type, name, expression.text), expression.level);
  const bool in_lanes = expression.level != Level::shared && current_->lanes > 1;
  return {name, in_lanes ? Level::lane : Level::shared};
}

Dim FunctionWriter::lane(int lanes) {
  const auto [entry, is_new] = lanes_.try_emplace(lanes);
  if (is_new) entry->second = variable({"l", Level::array}, lanes);
  return entry->second;
}

Dim FunctionWriter::variable(const Code& name, const Dim& extent) {
  variables_.push_back(name);
  return Dim::index(static_cast<int32_t>(variables_.size() - 1), extent);
}

Dim FunctionWriter::define_variable(const std::string& stem, const Code& expression,
                                    const Dim& extent) {
  return variable(define(stem, index_type(), expression), extent);
}

Code::Level FunctionWriter::level_of(const Dim& index) const {
  Level level = Level::shared;
  for (const Term& term : index.terms()) {
    for (const AtomPointer& atom : term.factors) {
      if (!atom->has_index) continue;
      level = std::max(level, atom->kind == Atom::Kind::symbol ? variables_[atom->symbol.id].level
                                                               : level_of(atom->left));
    }
  }
  return level;
}

Code FunctionWriter::index(const Dim& index) {
  std::vector<Term> terms = index.terms();
  if (index.constant() != 0 || terms.empty()) terms.push_back({index.constant(), {}});
  std::stable_sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
    return (a.coefficient > 0) > (b.coefficient > 0);
  });
  std::string text = terms[0].coefficient < 0 ? "0" : "";
  for (const Term& term : terms) {
    if (!text.empty()) text += term.coefficient < 0 ? " - " : " + ";
    text += term_text(term);
  }
  return {text, level_of(index)};
}

std::string FunctionWriter::term_text(const Term& term) {
  std::vector<std::string> pieces;
  for (const AtomPointer& factor : term.factors) pieces.push_back(atom_text(factor));
  const auto bits = static_cast<uint64_t>(term.coefficient);
  const uint64_t magnitude = term.coefficient < 0 ? 0 - bits : bits;
  if (magnitude != 1 || pieces.empty()) {
    pieces.push_back(fmt::format("{}{}", magnitude, index_bits_ == 32 ? "u" : "ull"));
  }
  return join(pieces, " * ");
}

std::string FunctionWriter::atom_text(const AtomPointer& atom) {
  if (!atom->has_index) return parameter(to_dim(atom), index_bits_);
  if (atom->kind == Atom::Kind::symbol) return variables_[atom->symbol.id].text;

  const Dim whole = to_dim(atom);
  if (const Code* known = current_->find(no_node, whole)) return known->text;
  const Code expression{division_text(*atom), level_of(whole)};
  const Code name =
      define(atom->kind == Atom::Kind::mod ? "rest" : "part", index_type(), expression);
  current_->known[{no_node, whole}] = name;
  return name.text;
}

std::string FunctionWriter::operand_text(const Dim& operand) {
  const std::string text = index(operand).text;
  return text.find(' ') == std::string::npos ? text : "(" + text + ")";
}

std::string FunctionWriter::division_text(const Atom& atom) {
  const bool is_mod = atom.kind == Atom::Kind::mod;
  ensure(is_mod || atom.kind == Atom::Kind::floor_div,
         "an index has only quotients and remainders");
  // The compiler turns a constant divisor into a multiplication by itself.
  if (atom.right.is_constant()) {
    const std::string dividend = operand_text(atom.left);
    return fmt::format("{} {} {}", dividend, is_mod ? '%' : '/', index(atom.right).text);
  }
  if (is_mod) {
    const Dim quotient = make_atom(Atom::Kind::floor_div, atom.left, atom.right);
    return index(atom.left - quotient * atom.right).text;
  }
  const std::string dividend = index(atom.left).text;
  const std::string multiplier =
      parameter(atom.right, index_bits_, ScalarArgument::Kind::divide_multiplier);
  const std::string shift = parameter(atom.right, 32, ScalarArgument::Kind::divide_shift);
  return fmt::format("quotient({}, {}, {})", dividend, multiplier, shift);
}

std::string FunctionWriter::parameter(const Dim& value, int bits, ScalarArgument::Kind kind) {
  for (size_t i = 0; i < scalars_.size(); ++i) {
    if (scalars_[i].kind == kind && scalars_[i].bits == bits && scalars_[i].value == value) {
      return scalar_names_[i];
    }
  }
  const char* stem = kind == ScalarArgument::Kind::value               ? "size"
                     : kind == ScalarArgument::Kind::divide_multiplier ? "multiplier"
                                                                       : "shift";
  scalars_.push_back({kind, value, bits});
  scalar_names_.push_back(unique_name(stem));
  return scalar_names_.back();
}

void FunctionWriter::declare_shared(const std::string& declaration, int bytes) {
  shared_declarations_ += fmt::format("  __shared__ {};\n", declaration);
  shared_bytes_ += bytes;
}

std::string FunctionWriter::body() const {
  std::string text = shared_declarations_;
  root_->print(text, 1);
  return text;
}

}  // namespace graphc

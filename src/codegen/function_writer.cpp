#include "codegen/function_writer.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "shape/terms.h"
#include "support/error.h"

namespace graphc {

FunctionWriter::FunctionWriter(int index_bits)
    : index_bits_(index_bits), root_(std::make_shared<ir::Scope>()), current_(root_.get()) {}

ir::Scope& FunctionWriter::move_to(ir::Scope& scope) { return *std::exchange(current_, &scope); }

ir::Stmt FunctionWriter::enter(ir::Stmt::What header, int lanes, bool in_lane_loop) {
  auto body = std::make_unique<ir::Scope>(ir::Scope{current_, lanes, in_lane_loop});
  current_ = body.get();
  return {std::move(header), std::move(body)};
}

void FunctionWriter::open(ir::Stmt::What header, int lanes) {
  ir::Scope& outer = *current_;
  outer.before.push_back(enter(std::move(header), lanes, false));
}

Expr FunctionWriter::open_loop(const std::string& stem, const Expr& end, int unroll, int lanes) {
  if (end->number == 1) {
    open_braces(lanes);
    return ir::unsigned_literal(std::max(end->type, ir::Type::u32), 0);
  }
  Expr counter = new_name(stem, std::max(end->type, ir::Type::u32));
  open(ir::For{counter, 0, counter < end, counter + 1, unroll}, lanes);
  return counter;
}

void FunctionWriter::open_in_lane(ir::Stmt::What header) {
  ir::Scope& outer = *current_;
  (outer.lanes > 1 ? outer.in_lanes : outer.before)
      .push_back(enter(std::move(header), 1, outer.lanes > 1));
}

ir::Stmt FunctionWriter::open_unplaced(ir::Stmt::What header, int lanes) {
  return enter(std::move(header), lanes, false);
}

void FunctionWriter::add(ir::Stmt::What statement, Level level) {
  const bool in_lanes = level != Level::shared && current_->lanes > 1;
  (in_lanes ? current_->in_lanes : current_->before).push_back({std::move(statement)});
}

void FunctionWriter::assign(const Expr& target, const Expr& value, Level least) {
  add(ir::Store{target, value}, std::max({least, target->level, value->level}));
}

void FunctionWriter::call(ir::Intrinsic intrinsic, std::vector<Expr> operands) {
  const Expr made = ir::call(intrinsic, ir::Type::none, std::move(operands));
  add(ir::Call{made}, made->level);
}

Expr FunctionWriter::name_like(const std::string& stem, const ir::ExprNode& like, Level level) {
  const int count = ++name_counts_[stem];
  return Expr({.type = like.type,
               .text = count == 1 ? stem : fmt::format("{}_{}", stem, count),
               .level = level,
               .lanes = like.lanes,
               .is_pointer = like.is_pointer,
               .is_read_only = like.is_pointer && like.is_read_only});
}

Expr FunctionWriter::new_name(const std::string& stem, ir::Type type, Level level) {
  return name_like(stem, {.type = type}, level);
}

Expr FunctionWriter::define(const std::string& stem, const Expr& value, Level least) {
  return define(stem, value->type, value, least);
}

Expr FunctionWriter::define(const std::string& stem, ir::Type type, const Expr& value,
                            Level least) {
  if (value->number >= 0 && value->type == type) return value;
  const bool in_lanes = std::max(least, value->level) != Level::shared && current_->lanes > 1;
  Expr name = name_like(stem,
                        {.type = type,
                         .lanes = value->lanes,
                         .is_pointer = value->is_pointer,
                         .is_read_only = value->is_read_only},
                        in_lanes ? Level::lane : Level::shared);
  add(ir::Let{name, value}, name->level);
  return name;
}

Expr FunctionWriter::declare(const std::string& stem, ir::Type type, const Expr& initial,
                             std::vector<int> extents) {
  return declare_like(stem, {.type = type}, initial, std::move(extents));
}

Expr FunctionWriter::declare_like(const std::string& stem, const ir::ExprNode& like,
                                  const Expr& initial, std::vector<int> extents) {
  Expr name = name_like(stem, like, Level::shared);
  add(ir::Alloc{name, std::move(extents), initial});
  return name;
}

Expr FunctionWriter::declare_vector(const std::string& stem, ir::Type type, int lanes) {
  return declare_like(stem, {.type = type, .lanes = lanes});
}

Expr FunctionWriter::declare_shared(const std::string& stem, ir::Type type,
                                    std::vector<int> extents, int alignment) {
  shared_bytes_ +=
      std::accumulate(extents.begin(), extents.end(), ir::size_of(type), std::multiplies<>());
  shared_.push_back({new_name(stem, type), std::move(extents), alignment});
  return shared_.back().variable;
}

Expr FunctionWriter::declare_dynamic_shared(int bytes, int alignment) {
  dynamic_shared_bytes_ = bytes;
  shared_.push_back({new_name("dynamic_shared", ir::Type::u8), {}, alignment});
  return shared_.back().variable;
}

Dim FunctionWriter::lane(int lanes) {
  const auto [entry, is_new] = lanes_.try_emplace(lanes);
  if (is_new) entry->second = variable(ir::lane_index(), lanes);
  return entry->second;
}

Dim FunctionWriter::variable(const Expr& value, const Dim& extent) {
  variables_.push_back(value);
  return Dim::index(static_cast<int32_t>(variables_.size() - 1), extent);
}

Dim FunctionWriter::define_variable(const std::string& stem, const Expr& value, const Dim& extent) {
  return variable(define(stem, index_type(), value), extent);
}

Dim FunctionWriter::known_below(const Dim& index, const Dim& extent) {
  if (provably_at_least(extent - 1, index)) return index;
  // The same index gives the same variable, so that what is computed from it is found again.
  constexpr NodeId whole_index = -2;
  if (current_->find(whole_index, index) == nullptr) {
    const Expr name = define("along", index_type(), this->index(index));
    current_->known[{whole_index, index}] = name;
  }
  const Expr name = *current_->find(whole_index, index);
  const auto [entry, is_new] = bounded_.try_emplace({name->text, extent});
  if (is_new) entry->second = variable(name, extent);
  return entry->second;
}

Level FunctionWriter::level_of(const Dim& index) const {
  Level level = Level::shared;
  for (const Term& term : index.terms()) {
    for (const AtomPointer& atom : term.factors) {
      if (!atom->has_index) continue;
      level = std::max(level, atom->kind == Atom::Kind::symbol ? variables_[atom->symbol.id]->level
                                                               : level_of(atom->left));
    }
  }
  return level;
}

Expr FunctionWriter::index(const Dim& index) {
  std::vector<Term> terms = index.terms();
  if (index.constant() != 0 || terms.empty()) terms.push_back({index.constant(), {}});
  std::stable_sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
    return (a.coefficient > 0) > (b.coefficient > 0);
  });
  Expr sum = terms[0].coefficient < 0 ? Expr(0) : Expr();
  for (const Term& term : terms) {
    const Expr magnitude = term_code(term);
    sum = !sum ? magnitude : term.coefficient < 0 ? sum - magnitude : sum + magnitude;
  }
  return sum;
}

Expr FunctionWriter::term_code(const Term& term) {
  Expr product;
  const auto multiply = [&](const Expr& factor) { product = product ? product * factor : factor; };
  for (const AtomPointer& factor : term.factors) multiply(atom_code(factor));
  const auto bits = static_cast<uint64_t>(term.coefficient);
  const uint64_t magnitude = term.coefficient < 0 ? 0 - bits : bits;
  if (magnitude != 1 || !product) multiply(ir::unsigned_literal(index_type(), magnitude));
  return product;
}

Expr FunctionWriter::atom_code(const AtomPointer& atom) {
  if (!atom->has_index) return parameter(to_dim(atom), index_bits_);
  if (atom->kind == Atom::Kind::symbol) return variables_[atom->symbol.id];

  const Dim whole = to_dim(atom);
  if (const Expr* known = current_->find(no_node, whole)) return *known;
  const Expr value = division_code(*atom);
  return current_->known[{no_node, whole}] =
             define(atom->kind == Atom::Kind::mod ? "rest" : "part", index_type(), value);
}

Expr FunctionWriter::division_code(const Atom& atom) {
  const bool is_mod = atom.kind == Atom::Kind::mod;
  ensure(is_mod || atom.kind == Atom::Kind::floor_div,
         "an index has only quotients and remainders");
  // The compiler turns a constant divisor into a multiplication by itself.
  if (atom.right.is_constant()) {
    const Expr dividend = index(atom.left);
    return is_mod ? dividend % index(atom.right) : dividend / index(atom.right);
  }
  if (is_mod) {
    const Dim quotient = make_atom(Atom::Kind::floor_div, atom.left, atom.right);
    return index(atom.left - quotient * atom.right);
  }
  return ir::call(ir::Intrinsic::quotient, index_type(),
                  {index(atom.left),
                   parameter(atom.right, index_bits_, ScalarArgument::Kind::divide_multiplier),
                   parameter(atom.right, 32, ScalarArgument::Kind::divide_shift)});
}

Expr FunctionWriter::parameter(const Dim& value, int bits, ScalarArgument::Kind kind) {
  for (size_t i = 0; i < scalars_.size(); ++i) {
    if (scalars_[i].kind == kind && scalars_[i].bits == bits && scalars_[i].value == value) {
      return scalar_variables_[i];
    }
  }
  const char* stem = kind == ScalarArgument::Kind::value               ? "size"
                     : kind == ScalarArgument::Kind::divide_multiplier ? "multiplier"
                                                                       : "shift";
  scalars_.push_back({kind, value, bits});
  return scalar_variables_.emplace_back(new_name(stem, bits == 64 ? ir::Type::u64 : ir::Type::u32));
}

}  // namespace graphc

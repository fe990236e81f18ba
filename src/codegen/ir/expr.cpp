#include "codegen/ir/expr.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace graphc::ir {
namespace {

using Kind = ExprNode::Kind;

bool gives_bool(Op op) {
  return op == Op::lt || op == Op::le || op == Op::gt || op == Op::ge || op == Op::eq ||
         op == Op::ne || op == Op::logical_not || op == Op::logical_and || op == Op::logical_or;
}

ExprNode pointing_like(ExprNode node, const Expr& pointer) {
  node.is_pointer = pointer->is_pointer;
  node.is_read_only = pointer->is_read_only;
  return node;
}

/// No sum or product of two such numbers overflows an int64, and the larger results are not folded.
constexpr int64_t largest_number = INT32_MAX;

Expr integer_literal(Type type, int64_t number) {
  const char* suffix = type == Type::u64 ? "ull" : type == Type::u32 ? "u" : "";
  return Expr(
      {.type = type, .text = std::to_string(number) + suffix, .number = static_cast<int>(number)});
}

int64_t computed(Op op, int64_t a, int64_t b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return b == 0 ? -1 : a / b;
    case Op::rem: return b == 0 ? -1 : a % b;
    case Op::bit_xor: return a ^ b;
    default: return -1;
  }
}

/// Nothing where the operation must stay.
Expr folded(Op op, Type type, const Expr& a, const Expr& b) {
  if ((type != Type::i32 && type != Type::u32 && type != Type::u64) || a->is_pointer) return {};
  if (a->number >= 0 && b->number >= 0) {
    const int64_t result = computed(op, a->number, b->number);
    return result >= 0 && result <= largest_number ? integer_literal(type, result) : Expr();
  }
  if ((op == Op::rem && b->number == 1) || (op == Op::mul && (a->number == 0 || b->number == 0)))
    return integer_literal(type, 0);
  const int neutral = op == Op::add || op == Op::sub || op == Op::bit_xor ? 0
                      : op == Op::mul || op == Op::div                    ? 1
                                                                          : -2;
  if (b->number == neutral && a->type == type) return a;
  const bool commutes = op != Op::sub && op != Op::div;
  return commutes && a->number == neutral && b->type == type ? b : Expr();
}

}  // namespace

int size_of(Type type) {
  switch (type) {
    case Type::none: return 0;
    case Type::boolean:
    case Type::i8:
    case Type::u8: return 1;
    case Type::i16:
    case Type::u16: return 2;
    case Type::i32:
    case Type::u32:
    case Type::f32: return 4;
    case Type::i64:
    case Type::u64:
    case Type::f64: return 8;
  }
  return 0;
}

Expr::Expr(int number)
    : Expr(number >= 0 ? integer_literal(Type::i32, number)
                       : literal(Type::i32, std::to_string(number))) {}

Expr::Expr(ExprNode node) {
  for (const Expr& operand : node.operands) {
    ensure(static_cast<bool>(operand), "an expression has all its operands");
    node.level = std::max(node.level, operand->level);
  }
  node_ = std::make_shared<const ExprNode>(std::move(node));
}

Expr Expr::operator[](const Expr& index) const {
  return Expr({.kind = Kind::element,
               .type = node_->type,
               .operands = {*this, index},
               .lanes = node_->lanes,
               .is_read_only = node_->is_read_only});
}

Expr literal(Type type, std::string spelling) {
  if (spelling.starts_with('-')) spelling = "(" + spelling + ")";
  return variable(type, std::move(spelling));
}

Expr unsigned_literal(Type type, uint64_t number) {
  if (number <= largest_number) return integer_literal(type, static_cast<int64_t>(number));
  return literal(type, std::to_string(number) + (type == Type::u64 ? "ull" : "u"));
}

Expr variable(Type type, std::string name, Level level) {
  return Expr({.type = type, .text = std::move(name), .level = level});
}

Expr lane_index() { return variable(Type::i32, "l", Level::array); }
Expr thread_index(char axis) { return variable(Type::u32, std::string("threadIdx.") + axis); }
Expr block_extent(char axis) { return variable(Type::u32, std::string("blockDim.") + axis); }
Expr block_index() { return variable(Type::u32, "blockIdx.x"); }

Expr operation(Op op, std::vector<Expr> operands) {
  const Expr first = operands.front();
  const bool keeps_left_type = op == Op::shl || op == Op::shr;
  const Type right = keeps_left_type ? Type::i32 : operands.back()->type;
  const Type type = gives_bool(op)      ? Type::boolean
                    : first->is_pointer ? first->type
                                        : std::max({Type::i32, first->type, right});
  if (operands.size() == 2) {
    if (Expr simpler = folded(op, type, first, operands[1])) return simpler;
  }
  ExprNode node{.kind = Kind::operation, .type = type, .operands = std::move(operands), .op = op};
  return Expr(gives_bool(op) ? std::move(node) : pointing_like(std::move(node), first));
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  const Type type = std::max(if_true->type, if_false->type);
  return Expr(pointing_like({Kind::select, type, {condition, if_true, if_false}}, if_true));
}

Expr cast(Type type, const Expr& value) {
  const bool is_index = type == Type::u32 && value->type == type && !value->is_pointer;
  return is_index ? value : Expr({Kind::cast, type, {value}});
}

Expr pointer_cast(Type type, const Expr& pointer) {
  return Expr(pointing_like({Kind::cast, type, {pointer}}, pointer));
}

Expr call(Intrinsic intrinsic, Type result, std::vector<Expr> operands) {
  return Expr({.kind = Kind::call,
               .type = result,
               .operands = std::move(operands),
               .intrinsic = intrinsic});
}

Expr math(const std::string& name, std::vector<Expr> operands) {
  const Type type = operands.front()->type;
  return Expr({Kind::call, type, std::move(operands), type == Type::f32 ? name + "f" : name});
}

Expr vector_lane(const Expr& vector, const Expr& index) {
  if (vector->lanes == 1) return vector;
  return Expr({Kind::vector_lane, vector->type, {vector, index}});
}

Expr address_of(const Expr& element) {
  return Expr({.kind = Kind::address,
               .type = element->type,
               .operands = {element},
               .is_pointer = true,
               .is_read_only = element->is_read_only});
}

Expr load_vector(const Expr& pointer, int lanes) {
  if (lanes == 1) return pointer->kind == Kind::address ? pointer->operands[0] : pointer[0];
  return Expr(
      {.kind = Kind::load_vector, .type = pointer->type, .operands = {pointer}, .lanes = lanes});
}

Expr both(const Expr& a, const Expr& b) {
  if (!a) return b;
  return b ? operation(Op::logical_and, {a, b}) : a;
}

}  // namespace graphc::ir

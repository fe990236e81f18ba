#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "codegen/ir/intrinsics.h"

// The expressions of a kernel. They mean what the same expression means in C++.
namespace graphc::ir {

/// In the order of C's promotions. A 16-bit float is its bits, a u16.
enum class Type : uint8_t { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

int size_of(Type type);

/// A thread may work on a vector of neighbouring elements, its lanes.
enum class Level : uint8_t {
  shared,  ///< The same for all lanes.
  array,   ///< Depends on the lane, but on nothing that is declared in the loop over the lanes.
  lane,    ///< Declared inside that loop.
};

// clang-format off
enum class Op : uint8_t {
  neg, bit_not, logical_not, mul, div, rem, add, sub, shl, shr, lt, le, gt, ge, eq, ne,
  bit_and, bit_xor, bit_or, logical_and, logical_or
};
// clang-format on

class Expr;

struct ExprNode {
  enum class Kind : uint8_t {
    name,         ///< A variable or a literal, spelled `text`.
    operation,    ///< `op`, of one or two operands.
    select,       ///< (condition, if true, if false)
    cast,         ///< To the node's own type, which may be a pointer.
    call,         ///< Of `intrinsic`; of the math function `text` for Intrinsic::math.
    element,      ///< (array or pointer, index)
    vector_lane,  ///< (vector, index)
    address,      ///< Of an element.
    load_vector,  ///< (pointer), which is aligned to the vector.
  };

  Kind kind = Kind::name;
  Type type = Type::none;  ///< Of an array, a vector or a pointer: that of its elements.
  std::vector<Expr> operands;
  std::string text;
  Level level = Level::shared;
  Op op = Op::add;
  Intrinsic intrinsic = Intrinsic::math;
  int lanes = 1;  ///< More than 1 for a vector.
  bool is_pointer = false;
  bool is_read_only = false;  ///< Of a pointer.
  int number = -1;  ///< The value of an integer literal that is neither negative nor large.
};

/// An immutable tree, or nothing. Its level is the highest of its operands'.
class Expr {
public:
  Expr() = default;
  Expr(int number);
  explicit Expr(ExprNode node);

  explicit operator bool() const { return node_ != nullptr; }
  const ExprNode* operator->() const { return node_.get(); }
  const ExprNode& operator*() const { return *node_; }
  bool is_same_as(const Expr& other) const { return node_ == other.node_; }

  Expr operator[](const Expr& index) const;

private:
  std::shared_ptr<const ExprNode> node_;
};

Expr literal(Type type, std::string spelling);
/// A number that is not negative, as a u32 or a u64.
Expr unsigned_literal(Type type, uint64_t number);
Expr variable(Type type, std::string name, Level level = Level::shared);

/// The variable of every loop over lanes.
Expr lane_index();
// `axis` is 'x' or 'y'.
Expr thread_index(char axis = 'x');
Expr block_extent(char axis = 'x');
Expr block_index();

/// Folds integer literals, and drops what changes neither the value nor the type.
Expr operation(Op op, std::vector<Expr> operands);
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);
Expr cast(Type type, const Expr& value);
Expr pointer_cast(Type type, const Expr& pointer);
Expr call(Intrinsic intrinsic, Type result, std::vector<Expr> operands);
/// A function of CUDA's math library, by its name for doubles, on operands of one type.
Expr math(const std::string& name, std::vector<Expr> operands);
Expr vector_lane(const Expr& vector, const Expr& index);
Expr address_of(const Expr& element);
/// With one lane, a plain element.
Expr load_vector(const Expr& pointer, int lanes);
/// `a && b`, where nothing stands for true.
Expr both(const Expr& a, const Expr& b);

#define GRAPHC_BINARY_OPERATOR(symbol, name) \
  inline Expr operator symbol(const Expr& a, const Expr& b) { return operation(Op::name, {a, b}); }
GRAPHC_BINARY_OPERATOR(*, mul)
GRAPHC_BINARY_OPERATOR(/, div)
GRAPHC_BINARY_OPERATOR(%, rem)
GRAPHC_BINARY_OPERATOR(+, add)
GRAPHC_BINARY_OPERATOR(-, sub)
GRAPHC_BINARY_OPERATOR(<<, shl)
GRAPHC_BINARY_OPERATOR(>>, shr)
GRAPHC_BINARY_OPERATOR(<, lt)
GRAPHC_BINARY_OPERATOR(<=, le)
GRAPHC_BINARY_OPERATOR(>, gt)
GRAPHC_BINARY_OPERATOR(>=, ge)
GRAPHC_BINARY_OPERATOR(&, bit_and)
GRAPHC_BINARY_OPERATOR(^, bit_xor)
GRAPHC_BINARY_OPERATOR(|, bit_or)
#undef GRAPHC_BINARY_OPERATOR

inline Expr operator-(const Expr& a) { return operation(Op::neg, {a}); }
// These have names, since their symbols would read as questions about the trees themselves.
inline Expr equal(const Expr& a, const Expr& b) { return operation(Op::eq, {a, b}); }
inline Expr not_equal(const Expr& a, const Expr& b) { return operation(Op::ne, {a, b}); }
inline Expr either(const Expr& a, const Expr& b) { return operation(Op::logical_or, {a, b}); }
inline Expr logical_not(const Expr& a) { return operation(Op::logical_not, {a}); }

}  // namespace graphc::ir

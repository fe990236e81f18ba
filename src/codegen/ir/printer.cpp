#include "codegen/ir/printer.h"

#include <fmt/core.h>

#include <set>

#include "support/error.h"
#include "support/text.h"

namespace graphc::ir {
namespace {

using Kind = ExprNode::Kind;

// How tightly each form binds.
constexpr int postfix_rank = 13;
constexpr int prefix_rank = 12;
constexpr int product_rank = 11;
constexpr int sum_rank = 10;
constexpr int select_rank = 1;

struct OpText {
  const char* symbol;
  int rank;
  /// Readers know how sums and products nest. Inside these, they get brackets anyway.
  bool brackets_operands = false;
};

OpText text_of(Op op) {
  switch (op) {
    case Op::neg: return {"-", prefix_rank};
    case Op::bit_not: return {"~", prefix_rank};
    case Op::logical_not: return {"!", prefix_rank};
    case Op::mul: return {"*", product_rank};
    case Op::div: return {"/", product_rank};
    case Op::rem: return {"%", product_rank};
    case Op::add: return {"+", sum_rank};
    case Op::sub: return {"-", sum_rank};
    case Op::shl: return {"<<", 9, true};
    case Op::shr: return {">>", 9, true};
    case Op::lt: return {"<", 8};
    case Op::le: return {"<=", 8};
    case Op::gt: return {">", 8};
    case Op::ge: return {">=", 8};
    case Op::eq: return {"==", 7};
    case Op::ne: return {"!=", 7};
    case Op::bit_and: return {"&", 6, true};
    case Op::bit_xor: return {"^", 5, true};
    case Op::bit_or: return {"|", 4, true};
    case Op::logical_and: return {"&&", 3};
    case Op::logical_or: return {"||", 2};
  }
  throw InternalError("an operator has no symbol");
}

const char* name_of(Type type) {
  switch (type) {
    case Type::none: return "void";
    case Type::boolean: return "bool";
    case Type::i8: return "signed char";
    case Type::u8: return "unsigned char";
    case Type::i16: return "short";
    case Type::u16: return "unsigned short";
    case Type::i32: return "int";
    case Type::u32: return "unsigned";
    case Type::i64: return "long long";
    case Type::u64: return "unsigned long long";
    case Type::f32: return "float";
    case Type::f64: return "double";
  }
  throw InternalError("a type has no name");
}

std::string extents_text(const std::vector<int>& extents) {
  std::string text;
  for (const int extent : extents) text += fmt::format("[{}]", extent);
  return text;
}

class Printer {
public:
  std::string run(const std::vector<KernelFunction>& functions) {
    for (const KernelFunction& function : functions) print(function);
    std::string prelude;
    for (const Intrinsic intrinsic : called_) {
      const std::string_view definition = ir::text_of(intrinsic).definition;
      if (!definition.empty()) (prelude += definition) += "\n";
    }
    return prelude + out_;
  }

private:
  std::string type_of(const Expr& value) {
    const char* element = name_of(value->type);
    if (value->is_pointer)
      return fmt::format("{}{}*", value->is_read_only ? "const " : "", element);
    if (value->lanes == 1) return element;
    called_.insert(Intrinsic::store_vector);
    return fmt::format("Vector<{}, {}>", element, value->lanes);
  }

  /// In brackets if it binds less tightly than `least_rank`.
  std::string text(const Expr& expr, int least_rank = 0) {
    const auto [spelling, rank] = ranked_text(expr);
    return rank < least_rank ? "(" + spelling + ")" : spelling;
  }

  std::pair<std::string, int> ranked_text(const Expr& expr) {
    const std::vector<Expr>& operands = expr->operands;
    switch (expr->kind) {
      case Kind::name: return {expr->text, postfix_rank};
      case Kind::operation: return operation_text(expr);
      case Kind::select:
        return {fmt::format("{} ? {} : {}", text(operands[0], select_rank + 1),
                            text(operands[1], select_rank + 1), text(operands[2], select_rank)),
                select_rank};
      case Kind::cast:
        return {fmt::format("({}){}", type_of(expr), text(operands[0], prefix_rank)), prefix_rank};
      case Kind::call: return {call_text(expr), postfix_rank};
      case Kind::element:
        return {fmt::format("{}[{}]", text(operands[0], postfix_rank), text(operands[1])),
                postfix_rank};
      case Kind::vector_lane:
        return {fmt::format("{}.lane[{}]", text(operands[0], postfix_rank), text(operands[1])),
                postfix_rank};
      case Kind::address: return {"&" + text(operands[0], postfix_rank), prefix_rank};
      case Kind::load_vector:
        called_.insert(Intrinsic::store_vector);
        return {fmt::format("load_vector<{}>({})", expr->lanes, text(operands[0])), postfix_rank};
    }
    throw InternalError("an expression is of no kind");
  }

  std::pair<std::string, int> operation_text(const Expr& expr) {
    const OpText op = text_of(expr->op);
    const std::vector<Expr>& operands = expr->operands;
    if (operands.size() == 1) return {op.symbol + text(operands[0], postfix_rank), op.rank};
    const std::string left = text(operands[0], op.brackets_operands ? prefix_rank : op.rank);
    const std::string right = text(operands[1], op.brackets_operands ? prefix_rank : op.rank + 1);
    return {fmt::format("{} {} {}", left, op.symbol, right), op.rank};
  }

  std::string call_text(const Expr& call) {
    called_.insert(call->intrinsic);
    std::vector<std::string> arguments;
    arguments.reserve(call->operands.size());
    for (const Expr& operand : call->operands) arguments.push_back(text(operand));
    const std::string_view name =
        call->intrinsic == Intrinsic::math ? call->text : ir::text_of(call->intrinsic).name;
    return fmt::format("{}({})", name, join(arguments, ", "));
  }

  std::string assignment(const Expr& target, const Expr& value) {
    const bool updates = value->kind == Kind::operation && value->operands.size() == 2 &&
                         value->operands[0].is_same_as(target) &&
                         text_of(value->op).rank >= sum_rank;
    return fmt::format("{} {}= {}", text(target), updates ? text_of(value->op).symbol : "",
                       text(updates ? value->operands[1] : value));
  }

  void line(std::string_view content) {
    if (!content.starts_with('#')) out_.append(static_cast<size_t>(2) * depth_, ' ');
    (out_ += content) += '\n';
  }

  void print(const Let& let, const Scope*) {
    const std::string type = type_of(let.variable);
    line(fmt::format("{} {} = {};", let.variable->is_pointer ? type + " const" : "const " + type,
                     let.variable->text, text(let.value)));
  }

  void print(const Alloc& alloc, const Scope*) {
    const std::string& name = alloc.variable->text;
    const bool has_value = alloc.initial && alloc.extents.empty();
    line(fmt::format("{} {}{}{};", type_of(alloc.variable), name, extents_text(alloc.extents),
                     has_value ? " = " + text(alloc.initial) : ""));
    if (has_value || !alloc.initial) return;
    std::string element = name;
    for (size_t axis = 0; axis < alloc.extents.size(); ++axis) {
      const std::string index = fmt::format("fill{}", axis);
      element += "[" + index + "]";
      line("#pragma unroll");
      line(fmt::format("for (int {0} = 0; {0} < {1}; ++{0})", index, alloc.extents[axis]));
    }
    line(fmt::format("  {} = {};", element, text(alloc.initial)));
  }

  void print(const Store& store, const Scope*) {
    line(assignment(store.target, store.value) + ";");
  }
  void print(const Call& call, const Scope*) { line(text(call.call) + ";"); }
  void print(const Barrier&, const Scope*) { line("__syncthreads();"); }
  void print(const Return&, const Scope*) { line("return;"); }

  void print(const For& loop, const Scope* body) {
    if (loop.unroll == For::unroll_all) line("#pragma unroll");
    if (loop.unroll > 0) line(fmt::format("#pragma unroll {}", loop.unroll));
    print_braces(
        fmt::format("for ({} {} = {}; {}; {}) ", type_of(loop.variable), loop.variable->text,
                    text(loop.start), text(loop.condition), assignment(loop.variable, loop.next)),
        *body);
  }

  void print(const If& branch, const Scope* body) {
    const bool is_empty = body->declarations.empty() && body->before.empty() &&
                          body->in_lanes.empty() && body->after.empty();
    if (is_empty && !branch.is_else && !branch.condition) return;
    const std::string test = branch.condition ? "if (" + text(branch.condition) + ") " : "";
    print_braces(branch.is_else ? "else " + test : test, *body);
  }

  void print(const std::vector<Stmt>& statements) {
    for (const Stmt& statement : statements) {
      std::visit([&](const auto& what) { print(what, statement.body.get()); }, statement.what);
    }
  }

  void print_braces(const std::string& header, const Scope& scope) {
    line(header + "{");
    ++depth_;
    print(scope);
    --depth_;
    line("}");
  }

  void print(const Scope& scope) {
    print(scope.declarations);
    print(scope.before);
    if (!scope.in_lanes.empty()) {
      line("#pragma unroll");
      line(fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{", lane_index()->text, scope.lanes));
      ++depth_;
      print(scope.in_lanes);
      --depth_;
      line("}");
    }
    print(scope.after);
  }

  void print(const KernelFunction& function) {
    if (!out_.empty()) out_ += "\n";
    for (const std::string& comment : function.comments) line("// " + comment);
    std::vector<std::string> parameters;
    parameters.reserve(function.parameters.size());
    for (const auto& [variable, comment] : function.parameters) {
      parameters.push_back(fmt::format("{}{} {}{}", type_of(variable),
                                       variable->is_pointer ? " __restrict__" : "", variable->text,
                                       comment.empty() ? "" : " /* " + comment + " */"));
    }
    line(fmt::format("extern \"C\" __global__ void __launch_bounds__({}{}) {}(\n    {}) {{",
                     function.most_threads,
                     function.least_blocks > 0 ? fmt::format(", {}", function.least_blocks) : "",
                     function.name, join(parameters, ",\n    ")));
    ++depth_;
    for (const SharedArray& array : function.shared) {
      line(fmt::format("{}__shared__ {}{} {}{};", array.extents.empty() ? "extern " : "",
                       array.alignment > 0 ? fmt::format("__align__({}) ", array.alignment) : "",
                       type_of(array.variable), array.variable->text,
                       array.extents.empty() ? "[]" : extents_text(array.extents)));
    }
    print(*function.body);
    --depth_;
    line("}");
  }

  std::string out_;
  int depth_ = 0;
  std::set<Intrinsic> called_;
};

}  // namespace

std::string print_cuda(const std::vector<KernelFunction>& functions) {
  return Printer().run(functions);
}

}  // namespace graphc::ir

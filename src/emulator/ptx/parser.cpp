#include <bit>
#include <charconv>

#include "emulator/ptx/lexer.h"
#include "emulator/ptx/syntax.h"
#include "emulator/violation.h"
#include "support/architecture.h"
#include "support/text.h"

namespace graphc::emulator::ptx {
namespace {

bool starts_number(std::string_view token) {
  return !token.empty() && (token[0] == '-' || (token[0] >= '0' && token[0] <= '9'));
}

template <typename Number, typename... Format>
Number convert(std::string_view digits, Format... format) {
  Number value{};
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, value, format...);
  if (parsed.ec != std::errc() || parsed.ptr != end) throw Violation("bad number '{}'", digits);
  return value;
}

Operand unsigned_literal(std::string_view word) {
  const auto literal = [](Operand::Kind kind, uint64_t bits) { return Operand{kind, {}, bits}; };
  if (word.find('.') != std::string_view::npos) {
    return literal(Operand::real64, std::bit_cast<uint64_t>(convert<double>(word)));
  }
  if (word.ends_with('U')) word.remove_suffix(1);
  if (word.size() < 2 || word[0] != '0') return literal(Operand::integer, convert<uint64_t>(word));
  const std::string_view digits = word.substr(2);
  switch (word[1]) {
    case 'f':
    case 'F': return literal(Operand::real32, convert<uint32_t>(digits, 16));
    case 'd':
    case 'D': return literal(Operand::real64, convert<uint64_t>(digits, 16));
    case 'x':
    case 'X': return literal(Operand::integer, convert<uint64_t>(digits, 16));
    case 'b': return literal(Operand::integer, convert<uint64_t>(digits, 2));
    default: return literal(Operand::integer, convert<uint64_t>(word, 8));
  }
}

std::optional<Storage> storage_named(std::string_view directive) {
  if (directive == ".reg") return Storage::reg;
  if (directive == ".param") return Storage::param;
  if (directive == ".local") return Storage::local;
  if (directive == ".shared") return Storage::shared;
  if (directive == ".global" || directive == ".const") return Storage::global;
  return std::nullopt;
}

class Parser {
public:
  explicit Parser(std::string_view text) : lexer_(text) {}

  Module module() {
    try {
      while (!lexer_.peek().empty()) top_level_item();
    } catch (Violation& violation) {
      violation.line = lexer_.line();
      throw;
    }
    return std::move(module_);
  }

private:
  [[noreturn]] void unknown_directive() const {
    throw Violation("unknown directive '{}'", printable(lexer_.peek()));
  }

  void top_level_item() {
    const std::string_view token = lexer_.peek();
    if (token == ".version" || token == ".file") {
      lexer_.skip_line();
    } else if (lexer_.accept(".target")) {
      target();
    } else if (lexer_.accept(".address_size")) {
      lexer_.expect("64");
    } else if (token == ".visible" || token == ".weak" || token == ".extern") {
      lexer_.next();
    } else if (token == ".entry" || token == ".func") {
      function();
    } else if (storage_named(token)) {
      declarations(module_.variables);
    } else {
      unknown_directive();
    }
  }

  void target() {
    do {
      if (const int number = architecture_number(lexer_.next_word())) module_.capability = number;
    } while (lexer_.accept(","));
  }

  void function() {
    Function function{.line = lexer_.line()};
    function.is_entry = lexer_.next() == ".entry";
    function.results = parameter_list();
    function.name = lexer_.next_word();
    function.parameters = parameter_list();
    while (lexer_.peek().starts_with('.')) function_directive(function);
    if (lexer_.accept(";")) return;
    body(function);
    module_.functions.push_back(std::move(function));
  }

  void function_directive(Function& function) {
    if (lexer_.accept(".maxntid")) {
      function.most_threads = counts();
    } else if (lexer_.accept(".reqntid")) {
      function.required_threads = counts();
    } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnreg")) {
      count();
    } else if (!lexer_.accept(".noreturn")) {
      unknown_directive();
    }
  }

  std::vector<Declaration> parameter_list() {
    std::vector<Declaration> parameters;
    if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
    do {
      if (lexer_.peek() != ".param") unknown_directive();
      parameters.push_back(declarator(declaration_head()));
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return parameters;
  }

  void body(Function& function) {
    lexer_.expect("{");
    function.scopes.emplace_back();
    for (std::optional<size_t> scope = 0; scope;) {
      if (lexer_.accept("{")) {
        function.scopes.push_back({.parent = scope});
        scope = function.scopes.size() - 1;
      } else if (lexer_.accept("}")) {
        scope = function.scopes[*scope].parent;
      } else if (lexer_.peek().starts_with('.')) {
        body_directive(function.scopes[*scope]);
      } else {
        statement(function, *scope);
      }
    }
  }

  void body_directive(Scope& scope) {
    if (lexer_.peek() == ".loc") {
      lexer_.skip_line();
    } else if (lexer_.accept(".pragma")) {
      while (!lexer_.accept(";")) lexer_.next();
    } else if (storage_named(lexer_.peek())) {
      declarations(scope.declarations);
    } else {
      unknown_directive();
    }
  }

  void statement(Function& function, size_t scope) {
    Statement statement{.line = lexer_.line(), .scope = scope};
    if (lexer_.accept("@")) statement.guard = atom();
    const std::string_view word = lexer_.next_word();
    if (!lexer_.accept(":")) {
      statement.mnemonic = word;
      statement.operands = separated(";", &Parser::operand);
    } else if (lexer_.accept(".branchtargets")) {
      function.scopes[scope].declarations.push_back({.line = statement.line,
                                                     .storage = Storage::branch_targets,
                                                     .name = word,
                                                     .values = separated(";", &Parser::atom)});
      return;
    } else {
      statement.label = word;
    }
    function.body.push_back(std::move(statement));
  }

  void declarations(std::vector<Declaration>& declared) {
    const Declaration head = declaration_head();
    do {
      declared.push_back(declarator(head));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  /// Alignments are dropped: every variable is placed at a multiple of any that PTX can ask for.
  Declaration declaration_head() {
    Declaration head{.line = lexer_.line()};
    head.storage = *storage_named(lexer_.next());
    std::optional<Type> type;
    while (lexer_.peek().starts_with('.')) {
      if (lexer_.accept(".align")) {
        count();
      } else if (!lexer_.accept(".ptr") && !lexer_.accept(".global")) {
        type = parse_type(lexer_.peek().substr(1));
        if (!type) unknown_directive();
        lexer_.next();
      }
    }
    if (!type) throw Violation("a declaration lacks its type");
    head.type = *type;
    return head;
  }

  Declaration declarator(Declaration declaration) {
    declaration.name = lexer_.next_word();
    if (lexer_.accept("<")) {
      declaration.numbered = count();
      lexer_.expect(">");
    }
    if (lexer_.accept("[")) {
      const bool is_sized = lexer_.peek() != "]";
      if (!is_sized && declaration.storage != Storage::shared) {
        throw Violation("only shared arrays may lack a size");
      }
      declaration.elements = is_sized ? count() : 0;
      lexer_.expect("]");
    }
    if (lexer_.accept("=")) {
      declaration.values =
          lexer_.accept("{") ? separated("}", &Parser::literal) : std::vector{literal()};
    }
    return declaration;
  }

  std::vector<Operand> separated(std::string_view closer, Operand (Parser::*item)()) {
    std::vector<Operand> items;
    if (lexer_.accept(closer)) return items;
    items.reserve(4);
    do {
      items.push_back((this->*item)());
    } while (lexer_.accept(","));
    lexer_.expect(closer);
    return items;
  }

  Operand operand() {
    if (lexer_.accept("[")) return address();
    if (lexer_.accept("{"))
      return {.kind = Operand::list, .elements = separated("}", &Parser::atom)};
    if (lexer_.accept("("))
      return {.kind = Operand::list, .elements = separated(")", &Parser::atom)};
    Operand first = atom();
    if (!lexer_.accept("|")) return first;
    return {.kind = Operand::list, .elements = {first, atom()}};
  }

  Operand address() {
    Operand address{.kind = Operand::address, .elements = {atom()}};
    lexer_.expect("]");
    return address;
  }

  Operand atom() {
    if (starts_number(lexer_.peek())) return literal();
    Operand name{.negated = lexer_.accept("!")};
    name.text = lexer_.next_word();
    if (lexer_.accept("+") || lexer_.peek() == "-") name.bits = literal().bits;
    return name;
  }

  Operand literal() {
    const bool negative = lexer_.accept("-");
    Operand literal = unsigned_literal(lexer_.next_word());
    if (!negative) return literal;
    const int sign_bit = literal.kind == Operand::real32 ? 31 : 63;
    literal.bits =
        literal.kind == Operand::integer ? -literal.bits : literal.bits ^ (uint64_t{1} << sign_bit);
    return literal;
  }

  uint64_t count() { return convert<uint32_t>(lexer_.next_word()); }

  std::vector<uint64_t> counts() {
    std::vector<uint64_t> values = {count()};
    while (lexer_.accept(",")) values.push_back(count());
    return values;
  }

  Lexer lexer_;
  Module module_;
};

}  // namespace

const Function* Module::find(std::string_view name) const {
  for (const Function& function : functions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

Module parse(std::string_view text) { return Parser(text).module(); }

}  // namespace graphc::emulator::ptx

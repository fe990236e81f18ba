#include <algorithm>
#include <cctype>
#include <charconv>

#include "shape/dim_parser.h"
#include "shape/terms.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

constexpr int max_nesting = 100;

std::string atom_text(const Atom& atom) {
  if (atom.kind == Atom::Kind::symbol) return atom.symbol.name();
  if (atom.kind == Atom::Kind::next_power_of_two) return "pow2(" + to_string(atom.left) + ")";
  const char* name = atom.kind == Atom::Kind::floor_div ? "floordiv"
                     : atom.kind == Atom::Kind::mod     ? "mod"
                     : atom.kind == Atom::Kind::min     ? "min"
                                                        : "max";
  return fmt::format("{}({}, {})", name, to_string(atom.left), to_string(atom.right));
}

void append_term(std::string& text, const Term& term) {
  const bool negative = term.coefficient < 0;
  if (!text.empty())
    text += negative ? " - " : " + ";
  else if (negative)
    text += "-";

  std::vector<std::string> pieces;
  const std::string magnitude = std::to_string(term.coefficient).substr(negative ? 1 : 0);
  if (magnitude != "1" || term.factors.empty()) pieces.push_back(magnitude);
  for (const AtomPointer& factor : term.factors) pieces.push_back(atom_text(*factor));
  text += join(pieces, "*");
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

}  // namespace

std::string Symbol::name() const { return fmt::format("{}{}", "SVi"[static_cast<int>(kind)], id); }

std::string to_string(const Dim& dim) {
  std::string text;
  for (const Term& term : dim.terms()) append_term(text, term);
  if (dim.constant() != 0 || text.empty()) append_term(text, {dim.constant(), {}});
  return text;
}

Dim parse_dim(std::string_view text) {
  DimParser parser(text);
  Dim dim = parser.dim();
  parser.expect_end();
  return dim;
}

Dim DimParser::dim() {
  if (++depth_ > max_nesting) fail("less nesting");
  Dim sum = product(accept("-"));
  for (bool negated = false; (negated = accept("-")) || accept("+");) sum = sum + product(negated);
  --depth_;
  return sum;
}

Dim DimParser::product(bool negated) {
  // The lowest int64 has no positive twin to negate.
  if (negated && accept("9223372036854775808")) return INT64_MIN;
  Dim value = factor();
  while (accept("*")) value = value * factor();
  return negated ? -value : value;
}

Dim DimParser::factor() {
  skip_spaces();
  if (starts_with_digit(rest_)) return integer();
  if (accept("(")) {
    Dim inner = dim();
    expect(")");
    return inner;
  }
  for (const Symbol::Kind kind : {Symbol::Kind::size, Symbol::Kind::value}) {
    if (!accept(kind == Symbol::Kind::size ? "S" : "V")) continue;
    const int64_t id = starts_with_digit(rest_) ? integer() : -1;
    if (id < 0 || id > INT32_MAX) fail("a symbol's number");
    return Dim::of({kind, static_cast<int32_t>(id)});
  }
  return function(word());
}

Dim DimParser::function(std::string_view name) {
  if (name != "floordiv" && name != "mod" && name != "min" && name != "max" && name != "pow2") {
    fail("a number, a symbol or a function");
  }
  expect("(");
  const Dim left = dim();
  if (name == "pow2") {
    expect(")");
    return next_power_of_two(left);
  }
  expect(",");
  const Dim right = dim();
  expect(")");
  if (name == "floordiv") return floor_div(left, right);
  if (name == "mod") return mod(left, right);
  return name == "min" ? min(left, right) : max(left, right);
}

Shape DimParser::list() {
  expect("[");
  Shape dims;
  while (!accept("]")) {
    if (!dims.empty()) expect(",");
    dims.push_back(dim());
  }
  return dims;
}

int64_t DimParser::integer() {
  skip_spaces();
  int64_t value = 0;
  const auto parsed = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
  if (parsed.ec != std::errc()) fail("a 64-bit integer");
  rest_.remove_prefix(parsed.ptr - rest_.data());
  return value;
}

std::string_view DimParser::word(std::string_view extra) {
  skip_spaces();
  const auto end = std::find_if_not(rest_.begin(), rest_.end(), [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           extra.find(letter) != std::string_view::npos;
  });
  const std::string_view found = rest_.substr(0, end - rest_.begin());
  rest_.remove_prefix(found.size());
  return found;
}

bool DimParser::accept(std::string_view token) {
  skip_spaces();
  if (!rest_.starts_with(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void DimParser::expect(std::string_view token) {
  if (!accept(token)) fail(fmt::format("'{}'", token));
}

void DimParser::expect_end() {
  skip_spaces();
  if (!rest_.empty()) fail("the end");
}

void DimParser::fail(std::string_view expected) const {
  throw InputError("expected {} before '{}'", expected, printable(rest_.substr(0, 20)));
}

void DimParser::skip_spaces() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
}

}  // namespace graphc

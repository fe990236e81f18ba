#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/function.h"
#include "support/digest.h"

namespace graphc {

/// A group in canonical form: all that the code generator may know of it. Each dim is a product
/// of a constant and symbols, which are numbered from 0 in the order of their first use.
struct Key {
  Function function;
  std::string text;
  Digest digest;  ///< Of `text`.
};

/// The key's symbols in the order of their numbers.
std::vector<Symbol> symbols_of(const Key& key);

/// A key, and how one use of it binds the key's inputs, outputs and symbols.
struct KeyUse {
  Key key;
  std::vector<int> inputs;   ///< For each of the key's inputs, its position in the group's.
  std::vector<int> outputs;  ///< Likewise for outputs.
  std::vector<Dim> symbols;  ///< The value of each of the key's symbols, in the group's terms.
};

/// Renumbers values and symbols in an order that depends on the group's structure alone.
KeyUse make_key(const Function& group);

/// Reads a key's text back. Throws InputError.
Key parse_key(std::string_view text);

}  // namespace graphc

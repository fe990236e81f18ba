#pragma once

#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

namespace graphc {

/// How JsonWriter starts a byte that is not UTF-8; two hex digits follow. Other parsers read the
/// text `\xNN`. The writer spells a real backslash otherwise, so graphc gets the byte back.
inline constexpr std::string_view json_byte_escape = "\\u005cx";

/// Feeds a document to a strict parser, with stand-ins for what such a parser refuses and real
/// files hold: `null` for a bare NaN or Infinity, and `\u0000` for each byte that is not UTF-8.
class JsonInput {
public:
  /// Reads no further ahead than the parser does, so the stand-in is always of its current token.
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    JsonInput* input = nullptr;

    char operator*() const { return input->run_.front(); }
    Iterator& operator++() {
      input->run_.remove_prefix(1);
      return *this;
    }
    /// Only for comparing with the end.
    bool operator==(const Iterator&) const { return input->run_.empty() && !input->refill(); }
  };

  explicit JsonInput(std::string_view text) : text_(text) {}

  Iterator iterator() { return {this}; }

  /// The number that the `null` just parsed stood for. Empty for a real null.
  std::string_view take_number();
  /// Puts the true bytes into the string just parsed.
  void restore(std::string& parsed);

  bool reached_end() const { return reached_end_; }
  /// Where the parser's `position`, near its current one, lies in the document.
  size_t offset_of(size_t position) const;
  size_t offset() const { return offset_of(given_ - run_.size()); }

private:
  bool refill();
  /// Each returns false if nothing at `next_` needs a stand-in.
  bool replace_number();
  bool replace_bytes();
  void replace(size_t size, std::string_view stand_in);
  void take_plain_run();

  std::string_view text_;
  size_t next_ = 0;       ///< The first byte that is in no run yet.
  std::string_view run_;  ///< What the parser reads next.
  size_t given_ = 0;      ///< The size of all runs so far.
  bool in_string_ = false;
  bool reached_end_ = false;
  std::string_view number_;
  std::string bytes_;  ///< One for each NUL of the current string.
};

}  // namespace graphc

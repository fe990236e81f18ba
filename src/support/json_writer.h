#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// Builds a JSON object in the order of the calls. Its fields, and the elements of `rows`, get a
/// line each and all else stays on its line, so documents read and diff well.
///
///     write_json([&](JsonWriter& json) {
///       json.field("schema", 1);
///       json.key("ops").rows(ops, [&](const Op& op) { json.field("name", op.name); });
///     });
class JsonWriter {
public:
  JsonWriter& key(std::string_view name);

  void null() { token("null"); }
  /// Bytes that are not UTF-8 become the text `\xNN`.
  void value(std::string_view text);
  /// null if it is not finite.
  void value(double number);
  template <std::integral Integer>
  void value(Integer number) {
    token(!std::same_as<Integer, bool> ? std::to_string(number) : number ? "true" : "false");
  }
  template <typename Element>
  void value(const std::vector<Element>& elements) {
    list(elements, [&](const Element& element) { value(element); });
  }

  template <typename Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  /// `fill()` writes the fields.
  template <typename Fill>
  void object(const Fill& fill) {
    open('{', levels_.empty());
    fill();
    close('}');
  }

  /// An array on one line. `write(item)` writes one value.
  template <typename Items, typename Write>
  void list(const Items& items, const Write& write) {
    open('[', false);
    for (const auto& item : items) write(item);
    close(']');
  }

  /// An array with one value on each line. `write(item)` writes it.
  template <typename Items, typename Write>
  void lines(const Items& items, const Write& write) {
    open('[', true);
    for (const auto& item : items) write(item);
    close(']');
  }

  /// An array with one object on each line. `fill(item)` writes its fields.
  template <typename Items, typename Fill>
  void rows(const Items& items, const Fill& fill) {
    lines(items, [&](const auto& item) { object([&] { fill(item); }); });
  }

  const std::string& text() const { return text_; }

private:
  struct Level {
    bool breaks_lines = false;
    bool empty = true;
  };

  void token(std::string_view text);
  void open(char bracket, bool breaks_lines);
  void close(char bracket);
  void start_line();

  std::string text_;
  std::vector<Level> levels_;
  int indent_ = 0;
  bool after_key_ = false;
};

/// A whole document: the object whose fields `fill` writes, and a newline.
std::string write_json(const std::function<void(JsonWriter&)>& fill);

}  // namespace graphc

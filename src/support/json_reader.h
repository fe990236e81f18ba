#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// A parsed JSON document as one flat array in document order, which is several times smaller and
/// quicker to build than a tree.
struct JsonTape {
  enum class Kind : uint8_t { null, boolean, number, string, array, object };
  struct Span {
    uint32_t start = 0;
    uint32_t size = 0;
  };
  struct Node {
    Kind kind;
    uint32_t end;  ///< The index after this node and all inside it.
    Span key;
    Span text;  ///< Numbers stay text, so that none is rounded on the way.
  };

  std::vector<Node> nodes;
  std::string strings;

  std::string_view view(Span span) const { return {strings.data() + span.start, span.size}; }
};

/// A value on a tape. Accessors throw InputError if it is of another kind.
class JsonValue {
public:
  using Kind = JsonTape::Kind;

  JsonValue(const JsonTape& tape, uint32_t index) : tape_(&tape), index_(index) {}

  bool is(Kind kind) const { return node().kind == kind; }
  std::string_view text() const;
  bool boolean() const;
  /// Also takes a bool, and a float without a fraction.
  int64_t integer() const;
  double real() const;

  std::optional<JsonValue> find(std::string_view key) const;
  JsonValue operator[](std::string_view key) const;
  JsonValue at(size_t position) const;
  /// An object's values, each of which knows its `key`.
  std::vector<JsonValue> members() const;
  std::string_view key() const { return tape_->view(node().key); }

  // A value is its own iterator over an array's elements.
  JsonValue begin() const;
  JsonValue end() const { return {*tape_, node().end}; }
  JsonValue operator*() const { return *this; }
  void operator++() { index_ = node().end; }
  bool operator==(const JsonValue&) const = default;

private:
  const JsonTape::Node& node() const { return tape_->nodes[index_]; }
  void expect(Kind kind, std::string_view description) const;

  const JsonTape* tape_;
  uint32_t index_;
};

/// The document is the value at index 0. Throws InputError with the offset.
JsonTape parse_json(std::string_view text);

/// Parses `text`. Each element of the array at `path` (keys, with "" for an array's first element)
/// goes to `consume` as soon as it is complete, and is not kept: memory stays small however long
/// that array is. Throws InputError with the offset.
JsonTape parse_json(std::string_view text, const std::vector<std::string_view>& path,
                    const std::function<void(JsonValue)>& consume);

}  // namespace graphc

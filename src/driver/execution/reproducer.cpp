#include "driver/execution/reproducer.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace graphc {
namespace {

int64_t parse_number(std::string_view text) {
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) {
    throw InputError("'{}' is not a whole number", printable(text));
  }
  return number;
}

void read_size(const std::string& assignment, Reproducer& reproducer) {
  const std::vector<std::string> sides = split(assignment, "=");
  const std::vector<Symbol> symbols = symbols_of(reproducer.key);
  const auto named = std::find_if(symbols.begin(), symbols.end(), [&](Symbol symbol) {
    return sides.size() == 2 && symbol.name() == sides[0];
  });
  if (named == symbols.end()) {
    throw InputError("'{}' does not give a size to a symbol of the key", printable(assignment));
  }
  const int64_t value = parse_number(sides[1]);
  if (value < 0 && named->kind == Symbol::Kind::size) throw InputError("{} is negative", sides[0]);
  reproducer.sizes.bind(*named, value);
}

/// `words` are those of a line such as `# seed: 3`. Other comments mean nothing.
void read_setting(const std::vector<std::string>& words, Reproducer& reproducer) {
  if (words.size() < 3 || words[0] != "#") return;
  const std::string& name = words[1];
  Options& options = reproducer.options;
  if (name == "sizes:") {
    for (size_t i = 2; i < words.size(); ++i) read_size(words[i], reproducer);
  } else if (name == "arch:" && !options.architectures_given) {
    options.architectures = {words[2]};
  } else if (name == "seed:" && options.run.seed == 0) {
    options.run.seed = static_cast<uint64_t>(parse_number(words[2]));
  } else if (name == "fast_math:") {
    options.strategy.fast_math = options.strategy.fast_math || words[2] == "true";
  } else if (name == "block_size:") {
    const int64_t size = parse_number(words[2]);
    if (size != 64 && size != 128 && size != 256 && size != 512) {
      throw InputError("block_size must be 64, 128, 256 or 512");
    }
    options.strategy.block_size = static_cast<int>(size);
  }
}

}  // namespace

std::string describe_sizes(const Key& key, const std::vector<int64_t>& sizes) {
  std::vector<std::string> assignments;
  for (const Symbol symbol : symbols_of(key)) {
    assignments.push_back(fmt::format("{}={}", symbol.name(), sizes.at(assignments.size())));
  }
  return join(assignments, " ");
}

std::string write_reproducer(const Key& key, const std::vector<int64_t>& sizes,
                             const std::string& architecture, const Options& options) {
  return fmt::format(
      "# arch: {}\n# fast_math: {}\n# block_size: {}\n# seed: {}\n{}{}", architecture,
      options.strategy.fast_math, options.strategy.block_size, options.run.seed,
      sizes.empty() ? "" : "# sizes: " + describe_sizes(key, sizes) + "\n", key.text);
}

bool is_key_file(const std::string& path) { return path.ends_with(".key"); }

Reproducer read_reproducer(const std::string& path, const Options& options) {
  const std::string text = read_file(path);
  try {
    Reproducer reproducer{parse_key(text), {}, options};
    for (const std::string& line : split(text, "\r\n")) read_setting(split(line, " "), reproducer);
    return reproducer;
  } catch (const InputError& error) {
    throw InputError("{}: {}", printable(path), error.what());
  }
}

}  // namespace graphc

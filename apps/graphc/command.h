#pragma once

#include <map>
#include <string>
#include <vector>

#include "driver/build_log.h"
#include "driver/options.h"
#include "support/error.h"
#include "terminal.h"

namespace graphc::cli {

/// An option, a switch or a positional argument.
struct Flag {
  /// Such as "--json", "-o,--output", or "MODEL" for a positional argument.
  std::string names;
  /// What help calls an option's value, such as "FILE". Empty for a switch or a positional.
  std::string value;
  std::string help;
  bool required = false;
  bool repeatable = false;
  bool may_be_empty = false;
  std::vector<std::string> choices;  ///< If any, the only values that it takes.
  std::string section = "Options";   ///< Its heading in the help.

  /// The last of `names`, by which Arguments knows it.
  std::string name() const { return names.substr(names.rfind(',') + 1); }
  bool positional() const { return !names.starts_with('-'); }
};
using Flags = std::vector<Flag>;

Flags operator+(Flags left, const Flags& right);

/// The flags that were given, under names such as "--output" and "MODEL".
class Arguments {
public:
  void add(const std::string& name, const std::vector<std::string>& values);

  bool has(const std::string& name) const { return values_.contains(name); }
  /// The last value, or `fallback` if the flag was not given.
  std::string text(const std::string& name, const std::string& fallback = "") const;
  std::vector<std::string> all(const std::string& name) const;
  /// Throws InputError unless the value is a whole number in [least, most].
  int64_t integer(const std::string& name, int64_t fallback, int64_t least = 0,
                  int64_t most = INT64_MAX) const;

private:
  std::map<std::string, std::vector<std::string>> values_;
};

/// All that a subcommand works with.
struct Invocation {
  Arguments arguments;
  Options options;
  Terminal terminal;
  /// Its warnings are shown before the next result, or at the end.
  BuildLog log;

  bool wants_json() const { return arguments.has("--json"); }
  /// Writes a result to standard output.
  void print(std::string_view text);
  void show_warnings();
  /// A file is going to standard output, so results go to standard error. Throws InputError.
  void leave_output_to(std::string_view file);

  bool output_is_taken = false;
};

/// A subcommand, as data: the parser, the help and the shell completion all come from it.
struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  Flags flags;
  /// Null for a command that only holds `subcommands`, which then also take its flags.
  ExitCode (*run)(Invocation&) = nullptr;
  std::vector<Command> subcommands;
};

}  // namespace graphc::cli

// The only file that includes CLI11, which is slow to compile.
#include "command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "support/text.h"

namespace graphc::cli {
namespace {

using Words = std::vector<std::string>;

void declare_flag(CLI::App& app, const Flag& flag) {
  std::string help = flag.help;
  if (flag.repeatable) help += " (repeatable)";
  const bool is_switch = flag.value.empty() && !flag.positional();
  CLI::Option* option = is_switch ? app.add_flag(flag.names)->disable_flag_override()
                                  : app.add_option(flag.names)->expected(1);
  option->description(help)->required(flag.required)->group(flag.section)->take_all();
  if (flag.positional() && flag.repeatable) option->expected(1, -1)->allow_extra_args();
  if (!is_switch) {
    const std::string value = flag.choices.empty() ? flag.value : join(flag.choices, "|");
    option->option_text(flag.positional() ? " " : value);
  }
}

/// `inherited` has the options of the commands that it lies in, which it takes too.
void declare_command(CLI::App& app, const Command& command, const Words& words,
                     Words inherited = {}) {
  std::string also;
  for (const Flag& flag : command.flags) std::erase(inherited, flag.name());
  if (!inherited.empty()) also = "It also takes " + join(inherited, ", ") + ".\n\n";
  for (const Flag& flag : command.flags) {
    declare_flag(app, flag);
    if (!flag.positional()) inherited.push_back(flag.name());
  }
  app.footer(also + "Examples:\n  " + join(command.examples, "\n  "));
  app.require_subcommand(0, 1);
  for (const Command& child : command.subcommands) {
    CLI::App* child_app = app.add_subcommand(child.name, child.summary)->fallthrough();
    // Declaring the flags of every command would be much of a warm build's time.
    if (std::find(words.begin(), words.end(), child.name) != words.end()) {
      declare_command(*child_app, child, words, inherited);
    }
  }
}

void collect_arguments(const CLI::App& app, const Command& command, Arguments& arguments) {
  for (const Flag& flag : command.flags) {
    const Words& values = app.get_option(flag.name())->results();
    if (values.empty()) continue;
    for (const std::string& value : values) {
      // Most often a shell variable that was left unset.
      if (value.empty() && !flag.may_be_empty) {
        throw InputError("{} needs a value", flag.name());
      }
      if (value == "-" && (flag.value == "DIR" || flag.value == "BUNDLE")) {
        throw InputError("{} takes a folder, which - is not; for one of that name, write ./-",
                         flag.name());
      }
      if (!flag.choices.empty() &&
          std::count(flag.choices.begin(), flag.choices.end(), value) == 0) {
        throw InputError("{} takes {} or {}, not '{}'", flag.name(),
                         join({flag.choices.begin(), flag.choices.end() - 1}, ", "),
                         flag.choices.back(), printable(value));
      }
    }
    arguments.add(flag.name(), values);
  }
}

/// The innermost command that the words name.
struct Chosen {
  const CLI::App* app;
  const Command* command;
  std::string path;
};

std::vector<Chosen> chosen_commands(const CLI::App& root_app, const Command& root) {
  std::vector<Chosen> chain = {{&root_app, &root, root.name}};
  while (!chain.back().app->get_subcommands().empty()) {
    const Chosen parent = chain.back();
    const CLI::App* app = parent.app->get_subcommands().front();
    const auto& children = parent.command->subcommands;
    const auto child = std::find_if(children.begin(), children.end(), [&](const Command& command) {
      return command.name == app->get_name();
    });
    chain.push_back({app, &*child, parent.path + " " + child->name});
  }
  return chain;
}

std::string describe_unexpected(const std::string& word, const Command& command) {
  const bool is_option = word.size() > 1 && word.starts_with('-');
  Words candidates;
  if (is_option) {
    for (const Flag& flag : command.flags) {
      if (!flag.positional()) candidates.push_back(flag.name());
    }
  } else {
    for (const Command& child : command.subcommands) candidates.push_back(child.name);
  }
  if (candidates.empty()) return fmt::format("'{}' was not expected", printable(word));
  return fmt::format("unknown {} '{}'; the nearest is '{}'", is_option ? "option" : "command",
                     printable(word), nearest_name(word.substr(0, word.find('=')), candidates));
}

}  // namespace

CommandLine parse_command_line(const Command& root, const Words& words) {
  CLI::App app(root.summary, root.name);
  app.get_formatter()->column_width(34);
  const CLI::Option* version =
      app.add_flag("--version")->description("Show the build, NVRTC and format versions");
  declare_command(app, root, words);

  std::string problem;
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.help = app.help()};
  } catch (const CLI::ParseError& error) {
    problem = printable(error.what());
  }
  if (version->count() > 0) return {.wants_version = true};

  const std::vector<Chosen> chain = chosen_commands(app, root);
  const Chosen& chosen = chain.back();
  if (const Words extra = app.remaining(true); !extra.empty() && !problem.empty()) {
    problem = describe_unexpected(extra.front(), *chosen.command);
  }
  if (!problem.empty()) throw InputError("{}. See `{} --help`", problem, chosen.path);
  if (chosen.command->run == nullptr) throw InputError("a command is needed\n\n{}", app.help());

  CommandLine line{chosen.command};
  for (const Chosen& level : chain) collect_arguments(*level.app, *level.command, line.arguments);
  return line;
}

}  // namespace graphc::cli

#include "commands.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

// A word that names a subcommand extends `command`; each command then lists what may follow it.
constexpr std::string_view bash_function = R"(_graphc() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}}
  local command=graphc word words=
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
      {paths}) command="$command $word" ;;
    esac
  done
  case "$command" in
{cases}  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _graphc graphc
)";

struct Script {
  std::vector<std::string> paths;
  std::string cases;
};

void add_command(const Command& command, const std::string& path, const Flags& inherited,
                 Script& script) {
  const Flags flags = command.flags + inherited;
  std::vector<std::string> options = {"--help"};
  if (inherited.empty()) options.emplace_back("--version");
  std::vector<std::string> operands;
  std::string values;
  for (const Flag& flag : flags) {
    if (flag.positional()) {
      operands.insert(operands.end(), flag.choices.begin(), flag.choices.end());
      continue;
    }
    options.push_back(flag.name());
    if (!flag.choices.empty()) {
      values += fmt::format("      [[ $previous == {} ]] && words='{}'\n", flag.name(),
                            join(flag.choices, " "));
    }
  }
  for (const Command& child : command.subcommands) operands.push_back(child.name);
  script.cases += fmt::format(
      "    '{}')\n      words='{}'\n      [[ $current == -* ]] && words='{}'\n{}      ;;\n", path,
      join(operands, " "), join(options, " "), values);

  for (const Command& child : command.subcommands) {
    script.paths.push_back(fmt::format("'{} {}'", path, child.name));
    add_command(child, path + " " + child.name, flags, script);
  }
}

ExitCode completion(Invocation& call) {
  const Command root = root_command();
  Script script;
  add_command(root, root.name, {}, script);
  if (call.arguments.text("SHELL") == "zsh")
    call.print("autoload -U bashcompinit && bashcompinit\n");
  call.print(fmt::format(bash_function, fmt::arg("paths", join(script.paths, " | ")),
                         fmt::arg("cases", script.cases)));
  return ExitCode::success;
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print a script that makes the shell complete graphc's commands and flags",
          {"source <(graphc completion bash)"},
          {{.names = "SHELL", .help = "bash, the default, or zsh", .choices = {"bash", "zsh"}}},
          completion};
}

}  // namespace graphc::cli

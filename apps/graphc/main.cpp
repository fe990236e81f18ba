#include <new>
#include <system_error>

#include "cache/remote.h"
#include "command_line.h"
#include "commands.h"
#include "common_flags.h"
#include "driver/version.h"
#include "process_setup.h"
#include "support/memory.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

ExitCode dispatch(const std::vector<std::string>& words, Invocation& invocation) {
  const Command root = root_command();
  CommandLine line = parse_command_line(root, words);
  if (line.command == nullptr) {
    invocation.print(line.wants_version ? describe_versions() : line.help);
    return ExitCode::success;
  }
  invocation.arguments = std::move(line.arguments);
  invocation.terminal = Terminal(invocation.arguments.has("--quiet"));
  invocation.log.on_progress = [&](int done, int total) {
    invocation.terminal.show_progress("Compiling kernels", done, total);
  };
  invocation.options = resolve_options(invocation.arguments, invocation.log);
  return line.command->run(invocation);
}

Error as_bug(std::string_view cause, const std::vector<std::string>& words) {
  return {ExitCode::bug,
          fmt::format("{}\nThis is a bug in graphc. To reproduce it, keep the input files and "
                      "run: graphc {}",
                      cause, printable(join(words, " ")))};
}

/// The exception that is being handled, as the user is to see it.
Error current_error(const std::vector<std::string>& words) {
  try {
    throw;
  } catch (const Error& error) {
    return error.exit_code() == ExitCode::bug ? as_bug(error.what(), words) : error;
  } catch (const std::bad_alloc&) {
    return MachineError("{}", out_of_memory_message);
  } catch (const std::system_error& error) {
    return MachineError("{}. Check the permissions and limits of this machine",
                        printable(error.what()));
  } catch (const std::exception& error) {
    return as_bug(printable(error.what()), words);
  }
}

/// Messages quote the command line, which may hold the remote cache's credentials.
std::string hide_secrets(std::string message, const std::vector<std::string>& words) {
  constexpr std::string_view flag = "--remote-cache";
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    const bool is_url = word.find("://") != std::string::npos || word.starts_with(flag) ||
                        (index > 0 && words[index - 1] == flag);
    const std::string url = word.starts_with('-') ? word.substr(word.find('=') + 1) : word;
    const std::string quoted = printable(url);
    const std::string safe = cache::without_secrets(url);
    if (!is_url || quoted == safe) continue;
    for (size_t at = 0; (at = message.find(quoted, at)) != std::string::npos; at += safe.size()) {
      message.replace(at, quoted.size(), safe);
    }
  }
  return message;
}

ExitCode run(const std::vector<std::string>& words) {
  Invocation invocation;
  try {
    const ExitCode code = dispatch(words, invocation);
    invocation.show_warnings();
    invocation.terminal.clear_progress();
    if (invocation.arguments.has("--time-passes")) {
      Terminal().note(format_pass_times(invocation.log));
    }
    return code;
  } catch (const std::exception&) {
    const Error error = current_error(words);
    invocation.show_warnings();
    invocation.terminal.fail(hide_secrets(error.what(), words));
    return error.exit_code();
  }
}

}  // namespace
}  // namespace graphc::cli

int main(int argc, char** argv) {
  graphc::cli::set_up_process();
  return static_cast<int>(graphc::cli::run({argv + 1, argv + argc}));
}

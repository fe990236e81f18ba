#include "testing/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <utility>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace graphc::testing {
namespace {

bool steers_graphc(const std::string& name) {
  return name.starts_with("FLAGS_") || name == "NO_COLOR" ||
         (name.starts_with("GRAPHC_") && name != "GRAPHC_NVRTC");
}

std::vector<std::string> child_environment(std::map<std::string, std::string> settings,
                                           const std::string& caches) {
  settings.try_emplace("XDG_CACHE_HOME", caches);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (!steers_graphc(name)) settings.try_emplace(name, text.substr(name.size() + 1));
  }
  std::vector<std::string> entries;
  for (const auto& [name, value] : settings) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const ProcessOptions& options) {
  write_file_atomically(files_ / "in", options.input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, (files_ / "in").c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, (files_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, 2, (files_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  if (!options.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  }
  // A test runner that was started in the background ignores Ctrl-C, and children would too.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const auto environment = child_environment(options.environment, files_ / "caches");
  const int failure = posix_spawnp(&id_, command[0].c_str(), &actions, &attributes,
                                   c_strings(command).data(), c_strings(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (failure != 0) throw MachineError("cannot start {}", command[0]);
}

Process::~Process() {
  if (id_ < 0) return;
  send_signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::send_signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

ProcessResult Process::wait() {
  ensure(id_ > 0, "a process is waited for once");
  int status = 0;
  waitpid(std::exchange(id_, -1), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(files_ / "out"), read_file(files_ / "err")};
}

std::vector<std::string> graphc_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), build_path("graphc"));
  return arguments;
}

ProcessResult run_graphc(const std::vector<std::string>& arguments, const ProcessOptions& options) {
  return Process(graphc_command(arguments), options).wait();
}

std::string graphc_output(const std::vector<std::string>& arguments,
                          const ProcessOptions& options) {
  ProcessResult result = run_graphc(arguments, options);
  if (result.exit_code != 0) {
    throw CheckFailure("graphc {} exited with {}:\n{}", join(arguments, " "), result.exit_code,
                       result.err);
  }
  return std::move(result.out);
}

std::map<std::string, std::string> files_below(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      files[entry.path().lexically_relative(folder)] = read_file(entry.path());
    }
  }
  return files;
}

}  // namespace graphc::testing

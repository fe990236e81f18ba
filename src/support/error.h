#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace graphc {

enum class ExitCode { success = 0, check_failed = 1, bad_input = 2, machine = 3, bug = 70 };

/// An error that knows the exit code it ends the process with.
class Error : public std::runtime_error {
public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ExitCode exit_code() const { return code_; }

private:
  ExitCode code_;
};

template <ExitCode Code>
class ErrorWithCode : public Error {
public:
  template <typename... Args>
  explicit ErrorWithCode(fmt::format_string<Args...> format, Args&&... args)
      : Error(Code, fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Something that the user asked to be checked does not hold.
using CheckFailure = ErrorWithCode<ExitCode::check_failed>;
/// Bad input or usage. The message names the file, the place and the cause.
using InputError = ErrorWithCode<ExitCode::bad_input>;
/// Something is missing or failing on this machine. The message says how to mend it.
using MachineError = ErrorWithCode<ExitCode::machine>;
/// A bug in graphc.
using InternalError = ErrorWithCode<ExitCode::bug>;

/// Checks an invariant of graphc itself, in release builds too.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) throw InternalError("broken invariant: {}", invariant);
}

}  // namespace graphc

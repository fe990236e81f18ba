#include "process_setup.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "support/error.h"
#include "support/memory.h"

namespace graphc::cli {
namespace {

using Handler = void (*)(int);

Handler handler_of(int number) {
  struct sigaction action {};
  return sigaction(number, nullptr, &action) == 0 ? action.sa_handler : SIG_ERR;
}

Handler install(int number, Handler handler, int flags = SA_RESTART) {
  struct sigaction action {};
  struct sigaction previous {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  return sigaction(number, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

/// When an allocation fails, parts of NVRTC abort and others use the null pointer.
void report_crash(int number) {
  if (errno == ENOMEM || is_memory_short()) {
    for (const std::string_view piece : {{"graphc: error: "}, out_of_memory_message, {"\n"}}) {
      if (write(STDERR_FILENO, piece.data(), piece.size()) < 0) break;
    }
    _exit(static_cast<int>(ExitCode::machine));
  }
  install(number, SIG_DFL);
  raise(number);
}

/// malloc reserves 64 MiB of addresses for each thread, which would use up a `ulimit -v`.
void fit_malloc_to_address_limit() {
  constexpr rlim_t bytes_for_each_arena = rlim_t{1} << 30;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  const rlim_t arenas = std::clamp<rlim_t>(limit.rlim_cur / bytes_for_each_arena, 1, 1024);
  mallopt(M_ARENA_MAX, static_cast<int>(arenas));
}

}  // namespace

void set_up_process() {
  // A closed pipe or a file size limit becomes a failed write, which is handled where it happens.
  install(SIGPIPE, SIG_IGN);
  install(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGABRT, SIGSEGV}) {
    // A sanitizer may have been there first.
    if (handler_of(number) == SIG_DFL) install(number, report_crash);
  }
  fit_malloc_to_address_limit();
}

}  // namespace graphc::cli

// Ctrl-C keeps its default: every file is published by a rename, so any moment is safe to stop.
// NVRTC has no option against installing a handler of its own, which exits with 4 or deadlocks. So
// this takes the place of libc's function for the libraries that graphc loads, and declines.
extern "C" [[gnu::visibility("default")]] sighandler_t signal(int number,
                                                              sighandler_t handler) noexcept {
  const bool ends_graphc = number == SIGINT || number == SIGTERM || number == SIGHUP;
  return ends_graphc ? graphc::cli::handler_of(number) : graphc::cli::install(number, handler);
}

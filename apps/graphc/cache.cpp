#include "cache/archive.h"
#include "commands.h"
#include "common_flags.h"
#include "driver/caching/cache_report.h"
#include "support/text.h"

namespace graphc::cli {
namespace {

constexpr int64_t most_days = 36500;

ReportForm form_of(const Invocation& invocation) {
  return invocation.wants_json() ? ReportForm::json : ReportForm::text;
}

cache::Store open_store(const Invocation& invocation) {
  return {invocation.options.cache.directory, invocation.options.cache.max_bytes};
}

cache::Store open_store_to_change(const Invocation& invocation) {
  if (invocation.options.cache.read_only) {
    throw InputError(
        "this would change a cache that --cache-read-only or GRAPHC_CACHE_READ_ONLY "
        "protects");
  }
  return open_store(invocation);
}

ExitCode finish(Invocation& invocation, const std::string& report) {
  invocation.print(report);
  return ExitCode::success;
}

ExitCode finish_transfer(Invocation& invocation, const cache::Transferred& transferred,
                         std::string_view verb) {
  if (transferred.damaged + transferred.skipped > 0) {
    invocation.log.warn(fmt::format("not {}: {} damaged, {} too large or of another format version",
                                    verb, transferred.damaged, transferred.skipped));
  }
  return finish(invocation, report_transfer(transferred, verb, form_of(invocation)));
}

ExitCode run_stats(Invocation& invocation) {
  return finish(invocation, report_statistics(open_store(invocation).list(),
                                              invocation.options.cache, form_of(invocation)));
}

ExitCode run_list(Invocation& invocation) {
  cache::Store store = open_store(invocation);
  return finish(invocation, report_listing(store, form_of(invocation)));
}

ExitCode run_show(Invocation& invocation) {
  cache::Store store = open_store(invocation);
  const std::string prefix = invocation.arguments.text("DIGEST");
  const std::vector<InspectedEntry> entries = find_entries(store, prefix);
  if (!invocation.arguments.has("--part")) {
    return finish(invocation, report_entries(entries, form_of(invocation)));
  }
  if (invocation.wants_json()) throw InputError("--part prints raw bytes, so it excludes --json");
  if (entries.size() > 1) {
    throw InputError("'{}' matches {} entries, and --part needs one", printable(prefix),
                     entries.size());
  }
  const std::string part = invocation.arguments.text("--part");
  if (!entries.front().entry.parts.contains(part)) {
    throw InputError("{} has no readable {}", entries.front().stored.id.file_name(), part);
  }
  return finish(invocation, entries.front().entry.parts.at(part));
}

ExitCode run_verify(Invocation& invocation) {
  const bool repair = invocation.arguments.has("--repair");
  cache::Store store = repair ? open_store_to_change(invocation) : open_store(invocation);
  InstalledToolchain toolchain(nullptr);
  const CacheVerification verification = verify_cache(
      store, invocation.arguments.has("--recompile") ? &toolchain : nullptr,
      invocation.options.jobs,
      [&](int done, int total) { invocation.terminal.show_progress("Checking", done, total); });
  if (repair) {
    for (const EntryFault& fault : verification.faults) store.remove(fault.id);
  }
  invocation.print(report_verification(verification, repair, form_of(invocation)));
  return verification.faults.empty() ? ExitCode::success : ExitCode::check_failed;
}

ExitCode run_prune(Invocation& invocation) {
  cache::Time unused_since = cache::Time::min();
  if (invocation.arguments.has("--unused-days")) {
    const std::chrono::days days(invocation.arguments.integer("--unused-days", 0, 0, most_days));
    unused_since = std::chrono::system_clock::now() - days;
  }
  const cache::Removed removed =
      open_store_to_change(invocation).prune(invocation.options.cache.max_bytes, unused_since);
  return finish(invocation, report_removal(removed, form_of(invocation)));
}

ExitCode run_clear(Invocation& invocation) {
  const cache::Removed removed = open_store_to_change(invocation).prune(0);
  return finish(invocation, report_removal(removed, form_of(invocation)));
}

ExitCode run_export(Invocation& invocation) {
  if (invocation.arguments.has("FILE") == invocation.arguments.has("--output")) {
    throw InputError("cache export takes one file to write, as FILE or after -o");
  }
  const std::string path = invocation.arguments.text("FILE", invocation.arguments.text("--output"));
  if (path == "-") invocation.leave_output_to("the archive");
  cache::Store store = open_store(invocation);
  return finish_transfer(invocation, cache::export_archive(store, path), "exported");
}

ExitCode run_import(Invocation& invocation) {
  cache::Store store = open_store_to_change(invocation);
  const std::string path = invocation.arguments.text("FILE");
  return finish_transfer(invocation, cache::import_archive(store, path), "imported");
}

Command show_command() {
  const Flags flags = {
      {.names = "DIGEST", .help = "The start of an entry's or a key's digest", .required = true},
      {.names = "--part",
       .value = "PART",
       .help = "Print only this, as it is stored",
       .choices = {"key", "launch", "source", "ptx", "cubin", "plan"}}};
  return {"show",
          "Show what an entry was built from",
          {"graphc cache show 3fa9", "graphc cache show 3fa9 --part ptx"},
          flags,
          run_show};
}

Command cache_verify_command() {
  const Flags flags = {
      {"--recompile", "", "Also rebuild each kernel from its key and compare the bytes"},
      {"--repair", "", "Remove the faulty entries"},
      {"-j,--jobs", "N", "Threads. Default: the usable cores"}};
  return {"verify",
          "Check every entry; exit with 1 if one is faulty",
          {"graphc cache verify --recompile"},
          flags,
          run_verify};
}

}  // namespace

Command cache_command() {
  return {.name = "cache",
          .summary = "Look after the cache",
          .examples = {"graphc cache stats"},
          .flags = Flags{json_flag()} + cache_location_flags(),
          .subcommands = {
              {"stats", "Count the entries and their bytes", {"graphc cache stats"}, {}, run_stats},
              {"list", "List the entries, last used first", {"graphc cache list"}, {}, run_list},
              show_command(),
              cache_verify_command(),
              {"prune",
               "Remove the least recently used entries until the rest fit the limit",
               {"graphc cache prune --cache-max-size 500M", "graphc cache prune --unused-days 30"},
               {{"--unused-days", "N", "Also remove what has not been used for N days"}},
               run_prune},
              {"clear", "Remove every entry", {"graphc cache clear"}, {}, run_clear},
              {"export",
               "Write the entries to one file",
               {"graphc cache export kernels.graphc"},
               {{"FILE", "", "The file to write, or - for stdout"},
                {"-o,--output", "FILE", "The same"}},
               run_export},
              {"import",
               "Add the entries of an exported file",
               {"graphc cache import kernels.graphc"},
               {{.names = "FILE",
                 .help = "What `cache export` wrote, or - for stdin",
                 .required = true}},
               run_import},
          }};
}

}  // namespace graphc::cli

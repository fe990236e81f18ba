#include "driver/caching/program_entry.h"

#include "cache/wire.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

cache::EntryId last_program_note() { return {cache::Kind::note, digest_of("last program")}; }

}  // namespace

cache::EntryId entry_id(const ProgramIdentity& identity, Toolchain& toolchain) {
  return {cache::Kind::program, digest_of(fmt::format("file {}\ngraphc {}\nnvrtc {}\n{}",
                                                      identity.file.hex(), toolchain.graphc_build(),
                                                      toolchain.nvrtc_build(), identity.options))};
}

cache::Entry make_program_entry(const ProgramIdentity& identity, const ProgramRecord& record,
                                const KernelReport& report, Toolchain& toolchain) {
  std::string warnings;
  for (const std::string& warning : record.warnings) cache::append_string(warnings, warning);
  std::string kernels;
  for (const KernelReport::Row& row : report.rows) kernels += row.entry.hex() + '\n';
  return {entry_id(identity, toolchain),
          {{"model", identity.label},
           {"file", identity.file.hex()},
           {"options", identity.options},
           {"graphc", toolchain.graphc_build()},
           {"nvrtc", toolchain.nvrtc_build()},
           {"kernels", kernels},
           {"warnings", warnings},
           {"summary", record.summary},
           {"plan", record.plan}}};
}

ProgramRecord record_in(const cache::Entry& program) {
  ProgramRecord record{std::string(program.part("summary")), std::string(program.part("plan")), {}};
  std::string_view warnings = program.part("warnings");
  while (const std::optional<std::string_view> warning = cache::take_string(warnings)) {
    record.warnings.emplace_back(*warning);
  }
  return record;
}

std::vector<cache::EntryId> kernel_ids_in(const cache::Entry& program) {
  std::vector<cache::EntryId> ids;
  for (const std::string& line : split(program.part("kernels"), "\n")) {
    ids.push_back({cache::Kind::kernel, Digest::from_hex(line).value_or(Digest())});
  }
  return ids;
}

void remember_last_program(cache::Cache& cache, const cache::EntryId& program,
                           const std::string& label) {
  const cache::Entry note{last_program_note(), {{"entry", program.file_name()}, {"model", label}}};
  // A build that repeats the last one writes nothing.
  if (cache.get_local(note.id) != note) cache.put(note);
}

ProgramRecord last_compiled_program(const CacheOptions& options, WarningSink warn) {
  if (!options.enabled)
    throw InputError("with the cache off there is no last program; name a MODEL");
  cache::Cache cache(options, warn);
  const std::optional<cache::Entry> note = cache.get_local(last_program_note());
  if (!note) {
    throw InputError("no program has been compiled with the cache {}; name a MODEL",
                     printable(options.directory));
  }
  const std::optional<cache::EntryId> id = cache::EntryId::from_file_name(note->part("entry"));
  const std::optional<cache::Entry> program = id ? cache.get_local(*id) : std::nullopt;
  if (!program) {
    throw InputError("the program that was compiled last, {}, is no longer in the cache; name it",
                     printable(note->part("model")));
  }
  return record_in(*program);
}

}  // namespace graphc

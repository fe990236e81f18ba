#pragma once

#include <vector>

#include "cache/cache.h"
#include "driver/caching/compile_cache.h"
#include "driver/caching/toolchain.h"

namespace graphc {

cache::EntryId entry_id(const ProgramIdentity& identity, Toolchain& toolchain);

cache::Entry make_program_entry(const ProgramIdentity& identity, const ProgramRecord& record,
                                const KernelReport& report, Toolchain& toolchain);

ProgramRecord record_in(const cache::Entry& program);
/// In the order of the report's rows.
std::vector<cache::EntryId> kernel_ids_in(const cache::Entry& program);

void remember_last_program(cache::Cache& cache, const cache::EntryId& program,
                           const std::string& label);

}  // namespace graphc

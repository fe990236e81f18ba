#pragma once

#include <string>

#include "cache/archive.h"
#include "cache/cache_options.h"
#include "driver/caching/inspection.h"

// What the `cache` subcommands print.
namespace graphc {

enum class ReportForm : uint8_t { text, json };

std::string report_statistics(const cache::Listing& listing, const CacheOptions& options,
                              ReportForm form);

/// A line for each entry, most recently used first.
std::string report_listing(cache::Store& store, ReportForm form);

/// With each kernel's key and each program's options.
std::string report_entries(const std::vector<InspectedEntry>& entries, ReportForm form);

std::string report_verification(const CacheVerification& verification, bool repaired,
                                ReportForm form);

std::string report_removal(const cache::Removed& removed, ReportForm form);

/// `verb` is "exported" or "imported".
std::string report_transfer(const cache::Transferred& transferred, std::string_view verb,
                            ReportForm form);

}  // namespace graphc

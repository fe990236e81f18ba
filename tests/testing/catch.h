#pragma once

// Debian 12 has Catch2 v2 and newer systems have v3.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cstdio>
#include <string>

namespace graphc::testing {

/// For CHECK_THAT and CHECK_THROWS_WITH: matches text that contains `piece`.
inline auto contains(const std::string& piece) {
#if __has_include(<catch2/catch_all.hpp>)
  return Catch::Matchers::ContainsSubstring(piece);
#else
  return Catch::Matchers::Contains(piece);
#endif
}

/// Makes CTest report the running test as skipped. Return from the test after calling it.
inline void report_skipped(const std::string& reason) {
  std::printf("SKIPPED: %s\n", reason.c_str());
}

}  // namespace graphc::testing

#pragma once

#include <atomic>
#include <string>
#include <utility>

#include "cache/cache_options.h"

namespace graphc::cache {

/// Passes on only the first message: what troubles one entry usually troubles them all.
class WarnOnce {
public:
  explicit WarnOnce(WarningSink sink) : sink_(std::move(sink)) {}

  void operator()(const std::string& message) {
    if (!warned_.exchange(true) && sink_) sink_(message);
  }

private:
  WarningSink sink_;
  std::atomic<bool> warned_ = false;
};

}  // namespace graphc::cache

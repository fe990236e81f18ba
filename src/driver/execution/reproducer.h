#pragma once

#include <string>
#include <vector>

#include "driver/options.h"
#include "kernel/key.h"

namespace graphc {

/// A `.key` file: a key's text, with comments that hold all else that a failure depends on.
std::string write_reproducer(const Key& key, const std::vector<int64_t>& sizes,
                             const std::string& architecture, const Options& options);

struct Reproducer {
  Key key;
  Bindings sizes;   ///< None if the file gives none.
  Options options;  ///< Those given, with what the file says of the seed and the target.
};

bool is_key_file(const std::string& path);

/// Throws InputError.
Reproducer read_reproducer(const std::string& path, const Options& options);

/// Such as "S0=3 S1=37".
std::string describe_sizes(const Key& key, const std::vector<int64_t>& sizes);

}  // namespace graphc

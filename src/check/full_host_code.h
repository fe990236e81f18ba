#pragma once

#include "runtime/host_code.h"

namespace graphc {

/// The host's ops, and the reference evaluator for lines of primitives.
HostCode full_host_code(int threads = 1);

}  // namespace graphc

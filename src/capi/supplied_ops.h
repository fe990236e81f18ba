#pragma once

#include <span>

#include "capi/runtime.h"
#include "runtime/host_code.h"

namespace graphc::capi {

/// Makes `host` run the caller's functions for the ops that graphc lacks.
void supply_ops(HostCode& host, std::span<const graphc_op> ops);

}  // namespace graphc::capi

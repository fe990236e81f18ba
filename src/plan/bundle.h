#pragma once

#include <string>

#include "plan/plan.h"

namespace graphc {

/// Whether `path` is a bundle's folder or its plan.json, rather than a program.
bool is_bundle(const std::string& path);

/// Throws InputError for a bundle that is damaged, incomplete or of a newer format.
Plan read_bundle(const std::string& path);

/// Writes plan.json and kernels/ into `folder`, in place of a bundle that is there. Other files
/// stay. However it is interrupted, the folder never holds half a bundle. Throws MachineError.
void write_bundle(const Plan& plan, const std::string& folder);

}  // namespace graphc

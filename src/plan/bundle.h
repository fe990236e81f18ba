#pragma once

#include <string>

#include "plan/plan.h"

namespace graphc {

/// Whether `path` is a bundle's folder or its plan.json, rather than a program.
bool is_bundle(const std::string& path);

enum class Checksums : uint8_t { verify, ignore };

/// Throws InputError for a bundle that is damaged, incomplete or of a newer format.
Plan read_bundle(const std::string& path, Checksums checksums = Checksums::verify);

/// Writes plan.json and kernels/ into `folder`, in place of a bundle that is there. Other files
/// stay, and a plan.json is never there without its kernels. Throws MachineError.
void write_bundle(const Plan& plan, const std::string& folder);

}  // namespace graphc
